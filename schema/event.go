// Package schema defines the envelope that hookbus writes to Kafka: a
// CloudEvents 1.0 event in structured JSON mode. It holds the Go type, its
// codec and the ordering rule, and needs only the standard library.
package schema

import (
	"cmp"
	"encoding/json"
	"time"
)

const (
	// ContentType is the value of every record's content-type header.
	ContentType = "application/cloudevents+json"
	// TypeQuarantined is the type of an authentic body that was not understood.
	TypeQuarantined = "hookbus.quarantined"
	// TypePaymentChanged is the type of a change that `hookbus sync` publishes. Its data is a payment.Change.
	TypePaymentChanged = "hookbus.payment.changed"
	// TimeLayout has a fixed width, so that text order is time order.
	TimeLayout = "2006-01-02T15:04:05.000000000Z"
)

// RetryGrace is for how long after its provider's last retry a body with no id or time is
// still taken for a retry. Later, the resource may have returned to that state.
const RetryGrace = 24 * time.Hour

// TimeSource says where an event's Time came from.
type TimeSource string

const (
	// TimeFromPayload marks a time that the provider gave.
	TimeFromPayload TimeSource = "payload"
	// TimeFromReceipt marks the time of receipt, which says nothing about order.
	TimeFromReceipt TimeSource = "received"
)

// Dedupe says what the bridge knew about earlier copies when it published.
type Dedupe string

const (
	// DedupeFirst means that no copy was seen within the dedupe window.
	DedupeFirst Dedupe = "first"
	// DedupeAmbiguous means that the body cannot be told from its own retry.
	// Each delivery of it is published, under a fresh ID.
	DedupeAmbiguous Dedupe = "ambiguous"
	// DedupeUnchecked means that Redis did not answer. A copy would have the same ID.
	DedupeUnchecked Dedupe = "unchecked"
	// DedupeAged means first seen, but older than the dedupe window, so that a
	// replay cannot be ruled out.
	DedupeAged Dedupe = "aged"
)

// Environment says whether an event is about real money.
type Environment string

const (
	// EnvironmentLive marks a provider's production system.
	EnvironmentLive Environment = "live"
	// EnvironmentSandbox marks its test system.
	EnvironmentSandbox Environment = "sandbox"
)

// Origin says how an event came, where it was not as a webhook.
type Origin string

// OriginAPI marks an event that `hookbus sync` or `backfill` got from the provider's API.
const OriginAPI Origin = "api"

