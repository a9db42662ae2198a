// Package yuno is all that hookbus knows of Yuno's webhooks.
package yuno

import (
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/api"
)

var retryCounter = jsonpass.Path{"retry"}

// Provider describes Yuno.
var Provider = &provider.Provider{
	Name:            "yuno",
	Catalog:         catalog,
	Read:            read,
	AppendIdentity:  appendIdentity,
	Signatures:      signatures,
	Retries:         5*time.Minute + 50*time.Minute + (6+24+48+96)*time.Hour,
	Families:        families,
	PaymentFamilies: []string{"payment"},
	Varying:         retryCounter,
	Minimal:         minimal(),
	API:             &api.API{Connect: connect, Check: check, Fetch: fetch, Changes: changes, Resources: true},
	Sample:          sample,
	Scenarios:       scenarios,
}

// appendIdentity takes the whole body but its retry counter. Yuno's
// idempotency_key would not do: it belongs to the resource, so that two partial
// refunds, or a pause and a second pause, share it.
func appendIdentity(dst []byte, _ string, body jsonpass.Value, _ *provider.Draft) []byte {
	return body.AppendCanonical(dst, retryCounter)
}

// minimal lists what to keep, not what to remove, because personal and card
// data turns up everywhere: even an enrollment's name is "VISA ****1111".
func minimal() []jsonpass.Path {
	paths := []string{"type", "type_event", "event", "event_id", "retry", "version", "transfer_id", "data.breakdown.total", "data.breakdown.currency"}
	for _, resource := range []string{
		"", "data.", "payment.", "split_update.", "data.payment.", "data.split_update.", "data.subscription.",
		"data.payment_method.", "data.domains.", "data.entity.", "data.onboarding.", "data.account.", "data.transfer.",
		"data.unreferenced_refund.",
	} {
		for _, field := range []string{
			"id", "code", "account_id", "account_code", "organization_code", "report_id", "recipient_id", "recipient.id", "destination_account_id",
			"merchant_order_id", "subscription_id", "subscription_code", "plan_id", "idempotency_key",
			"status", "sub_status", "direction", "created_at", "updated_at", "completed_at",
			"amount.value", "amount.currency", "amount.captured", "amount.refunded",
			"transactions.id", "transactions.code", "transactions.type", "transactions.status",
			"transactions.amount", "transactions.amount.value", "transactions.amount.currency",
			"transactions.created_at", "transactions.updated_at",
		} {
			paths = append(paths, resource+field)
		}
	}
	return jsonpass.Paths(paths...)
}
