package bridge

import (
	"errors"
	"net/http"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// Delivery is one request from a provider, and what became of it.
type Delivery struct {
	// Endpoint is nil in a delivery to a path that is none.
	Endpoint *Endpoint
	// Request has the headers and the peer. Its body has been read into Body.
	Request *http.Request
	Body    []byte
	// ClientIP is the sender's address, as far as trusted proxies vouch for it.
	ClientIP string
	// Received is when the whole body had arrived.
	Received time.Time
	// Origin is the quarantine record that Body comes from, in a redrive.
	Origin *schema.Event

	// Matched is the place, from 1, of the configured value that each kind of
	// credential matched, or 0. It tells when an old secret can go.
	Matched [CredentialCount]int
	// TraceParent is passed on to consumers in a record header.
	TraceParent string
	// Span belongs to the Observer.
	Span any
	// Event is set once the delivery is known to be authentic. Its Data is
	// valid only as long as Body is.
	Event schema.Event
	// Routes is where Event goes, and redacted the data for each route that has a filter.
	Routes   []Route
	redacted [][]byte
	// Finished is how long after Received each stage ended, or 0 if it did not run.
	Finished [StageCount]time.Duration
	Outcome  Outcome
	// Err says why the delivery was refused.
	Err error
}

// Outcome is what became of a delivery.
type Outcome string

// The outcomes. The first three mean that Kafka has the event.
const (
	Published   Outcome = "published"
	Duplicate   Outcome = "duplicate"
	Quarantined Outcome = "quarantined"
	Rejected    Outcome = "rejected"
	TooLarge    Outcome = "too_large"
	Unavailable Outcome = "unavailable"
)

// OutcomeOf returns the outcome of a delivery that failed with err. Whatever is
// not known to be the sender's fault is temporary.
func OutcomeOf(err error) Outcome {
	if _, ok := errors.AsType[*Rejection](err); ok {
		return Rejected
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return TooLarge
	}
	return Unavailable
}

// Credential is a kind of secret, of which an endpoint may accept several.
type Credential int

// The kinds of credential.
const (
	CredentialHMAC Credential = iota
	CredentialAPIKey
	CredentialAPISecret
	CredentialBasic
	CredentialHeader
	CredentialCount
)

func (c Credential) String() string {
	return [CredentialCount]string{"hmac", "api_key", "api_secret", "basic", "header"}[c]
}

// Stage is a step of the pipeline.
type Stage int

// The stages, in order.
const (
	StageVerify Stage = iota
	StageNormalize
	StageClaim
	StagePublish
	StageConfirm
	StageCount
)

func (s Stage) String() string {
	return [StageCount]string{"verify", "normalize", "claim", "publish", "confirm"}[s]
}

func (d *Delivery) finish(stage Stage) {
	d.Finished[stage] = max(time.Since(d.Received), 1)
}
