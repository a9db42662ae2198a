package payment_test

import (
	"fmt"

	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

func ExampleFold() {
	report := func(action schema.Action, id string, amount schema.Amount) schema.Event {
		return schema.Event{
			Provider: "stripe", PaymentID: "pi_1", Action: action, Result: schema.ResultSucceeded,
			TransactionID: id, TransactionAmount: amount, Currency: "EUR",
		}
	}
	refund := report(schema.ActionRefund, "re_1", "20.00")
	events := []schema.Event{refund, report(schema.ActionCapture, "ch_1", "60.00"), refund}

	for _, p := range payment.Fold(events...) {
		fmt.Println(p.PaymentID, p.State, p.Captured, p.Refunded, p.Currency)
	}
	// Output: pi_1 partially_refunded 60.00 20.00 EUR
}
