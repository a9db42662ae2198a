package bridge

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/schema"
)

// The longest event name and attribute, in bytes. They bound the envelope.
const (
	maxName      = 128
	maxAttribute = 256
)

var errNoType = errors.New("the body has no recognisable event type")

// Normalize sets d.Event from the body. It cannot fail: what it does not
// understand becomes a quarantine event. Dedupe is left at first, for Redis to
// settle, or at ambiguous. It also sets d.Routes.
func (d *Delivery) Normalize() {
	received := d.Received
	if d.Origin != nil {
		received = d.Origin.RecordedTime
	}
	blank := schema.Event{
		Source: d.Endpoint.Source(), Provider: d.Endpoint.Provider.Name,
		RecordedTime: received, Dedupe: schema.DedupeAmbiguous,
	}

	d.Event = blank
	doc, err := jsonpass.Parse(d.Body)
	if err == nil {
		defer doc.Release()
		err = d.recognise(doc)
	}
	event := &d.Event
	if err != nil {
		*event = blank
		event.Type, event.Family, event.Reason, event.DataBase64 = schema.TypeQuarantined, FamilyQuarantine, err.Error(), d.Body
	}

	event.TimeSource = schema.TimeFromPayload
	if event.Time.IsZero() {
		event.Time, event.TimeSource = received, schema.TimeFromReceipt
	}
	if event.ID == "" {
		event.ID = d.freshID()
	}
	d.route(doc)
}

func (d *Delivery) recognise(doc *jsonpass.Document) error {
	provider, event := d.Endpoint.Provider, &d.Event
	name := provider.Read(doc.Root(), event)
	if !strings.ContainsFunc(name, unicode.IsLetter) || len(name) > maxName || strings.ContainsFunc(name, unfit) {
		return errNoType
	}
	event.Type, event.Data = provider.Name+"."+name, doc.Bytes()

	if event.Time.IsZero() {
		if kind, _ := provider.Kind(name); !kind.Once || event.Subject == "" {
			return nil // It cannot be told from its own retry.
		}
	}
	identity := buffers.Get(len(event.Data) + maxAttribute)
	defer identity.Release()
	identity.B = append(append(identity.B, d.Endpoint.Name...), '\n')
	identity.B = provider.AppendIdentity(identity.B, name, doc.Root())
	event.ID, event.Dedupe = hashID(identity.B), schema.DedupeFirst
	return nil
}

// freshID names a delivery that has no identity. In a redrive it derives from
// the quarantine record, so that running it again gives the same id.
func (d *Delivery) freshID() string {
	if d.Origin != nil {
		return hashID([]byte("\nredrive\n" + d.Origin.ID))
	}
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

func hashID(identity []byte) string {
	sum := sha256.Sum256(identity)
	return hex.EncodeToString(sum[:16])
}

// Attribute returns the first of the values that is fit to be a CloudEvents
// attribute: a short string without control characters, or a number.
func Attribute(values ...jsonpass.Value) string {
	for _, value := range values {
		if text := value.Text(); text != "" && len(text) <= maxAttribute && !strings.ContainsFunc(text, unfit) {
			return text
		}
	}
	return ""
}

func unfit(r rune) bool {
	return unicode.IsControl(r) || r >= 0xFDD0 && unicode.Is(unicode.Noncharacter_Code_Point, r)
}

// Timestamp reads an RFC 3339 time, also with a space for the T, in lower case,
// or with an offset that lacks its colon. It returns the zero time for anything
// else, such as a time with no zone, and for the epochs that stand for "unset".
func Timestamp(value jsonpass.Value) time.Time {
	text := strings.Replace(strings.ToUpper(value.Text()), " ", "T", 1)
	if text == "" {
		return time.Time{}
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"} {
		if t, err := time.Parse(layout, text); err == nil && t.Unix() > 0 && t.UTC().Year() <= 9999 {
			return t.UTC()
		}
	}
	return time.Time{}
}
