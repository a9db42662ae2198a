package bridge_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/schema"
)

// lastRecord is a Publisher that keeps the value of the last record.
type lastRecord struct {
	bridge.Publisher
	value []byte
}

func (l *lastRecord) Publish(_ context.Context, record bridge.Record) error {
	l.value = bytes.Join(record.Value[:], nil)
	return nil
}

func TestRedactionClearsAnAttributeByItsPathNotItsText(t *testing.T) {
	filter, published := new(jsonpass.Filter), new(lastRecord)
	for _, path := range jsonpass.Paths("data.payment.merchant_order_id", "data.payment.transactions.id", "retry", "data.payment.amount.value", "data.payment.customer_payer") {
		filter.Drop(path)
	}
	endpoint := &bridge.Endpoint{Name: "yuno", Provider: yuno.Provider, Families: map[string][]bridge.Route{"payment": {{Topic: "t", Redact: filter}}}}
	events := bridge.Parse(bridge.Payload{Endpoint: endpoint, Received: received, Body: []byte(`{"type_event":"payment.capture","retry":1,"data":{"payment":{
		"id":"p","merchant_order_id":"same","description":"same","status":"\u0053UCCEEDED","transactions":[{"id":"t","amount":2}],
		"amount":{"value":5,"currency":"USD"},"customer_payer":{"merchant_customer_id":"c"}}}}`)})
	results := (&bridge.Pipeline{Publisher: published, MaxWaiting: 1 << 20}).Ingest(t.Context(), events)
	require.Equal(t, bridge.Published, results[0].Outcome)

	redacted, err := schema.Decode(published.value)
	require.NoError(t, err)
	require.Equal(t, []string{"", "", "SUCCEEDED", "p", events[0].ID}, []string{redacted.OrderID, redacted.TransactionID, redacted.Status, redacted.Subject, redacted.ID})
	require.Equal(t, []string{"", "USD", "2.00", ""}, []string{string(redacted.Amount), redacted.Currency, string(redacted.TransactionAmount), redacted.CustomerID})
	require.Nil(t, redacted.Attempt)
	require.Equal(t, []string{"5.00", "c"}, []string{string(events[0].Amount), events[0].CustomerID})
	require.Equal(t, []string{"same", "t"}, []string{events[0].OrderID, events[0].TransactionID}, "the whole event keeps them")
}
