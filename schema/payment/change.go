package payment

import "time"

// Withdrawn is the state of what proved to be no payment of its own, such as a charge that
// belongs to a payment intent. It has no amounts. Only a Change can have it.
const Withdrawn State = "withdrawn"

// States lists all that a Change can have.
var States = []State{Pending, Authorized, Paid, PartiallyRefunded, Refunded, Disputed, ChargedBack, Failed, Canceled, Withdrawn}

// Change is a payment as `hookbus sync` keeps it, and the data of a schema.TypePaymentChanged event.
type Change struct {
	Payment
	// MergedInto is the PaymentID of the payment that has a withdrawn one's events.
	MergedInto string `json:"mergedinto,omitempty"`

	// Key tells payments apart that share a PaymentID. It is the record's key.
	Key string `json:"key"`
	// Version rises with each change. Of the changes with one Key, that with the highest is the truth.
	Version int64 `json:"version"`
	// Previous is the State in the version before.
	Previous State `json:"previous,omitempty"`

	// Created and Updated are the times of the oldest and the newest event, and Changed is when this version was made.
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Changed time.Time `json:"changed"`

	// Events are what the payment was folded from, so that the fold can go on after they have expired.
	Events []Report `json:"events,omitempty"`
}
