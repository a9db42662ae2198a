package yuno_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

var (
	endpoint = &bridge.Endpoint{Name: "yuno", Provider: yuno.Provider, Environment: schema.EnvironmentSandbox}
	received = time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
)

func parse(body string) *schema.Event {
	return &bridge.Parse(bridge.Payload{Endpoint: endpoint, Received: received, Body: []byte(body)})[0].Event
}

func published(t *testing.T, name string) *schema.Event {
	body, err := os.ReadFile(filepath.Join(servers.YunoDocs(), "examples", name+".json"))
	servers.Need(t, err == nil, "Yuno's published examples in HOOKBUS_TEST_YUNO_DOCS")
	return parse(string(body))
}

// money lists an event's amount, currency, transaction, customer and stage.
func money(e *schema.Event) []any {
	return []any{string(e.Amount), e.Currency, e.TransactionType, e.TransactionStatus, string(e.TransactionAmount), e.CustomerID, int(e.Stage)}
}

func TestMoneyInYunosPublishedExamples(t *testing.T) {
	for name, want := range map[string][]any{
		"payment-purchase-v1":                        {"2000.00", "COP", "PURCHASE", "SUCCEEDED", "2000.00", "customer-1", 2},
		"payment-chargeback-v1":                      {"2000.00", "COP", "CHARGEBACK", "LOST", "2000.00", "customer-1", 4},
		"payment-chargeback-v2":                      {"418.00", "MXN", "CHARGEBACK", "CREATED", "418.00", "customer-1", 3},
		"payment-refund-v2":                          {"30000.00", "COP", "REFUND", "SUCCEEDED", "30000.00", "customer-1", 4},
		"subscription-resume-v2":                     {"42.46", "USD", "", "", "", "", 2},
		"subscription-cycle_executed-v2":             {"0.00", "USD", "", "", "", "", 2},
		"payout-payout-v2":                           {"100.00", "BRL", "ASTROPAY_PAYOUT", "SUCCEEDED", "100.00", "", 2},
		"split_transfer-succeeded-enveloped":         {"150.00", "USD", "SPLIT_TRANSFER", "SUCCEEDED", "", "", 2},
		"split_transfer_reverse-succeeded-enveloped": {"", "USD", "SPLIT_TRANSFER_REVERSE", "SUCCEEDED", "50.00", "", 0},
		"split_transfer_reverse-succeeded-bare":      {"1.00", "USD", "SPLIT_TRANSFER_REVERSE", "SUCCEEDED", "", "", 3},
		"enrollment-enroll-v2":                       {"", "", "", "", "", "", 0},
	} {
		require.Equal(t, want, money(published(t, name)), name)
	}
	require.True(t, published(t, "payment-purchase-v1").Before(published(t, "payment-chargeback-v1")), "they share an id and a time")
}

func TestMoneyInOddPayloads(t *testing.T) {
	for payment, want := range map[string][]any{
		`"amount":{"value":"2.49e1","currency":"usd"},"status":"pending"`:                                        {"24.90", "USD", "", "", "", "", 1},
		`"amount":{"value":1e400,"currency":"USD"},"status":"NEW","transactions":{"amount":1.2345}`:              {"", "USD", "", "", "1.2345", "", 0},
		`"amount":{"value":1458.0,"currency":"CLP"},"transactions":[{"amount":{"value":2,"currency":"USD"}}]`:    {"1458", "CLP", "", "", "", "", 0},
		`"amount":{"value":null,"currency":"dollars"},"customer_payer":{"merchant_customer_id":7}`:               {"", "", "", "", "", "7", 0},
		`"status":"SUCCEEDED","transactions":{"type":"CHARGEBACK","status":"WON"}`:                               {"", "", "CHARGEBACK", "WON", "", "", 0},
		`"status":"SUCCEEDED","transactions":{"type":"REFUND","status":"DECLINED"}`:                              {"", "", "REFUND", "DECLINED", "", "", 0},
		`"amount":9,"currency":"EUR","status":"SUCCEEDED","transactions":{"type":"REFUND","status":"SUCCEEDED"}`: {"9.00", "EUR", "REFUND", "SUCCEEDED", "", "", 2},
	} {
		require.Equal(t, want, money(parse(`{"payment":{"id":"p",`+payment+`}}`)), payment)
	}
}

func TestATimeFarAheadCountsAsNoneAndKeepsTheEventsID(t *testing.T) {
	const body = `{"type_event":"payment.refund","data":{"payment":{"id":"p","updated_at":"2099-01-01T00:00:00Z"}}}`
	e := parse(body)
	require.Equal(t, []any{received, schema.TimeFromReceipt, schema.DedupeFirst}, []any{e.Time, e.TimeSource, e.Dedupe})
	later := bridge.Parse(bridge.Payload{Endpoint: endpoint, Received: received.AddDate(80, 0, 0), Body: []byte(body)})[0]
	require.Equal(t, []any{e.ID, schema.TimeFromPayload}, []any{later.ID, later.TimeSource})
}

func TestEverySampleIsReadAsWhatWasAskedFor(t *testing.T) {
	for _, kind := range yuno.Provider.Catalog {
		family := yuno.Provider.FamilyOf(kind.Name)
		for _, v1 := range []bool{false, true} {
			e := parse(string(yuno.Provider.Sample(provider.Sample{Name: kind.Name, Resource: "r", Amount: "7.1", Currency: "eur", V1: v1, Time: received}).Body))
			require.NoError(t, contract.Validate(e.AppendJSON(nil)))
			require.Equal(t, []any{"yuno." + kind.Name, family, "r", kind.Status, schema.EnvironmentSandbox}, []any{e.Type, e.Family, e.Subject, e.Status, e.Environment})
			require.Equal(t, family != "banking", e.Refetch != "", kind.Name)
			if family == "payment" || family == "payout" || family == "split_transfer" {
				require.Equal(t, "7.10 EUR", string(e.Amount)+" "+e.Currency, kind.Name)
			}
		}
	}
}

func TestTheTwoSampleRefundsAddUpToThePayment(t *testing.T) {
	for status, want := range map[string]schema.Amount{"SUCCEEDED": "12.47", "REFUNDED": "12.48"} {
		body := yuno.Provider.Sample(provider.Sample{Name: "payment.refund", Status: status, Amount: "24.95", Time: received}).Body
		require.Equal(t, want, parse(string(body)).TransactionAmount)
	}
}

func TestThePresetKeepsEveryAmountAndNoCustomer(t *testing.T) {
	filter := new(jsonpass.Filter)
	for _, path := range yuno.Provider.Minimal {
		filter.KeepScalar(path)
	}
	for _, kind := range yuno.Provider.Catalog {
		body := yuno.Provider.Sample(provider.Sample{Name: kind.Name, Resource: "r", Time: received}).Body
		doc, err := jsonpass.Parse(body)
		require.NoError(t, err)
		whole := parse(string(body))
		whole.CustomerID = ""
		require.Equal(t, money(whole), money(parse(string(filter.Append(nil, doc)))), kind.Name)
	}
}
