package provider

import (
	"reflect"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/schema"
)

// MaxAttribute is the length of the longest attribute, in bytes. It bounds the envelope.
const MaxAttribute = 256

// Draft is an envelope while a provider fills it in. An attribute that is copied
// from the payload is set with Set, or followed by From, so that a redacted copy
// carries it only if its source is kept. One that is assigned directly, such as
// the subject, is in every copy.
type Draft struct {
	schema.Event
	// TimeText is what the payload has in the place of its time.
	TimeText string
	// UniqueIn says within what the subject names one resource.
	UniqueIn Scope
	// Once is as in EventType.
	Once bool

	sources []source
}

// source is a value in the payload that an attribute came from.
type source struct {
	attribute any // points to a field of the draft
	value     jsonpass.Value
}

var drafts = sync.Pool{New: func() any { return new(Draft) }}

// NewDraft returns an empty draft. Release must follow.
func NewDraft() *Draft { return drafts.Get().(*Draft) }

// Release recycles the draft.
func (d *Draft) Release() {
	clear(d.sources)
	*d = Draft{sources: d.sources[:0]}
	drafts.Put(d)
}

// Set sets one of the draft's fields to the first of the values that is fit to
// be an attribute.
func (d *Draft) Set(attribute *string, values ...jsonpass.Value) {
	for _, value := range values {
		if *attribute = Attribute(value); *attribute != "" {
			d.From(attribute, value)
			return
		}
	}
}

// SetTime sets the time, or none where the text cannot be read as one.
func (d *Draft) SetTime(text string) { d.Time, d.TimeText = input.Time(text), text }

// SetStage sets the stage that follows from a value, such as the status. 0 is none.
func (d *Draft) SetStage(stage int32, from jsonpass.Value) {
	if d.Stage = stage; stage != 0 {
		d.From(&d.Stage, from)
	}
}

// SetAction says what the event does to the money. Call it once the transaction's amount is
// set, as the action gives its direction. Like the type, it is in every copy.
func (d *Draft) SetAction(action schema.Action, result schema.Result) {
	if action != "" {
		d.Action, d.Result = action, result
		d.TransactionAmount = schema.Amount(strings.TrimPrefix(string(d.TransactionAmount), "-"))
	}
}

// From records that one of the draft's fields, given by its address, was worked
// out from a value.
func (d *Draft) From(attribute any, value jsonpass.Value) {
	d.sources = append(d.sources, source{attribute, value})
}

// Redact returns a copy of the envelope with only what a filter keeps of the document that it was read from.
func (d *Draft) Redact(filter *jsonpass.Filter, doc *jsonpass.Document) *schema.Event {
	whole := d.Event
	defer func() { d.Event = whole }()
	d.Data, d.Redacted = filter.Append(make([]byte, 0, min(len(doc.Bytes()), 1<<10)), doc), true
	for _, source := range d.sources {
		if !filter.Keeps(source.value) {
			reflect.ValueOf(source.attribute).Elem().SetZero()
		}
	}
	return new(d.Event)
}

// Attribute returns the first of the values that is fit to be a CloudEvents
// attribute: a short string without control characters, or a number.
func Attribute(values ...jsonpass.Value) string {
	for _, value := range values {
		if text := value.Text(); Fit(text) {
			return text
		}
	}
	return ""
}

// Fit reports whether a text can be an attribute.
func Fit(text string) bool {
	if text == "" || len(text) > MaxAttribute {
		return false
	}
	plain := 0 // Nearly all are printable ASCII, which needs no decoding.
	for plain < len(text) && ' ' <= text[plain] && text[plain] <= '~' {
		plain++
	}
	rest := text[plain:]
	return utf8.ValidString(rest) && !strings.ContainsFunc(rest, unfit)
}

func unfit(r rune) bool {
	return unicode.IsControl(r) || r >= 0xFDD0 && unicode.Is(unicode.Noncharacter_Code_Point, r)
}
