package yuno

import (
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// readAmount reads a holder's amount, which is in major units, and is either an
// object with its currency or a bare number. An event has one currency, so an
// amount in another is left out.
func readAmount(holder jsonpass.Value, event *provider.Draft, into *schema.Amount) {
	amount := holder.Get("amount")
	currency := amount.Get("currency")
	if event.Currency == "" {
		event.SetCurrency(currency, holder.Get("currency"))
	}
	if code := currency.Text(); code == "" || event.Currency == "" || strings.EqualFold(strings.TrimSpace(code), event.Currency) {
		event.SetAmount(into, amount.Get("value"), amount)
	}
}

// moneyStages ranks the statuses of payments, payouts and transfers: not yet
// decided, decided, disputed or partly reversed, and reversed.
var moneyStages = map[string]int32{
	"CREATED": 1, "READY_TO_PAY": 1, "PENDING": 1,
	"SUCCEEDED": 2, "VERIFIED": 2, "FRAUD": 2, "DECLINED": 2, "REJECTED": 2, "FAILED": 2, "ERROR": 2, "EXPIRED": 2, "CANCELED": 2, "CANCELLED": 2,
	"IN_DISPUTE": 3, "REVERSED_PARTIAL": 3,
	"REFUNDED": 4, "CHARGEBACK": 4, "REVERSED": 4,
}

// subscriptionStages gives one stage to the statuses between which a subscription moves freely.
var subscriptionStages = map[string]int32{
	"CREATED":  1,
	"TRIALING": 2, "ACTIVE": 2, "PAST_DUE": 2, "PAUSED": 2,
	"COMPLETED": 3, "CANCELED": 3, "CANCELLED": 3,
}

// wentBack reports whether a payment may have returned to SUCCEEDED from a later
// stage: a dispute ended, or a refund or cancellation fell through. Its status
// then says nothing about order.
func wentBack(event *schema.Event) bool {
	if !strings.EqualFold(event.Status, "SUCCEEDED") {
		return false
	}
	switch strings.ToUpper(event.TransactionType) {
	case "CHARGEBACK":
		return true
	case "REFUND", "CANCEL":
		return !strings.EqualFold(event.TransactionStatus, "SUCCEEDED")
	}
	return false
}
