// Package provider says what a sender of webhooks is: how it signs, which events it
// has, and how a body becomes an envelope's attributes. Its subpackages are the senders.
package provider

import (
	"iter"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
)

// The families that no provider lists.
const (
	// FamilyOther takes the events of families that are new or deprecated.
	FamilyOther = "other"
	// FamilyQuarantine takes the bodies that are not understood.
	FamilyQuarantine = "quarantine"
)

// Provider is all that is known of one sender of webhooks, whether it is written in Go or declared.
type Provider struct {
	Name string
	// Declaration is the YAML that the provider was compiled from, if it was.
	Declaration string

	// Signatures lists the ways in which the provider signs.
	Signatures []signature.Scheme
	// SharedKey is nil where each customer has a secret or a key of its own.
	SharedKey *SharedKey
	// Handshake is nil where the provider has none.
	Handshake *Handshake
	// Reply is the text of a 200, where the provider expects a particular one.
	Reply string
	// Retries is the time from a delivery's first attempt to its last.
	Retries time.Duration
	// Varying is the member that changes between attempts, such as a counter. It is nil where none does.
	Varying jsonpass.Path
	// MinBody is the least body limit that the provider needs.
	MinBody int

	// SilentCapture is set where a payment that is captured automatically is reported only as authorized.
	SilentCapture bool

	// Families sorts events by their names. The first row that matches counts.
	Families []Family
	// PaymentFamilies names those whose events can belong to a payment.
	PaymentFamilies []string
	// Batch is nil where a body is one event.
	Batch *Batch
	// Headers lists those that Read needs. It finds them in the event's Headers.
	Headers []signature.Header
	// Read recognises the event in a body, and fills in the attributes that come
	// from the payload: Time stays zero if the payload has none, and ID is the
	// provider's own id for the event, if it has one. It returns the event's name
	// in lower case, or "" if the body has none.
	Read func(body jsonpass.Value, event *Draft) (name string)
	// AppendIdentity appends bytes that are the same for two deliveries exactly
	// when they are the same event. Event ids depend on them.
	AppendIdentity func(dst []byte, name string, body jsonpass.Value, event *Draft) []byte
	// Unfilled names the attributes for which Read looked in vain, and where it looked. It is nil
	// for a provider that is written in Go.
	Unfilled func(body jsonpass.Value, kept Kept) []string
	// Minimal has the paths that the redaction preset keeps, besides the values that Read marks.
	Minimal []jsonpass.Path
	// Marked has, as a topic's redaction would spell them, the paths at which Read may mark a value.
	Marked []jsonpass.Path

	// API is nil where there is none to ask.
	API *api.API

	// Catalog lists the events of which there are samples.
	Catalog []EventType
	// Sample makes a realistic request for an event of the catalog.
	Sample func(Sample) Request
	// Scenarios has the lifecycles that `send` can play, by name.
	Scenarios map[string][]Sample
}

// SharedKey describes a provider that signs for all its customers with one key. A
// signature then shows only that the event is some customer's.
type SharedKey struct {
	// TestAccounts are those of the made-up events with which the provider tests a URL.
	TestAccounts []string
}

// Batch says how a provider puts several events in one body.
type Batch struct {
	jsonpass.Each
	// Outer lists the values around the items that each of them keeps.
	Outer []jsonpass.Path
}

// Payloads yields the items of a body or, where there is no Batch, the body itself.
func (b *Batch) Payloads(body jsonpass.Value) iter.Seq[jsonpass.Value] {
	if b == nil {
		return slices.Values([]jsonpass.Value{body})
	}
	return b.Items(body)
}

// Family is a row of the table that sorts events into families. Several rows may share a name.
type Family struct {
	Name string
	// Types has patterns for schema.MatchName.
	Types []string
}

// Takes reports whether the row is for the event with a name.
func (f *Family) Takes(name string) bool {
	return slices.ContainsFunc(f.Types, func(pattern string) bool { return schema.MatchName(pattern, name) })
}

// FamilyOf returns the family of the event with a name.
func (p *Provider) FamilyOf(name string) string {
	for i := range p.Families {
		if p.Families[i].Takes(name) {
			return p.Families[i].Name
		}
	}
	return FamilyOther
}

// FamilyNames lists each family once, FamilyOther last.
func (p *Provider) FamilyNames() (names []string) {
	for _, family := range p.Families {
		if family.Name != FamilyOther && !slices.Contains(names, family.Name) {
			names = append(names, family.Name)
		}
	}
	return append(names, FamilyOther)
}

// RetryWindow is for how long after its first attempt a body is taken for a retry.
func (p *Provider) RetryWindow() time.Duration { return p.Retries + schema.RetryGrace }
