package payment

import (
	"cmp"
	"strings"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// Report is all that the fold reads of an event: some of its attributes, and nothing of its payload.
type Report struct {
	ID       string `json:"id"`
	Source   string `json:"source"`
	Provider string `json:"provider"`
	Scope    string `json:"scope"`
	Subject  string `json:"subject,omitempty"`
	// Time is the payload's. Only an event that has none has a RecordedTime.
	Time         time.Time `json:"time,omitzero"`
	RecordedTime time.Time `json:"recordedtime,omitzero"`
	Reparsed     time.Time `json:"reparsed,omitzero"`
	Stage        int32     `json:"stage,omitzero"`
	Stateless    bool      `json:"stateless,omitzero"`
	Redacted     bool      `json:"redacted,omitzero"`

	PaymentID   string             `json:"paymentid,omitempty"`
	Account     string             `json:"account,omitempty"`
	Environment schema.Environment `json:"environment,omitempty"`
	OrderID     string             `json:"orderid,omitempty"`
	CustomerID  string             `json:"customerid,omitempty"`

	Action            schema.Action `json:"action,omitempty"`
	Result            schema.Result `json:"result,omitempty"`
	TransactionID     string        `json:"transactionid,omitempty"`
	Currency          string        `json:"currency,omitempty"`
	Amount            schema.Amount `json:"amount,omitempty"`
	TransactionAmount schema.Amount `json:"transactionamount,omitempty"`
	TotalCaptured     schema.Amount `json:"totalcaptured,omitempty"`
	TotalRefunded     schema.Amount `json:"totalrefunded,omitempty"`
}

// NewReport returns an event's report.
func NewReport(e *schema.Event) Report {
	r := Report{
		ID: e.ID, Source: e.Source, Provider: e.Provider, Scope: e.Resource().Scope, Subject: e.Subject,
		Time: e.Time, Reparsed: e.Reparsed, Stage: e.Stage, Stateless: e.Stateless, Redacted: e.Redacted,
		PaymentID: e.PaymentID, Account: e.Account, Environment: e.Environment, OrderID: e.OrderID, CustomerID: e.CustomerID,
		Action: e.Action, Result: e.Result, TransactionID: e.TransactionID, Currency: e.Currency,
		Amount: e.Amount, TransactionAmount: e.TransactionAmount, TotalCaptured: e.TotalCaptured, TotalRefunded: e.TotalRefunded,
	}
	if !e.Ordered() {
		r.Time, r.RecordedTime = time.Time{}, e.RecordedTime
	}
	return r
}

// Name is an id, and the range within which it is unique. A test payment is never a live one.
type Name struct {
	Scope       string
	Environment schema.Environment
	ID          string
}

// Name returns what an id in the report refers to.
func (r *Report) Name(id string) Name {
	return Name{r.Scope, cmp.Or(r.Environment, schema.EnvironmentLive), id}
}

// Key spells a name, as in stripe/live/pi_1.
func (n Name) Key() string { return n.Scope + "/" + string(n.Environment) + "/" + n.ID }

// ParseKey is the reverse of Name.Key.
func ParseKey(key string) Name {
	scope, rest, _ := strings.Cut(key, "/")
	environment, id, _ := strings.Cut(rest, "/")
	return Name{scope, schema.Environment(environment), id}
}

func (n Name) compare(other Name) int {
	return cmp.Or(cmp.Compare(n.ID, other.ID), cmp.Compare(n.Scope, other.Scope), cmp.Compare(n.Environment, other.Environment))
}
