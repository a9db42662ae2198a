// Package payment folds a payment's events into its current state. The result does not
// depend on the order of the events or on copies of them, and claims no money that an
// event has not confirmed. The package does no I/O, and needs only the standard library.
package payment

import (
	"time"

	"github.com/hookbus/hookbus/schema"
)

// State is where a payment stands.
type State string

// The states. Where several apply, the payment has the last of those from Paid to Disputed.
const (
	Pending           State = "pending"
	Failed            State = "failed"
	Canceled          State = "canceled"
	Authorized        State = "authorized"
	Paid              State = "paid"
	PartiallyRefunded State = "partially_refunded"
	Refunded          State = "refunded"
	// ChargedBack is a payment with a dispute that was lost, for any part of it.
	ChargedBack State = "charged_back"
	// Disputed is a payment with a dispute that is still open.
	Disputed State = "disputed"
)

// Payment is what its events say of a payment.
type Payment struct {
	Provider    string             `json:"provider"`
	PaymentID   string             `json:"paymentid"`
	Account     string             `json:"account,omitempty"`
	Environment schema.Environment `json:"environment,omitempty"`
	OrderID     string             `json:"orderid,omitempty"`
	CustomerID  string             `json:"customerid,omitempty"`

	State State `json:"state"`
	// Currency is that of all the amounts. They are empty where no event has a currency, and so is a sum of which no part is known.
	Currency string `json:"currency,omitempty"`
	// Amount is what was asked for. It is empty where no event says.
	Amount   schema.Amount `json:"amount,omitempty"`
	Captured schema.Amount `json:"captured,omitempty"`
	Refunded schema.Amount `json:"refunded,omitempty"`
	// Disputed is what is in disputes that are still open, and ChargedBack in those that were lost.
	Disputed    schema.Amount `json:"disputed,omitempty"`
	ChargedBack schema.Amount `json:"chargedback,omitempty"`

	// Transactions are in the order in which they came to their results.
	Transactions []Transaction `json:"transactions"`
	// Incomplete is set where the events show that others are missing, such as a refund with no capture.
	Incomplete bool `json:"incomplete"`
}

// Transaction is one action on a payment, as its latest report has it.
type Transaction struct {
	Action schema.Action `json:"action"`
	// ID is empty where the provider has reported the action without naming it.
	ID     string        `json:"transactionid,omitempty"`
	Result schema.Result `json:"result"`
	Amount schema.Amount `json:"amount,omitempty"`
	// Currency is nearly always the payment's. If not, the transaction is in none of its sums.
	Currency string `json:"currency,omitempty"`
	// Time is when it came to its result. It is zero where the payloads do not say.
	Time time.Time `json:"time,omitzero"`

	// stateless is set where the result says nothing of the payment's state, as that of a refused request does not.
	stateless bool
	// unread is set where a later report has a result that is not known.
	unread bool
}