// Event is one webhook in its envelope. An attribute that the payload does not
// provide has its zero value and is absent from the JSON.
//
// A field is the whole declaration of an attribute: the codec, the JSON Schema
// and the table in docs/envelope.md follow from its type, tags and comment.
type Event struct {
	// ID is the id of the notification, not of a movement of money. Copies share it.
	ID string `json:"id" required:"true" pattern:"^[0-9a-f]{32}$"`
	// IDExpires is when the id stops naming this event alone, for a body with no id or time of its own. The same body
	// received later may be a new event, though it gets the same id.
	IDExpires time.Time `json:"idexpires"`
	// Source is the provider and the name of the endpoint, as in /yuno/live.
	Source string `json:"source" required:"true" pattern:"^/[^/]+/[^/]+$"`
	// Type is the provider and its event name in lower case, as in yuno.payment.purchase.
	Type string `json:"type" required:"true"`
	// Subject is the id of the resource that the event is about. It is the record's key, unless there is a paymentid.
	Subject string `json:"subject"`
	// Scope is a name for the range within which the subject is unique. Events are about one resource if their scope, family and subject are equal.
	Scope string `json:"scope"`
	// Time is when the resource changed, by the payload, or else the time of receipt.
	Time time.Time `json:"time" required:"true"`
	// TimeSource is where the time came from. Only a payload time says anything about order.
	TimeSource TimeSource `json:"timesource" required:"true" enum:"payload received"`
	// RecordedTime is the time of receipt.
	RecordedTime time.Time `json:"recordedtime" required:"true"`
	// Provider is who sent the webhook.
	Provider string `json:"provider" required:"true"`
	// Family is the group of events that share a topic. A family that hookbus does not know is "other".
	Family string `json:"family" required:"true"`
	// Origin is api on an event that was listed or fetched from the provider's API. A webhook has none.
	Origin Origin `json:"origin" enum:"api"`
	// Environment is the provider's system that sent the event: by the payload's own marker, else by the endpoint's setting.
	Environment Environment `json:"environment" enum:"live sandbox"`

	// Account is the provider's id for the account.
	Account string `json:"account"`
	// Status is the resource's status, in the provider's words.
	Status string `json:"status"`
	// SubStatus is the resource's sub-status.
	SubStatus string `json:"substatus"`
	// Stage is how far along its documented lifecycle the resource is, from 1. It orders events whose times do not.
	Stage int32 `json:"stage"`
	// Stateless is true on an event that reports no state of its resource, such as a fee or a chat message. It has no place in the order.
	Stateless bool `json:"stateless"`
	// Amount is the resource's amount in major units, as an exact decimal string such as "24.90".
	Amount Amount `json:"amount" pattern:"^-?(0|[1-9][0-9]*)([.][0-9]+)?$"`
	// Currency is the ISO 4217 code of the amounts, in upper case.
	Currency string `json:"currency" pattern:"^[A-Z]{3}$"`
	// CustomerID is the customer's id: your own where the provider knows it, and otherwise the provider's.
	CustomerID string `json:"customerid"`
	// PaymentID is the provider's id of the payment that the event belongs to, and the record's key.
	PaymentID string `json:"paymentid"`
	// Action is what the event does to the payment's money, in the same words for every provider.
	Action Action `json:"action" enum:"authorization capture cancellation refund dispute"`
	// Result is how that action stands. A dispute is pending, won or lost, and any other action pending, succeeded or failed.
	Result Result `json:"result" enum:"pending succeeded failed won lost"`
	// TransactionID is the id of that action, which all reports of it share, or of another transaction behind the event.
	TransactionID string `json:"transactionid"`
	// TransactionType is the type of that transaction, in the provider's words.
	TransactionType string `json:"transactiontype"`
	// TransactionStatus is the status of that transaction, in the provider's words. It can differ from the resource's.
	TransactionStatus string `json:"transactionstatus"`
	// TransactionAmount is what that transaction moves, such as the part captured or one refund. With an action it is never negative.
	TransactionAmount Amount `json:"transactionamount" pattern:"^-?(0|[1-9][0-9]*)([.][0-9]+)?$"`
	// TotalCaptured is all that has been captured of the payment, where the provider states it.
	TotalCaptured Amount `json:"totalcaptured" pattern:"^-?(0|[1-9][0-9]*)([.][0-9]+)?$"`
	// TotalRefunded is all that has been refunded of the payment, where the provider states it.
	TotalRefunded Amount `json:"totalrefunded" pattern:"^-?(0|[1-9][0-9]*)([.][0-9]+)?$"`
	// OrderID is the order's id: your own reference where the provider knows it.
	OrderID string `json:"orderid"`
	// SubscriptionID is the subscription that a renewal payment belongs to.
	SubscriptionID string `json:"subscriptionid"`
	// Attempt is the provider's count of retries, 0 on the first delivery. Only Yuno sends one.
	Attempt *int32 `json:"attempt"`
	// ConsumerID is Paylead's consumer_id.
	ConsumerID string `json:"consumerid"`
	// Headers is the request headers that identify the event, and what an item needs of its batch, written as a URL's query. It never has a credential.
	Headers string `json:"headers"`

	// Dedupe is what the bridge knew about earlier copies when it published the event.
	Dedupe Dedupe `json:"dedupe" required:"true" enum:"first ambiguous unchecked aged"`
	// Redacted is true on a copy from which parts of the data were removed.
	Redacted bool `json:"redacted"`
	// Reparsed is when the attributes were read again from the data, as after a declaration was corrected. Such a copy
	// replaces those with the same id and an earlier reparsed, or none.
	Reparsed time.Time `json:"reparsed"`
	// Refetch is the path in Yuno's API that returns the resource's current state.
	Refetch string `json:"refetch" pattern:"^/v1/"`
	// Reason is why a body was quarantined.
	Reason string `json:"reason"`

	// Data is the request body, byte for byte, less a byte-order mark and
	// surrounding white space.
	Data json.RawMessage `json:"data"`
	// DataBase64 is the bytes of a quarantined body, in place of the data.
	DataBase64 []byte `json:"data_base64"`
}

// Key returns the event's Kafka key: its PaymentID, or else its Subject, or else its ID.
// That of a payment's change has its Scope too, as Kafka keeps only each key's last one for good.
func (e *Event) Key() string {
	if e.Type == TypePaymentChanged {
		return e.Scope + "/" + e.Subject
	}
	return cmp.Or(e.PaymentID, e.Subject, e.ID)
}

// IsCopy reports whether e is a copy of an event that has the same ID, given that
// event's IDExpires. It is unless one was received after the other's id had expired.
func (e *Event) IsCopy(idExpires time.Time) bool {
	return e.IDExpires.IsZero() || e.IDExpires.Sub(idExpires).Abs() <= e.IDExpires.Sub(e.RecordedTime)
}

// FetchedType returns the type of a fetched state in one of a provider's families.
func FetchedType(provider, family string) string { return provider + "." + family + ".fetched" }

// Fetched reports whether the event is a state that was fetched, and not one that the provider would have sent.
func (e *Event) Fetched() bool {
	return e.Origin == OriginAPI && e.Type == FetchedType(e.Provider, e.Family)
}
