package bridge_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/schema"
)

var (
	atYuno    = &bridge.Endpoint{Name: "yuno", Provider: yuno.Provider}
	atPaylead = &bridge.Endpoint{Name: "paylead", Provider: paylead.Provider}
	received  = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	updated   = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
)

// parse reads a body in which @ stands for an updated_at member.
func parse(endpoint *bridge.Endpoint, body string) schema.Event {
	return bridge.Parse(bridge.Payload{Endpoint: endpoint, Received: received, Body: []byte(strings.ReplaceAll(body, "@", `"updated_at":"2026-03-01T10:00:00Z"`))})[0].Event
}

// Stored records and Redis keys hold these ids. They were computed in Python,
// from the definition in docs/envelope.md.
func TestIDsNeverChange(t *testing.T) {
	require.Equal(t, "a7ff4e6ee4aba094408964ba09db5eb5", parse(atYuno, `{"type": "payment", "type_event": "payment.purchase", "retry": 3,
		"data": {"payment": {"id": "p1", "note": "a\u00f1o <&> \"😀\"\u000a", @, "amount": [1, {"b": null, "a": true}]}}}`).ID)
	require.Equal(t, "aa083cd15832f7c55e653d26acf060f0", parse(atPaylead, `{"event_type":"REWARD_CREATED","resource_id":"r1","consumer_id":"c1","user_id":"u1"}`).ID)
	require.Equal(t, "f6ee8ad543133b457a538ea91c3f4285", parse(atPaylead, `{"event_type":"payout_success","resource_id":"r1","consumer_id":null}`).ID)

	redriven := bridge.Parse(bridge.Payload{Endpoint: atPaylead, Body: []byte(`{"event_type":"new_offer_available"}`), Name: "redrive\nq1", Received: received})[0]
	require.Equal(t, "f6ea3a954ef150f85414897909f48cfd", redriven.ID)
	require.Equal(t, received, redriven.Time)
}

func TestYunoDeliveriesAreOneEventExactlyWhenEqualApartFromRetry(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		id := func(extra map[string]any) string {
			body := map[string]any{"type_event": "payout.payout", "data": map[string]any{"id": "1", "updated_at": "2026-03-01T10:00:00Z", "x": extra}}
			if retry := rapid.SampledFrom([]any{nil, 0, 6, "2"}).Draw(t, "retry"); retry != nil {
				body["retry"] = retry
			}
			return parse(atYuno, property.Spell(t, body)).ID
		}
		a := property.Object(t, 2)
		b := maps.Clone(a)
		maps.Copy(b, property.Object(t, 0))
		require.Equal(t, id(a), id(a))
		require.Equal(t, reflect.DeepEqual(a, b), id(a) == id(b))
	})
}

func TestPayleadDeliveriesAreOneEventExactlyWhenTypeResourceAndConsumerAre(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		draw := func() (identity [3]string, id string) {
			name := rapid.SampledFrom([]string{"reward_created", "REWARD_CREATED", "consumer_reward_paid"}).Draw(t, "type")
			resource, consumer := rapid.SampledFrom([]string{"a", "ab", "A"}).Draw(t, "resource"), rapid.SampledFrom([]string{"c", "bc"}).Draw(t, "consumer")
			body := property.Spell(t, map[string]any{"event_type": name, "resource_id": resource, "consumer_id": consumer, "x": property.Object(t, 0)})
			return [3]string{strings.ToLower(name), resource, consumer}, parse(atPaylead, body).ID
		}
		a, idA := draw()
		b, idB := draw()
		require.Equal(t, a == b, idA == idB)
	})
	require.NotEqual(t,
		parse(atPaylead, `{"event_type":"reward_created","resource_id":"r","consumer_id":null,"user_id":"1"}`).ID,
		parse(atPaylead, `{"event_type":"reward_created","resource_id":"r","consumer_id":null,"user_id":"2"}`).ID)
}

func TestEachEndpointHasItsOwnIDs(t *testing.T) {
	const body = `{"type_event":"payout.payout","data":{"id":"1",@}}`
	require.NotEqual(t, parse(atYuno, body).ID, parse(&bridge.Endpoint{Name: "other", Provider: yuno.Provider}, body).ID)
}

func TestEveryShapeIsRecognised(t *testing.T) {
	for _, c := range []struct {
		body, name, family, subject, refetch string
		timeless                             bool
	}{
		{`{"type_event":"payment.refund","data":{"payment":{"id":"p",@}}}`, "payment.refund", "payment", "p", "/v1/payments/p", false},
		{`{"type_event":"PAYMENT.Brand_New","data":{"payment":{"id":"a/b c",@}}}`, "payment.brand_new", "payment", "a/b c", "/v1/payments/a%2Fb%20c", false},
		{`{"payment":{"id":"p",@,"transactions":{"type":"CHARGEBACK"}}}`, "payment.chargeback", "payment", "p", "/v1/payments/p", false},
		{`{"payment":{"id":"p",@,"transactions":{}}}`, "payment.fraud_screening", "payment", "p", "/v1/payments/p", false},
		{`{"payment":{"id":"p",@,"transactions":[]}}`, "payment.fraud_screening", "payment", "p", "/v1/payments/p", false},
		{`{"payment":{"id":7615917337495251231,@}}`, "payment.unknown", "payment", "7615917337495251231", "/v1/payments/7615917337495251231", false},
		{`{"payment":{"id":"p","updated_at":"2020-01-01T00:00:00Z"},"split_update":{@}}`, "payment.split_update", "payment", "p", "/v1/payments/p", false},
		{`{"type_event":"payment.split_update","data":{"payment":{"id":"p"},"split_update":{@}}}`, "payment.split_update", "payment", "p", "/v1/payments/p", false},
		{`{"type_event":"payment.split_update","data":{"payment":{"id":"p",@}}}`, "payment.split_update", "payment", "p", "/v1/payments/p", true},
		{`{"type_event":"payment.capture","data":{"payment":{"id":"..",@}}}`, "payment.capture", "payment", "..", "", false},
		{`{"type_event":"payment.capture","data":{"payment":{"id":"a\u0000b","updated_at":"soon"}}}`, "payment.capture", "payment", "", "", true},
		{`{"type_event":"payment.capture","data":[]}`, "payment.capture", "payment", "", "", true},
		{`{"type_event":"subscription.pause","data":{"subscription":{"code":"s",@}}}`, "subscription.pause", "subscription", "s", "/v1/subscriptions/s", false},
		{`{"type_event":"enrollment.enroll","data":{"payment_method":{"id":"m",@}}}`, "enrollment.enroll", "enrollment", "m", "/v1/payment-methods/m", false},
		{`{"type":"payout","type_event":"payout","data":{"id":"o",@}}`, "payout.payout", "payout", "o", "/v1/payouts/o", false},
		{`{"type_event":"onboarding.cancelled","data":{"id":"o",@,"recipient":{"id":"r"}}}`, "onboarding.cancelled", "onboarding", "o", "/v1/recipients/r/onboardings/o", false},
		{`{"type_event":"report.update","data":{"report_id":"r",@}}`, "report.update", "report", "r", "/v1/reports/r", false},
		{`{"id":"t","recipient_id":"r","status":"FAILED",@}`, "split_transfer.failed", "split_transfer", "t", "/v1/split-marketplace/transfers/t", false},
		{`{"id":"t","recipient_id":"r","status":"REVERSED_PARTIAL",@}`, "split_transfer_reverse.succeeded", "split_transfer", "t", "/v1/split-marketplace/transfers/t", false},
		{`{"type":"split_transfer_reverse","type_event":"succeeded","transfer_id":"t","data":{"id":"rev",@}}`, "split_transfer_reverse.succeeded", "split_transfer", "t", "/v1/split-marketplace/transfers/t", false},
		{`{"id":"x","destination_account_id":"a","status":"PENDING",@}`, "banking.transfer.incoming.pending", "banking", "x", "", false},
		{`{"type_event":"banking.entity.created","data":{"entity":{"id":"e",@}}}`, "banking.entity.created", "banking", "e", "", false},
		{`{"type":"banking.transfer","type_event":"incoming.completed","data":{"id":"x",@}}`, "banking.transfer.incoming.completed", "banking", "x", "", false},
		{`{"event":"payment_method_domain.verified","data":{"domains":[{"id":"d",@},{"id":"e"}]}}`, "payment_method_domain.verified", "other", "d", "/v1/payment-method-domains/d", false},
		{`{"type_event":"unreferenced_refund.failed","data":{"unreferenced_refund":{"id":"u",@}}}`, "unreferenced_refund.failed", "payment", "u", "/v1/unreferenced-refunds/u", false},
		{`{"type_event":"transfer.transfer","transfer_id":"t","data":{"id":"rev",@}}`, "transfer.transfer", "split_transfer", "t", "/v1/split-marketplace/transfers/t", false},
		{`{"type_event":"invoice.paid","data":{"invoice":{"id":"i",@}}}`, "invoice.paid", "other", "i", "", false},
		{`{"type_event":"invoice.paid","data":{"id":"i",@,"payment":{"id":"p"}}}`, "invoice.paid", "other", "i", "", false},
	} {
		e := parse(atYuno, c.body)
		require.Equal(t, []any{"yuno." + c.name, c.family, c.subject, c.refetch}, []any{e.Type, e.Family, e.Subject, e.Refetch}, c.body)
		if c.timeless {
			require.Equal(t, []any{received, schema.TimeFromReceipt}, []any{e.Time, e.TimeSource}, c.body)
		} else {
			require.Equal(t, []any{updated, schema.TimeFromPayload}, []any{e.Time, e.TimeSource}, c.body)
			require.Zero(t, e.IDExpires, c.body)
		}
	}
	for name, family := range map[string]string{"reward_new": "reward", "consumer_reward_new": "consumer_reward", "affiliation_paid": "other", "unheard_of": "other"} {
		require.Equal(t, family, parse(atPaylead, `{"event_type":"`+name+`"}`).Family)
	}
}

func TestABodyWithTooLittleToGoOnIsQuarantined(t *testing.T) {
	for _, body := range []string{`{}`, `{"type_event":5}`, `{"type_event":" "}`, `{"type":"payment"}`, `{"payment":{}}`, `{"recipient_id":null}`} {
		require.Equal(t, schema.TypeQuarantined, parse(atYuno, body).Type, body)
	}
}

func TestV1AndV2HaveTheSameAttributes(t *testing.T) {
	const payment = `{"id":"p","account_id":"a","status":"SUCCEEDED","sub_status":"APPROVED","merchant_order_id":"o",
		"subscription_code":"s","transactions":{"id":"t","type":"PURCHASE"},@}`
	v1 := parse(atYuno, `{"payment":`+payment+`}`)
	v2 := parse(atYuno, `{"type_event":"payment.purchase","retry":"2","data":{"payment":`+payment+`}}`)
	for _, e := range []schema.Event{v1, v2} {
		require.Equal(t, []string{"yuno.payment.purchase", "a", "SUCCEEDED", "APPROVED", "t", "o", "s"},
			[]string{e.Type, e.Account, e.Status, e.SubStatus, e.TransactionID, e.OrderID, e.SubscriptionID})
	}
	require.Nil(t, v1.Attempt)
	require.EqualValues(t, 2, *v2.Attempt)
	for retry, want := range map[string]*int32{"2": new(int32(2)), "2.0": new(int32(2)), "2.5": nil, "2147483648": nil, `"NaN"`: nil} {
		require.Equal(t, want, parse(atYuno, `{"type_event":"a.b","retry":`+retry+`}`).Attempt, retry)
	}
}

func TestTimesAreReadInAnyUnambiguousSpelling(t *testing.T) {
	for text, want := range map[string]time.Time{
		"2026-03-01T10:00:00.000000001Z": updated.Add(1),
		"2026-03-01t07:00:00-03:00":      updated,
		"2026-03-01 11:00:00+0100":       updated,
		"2026-03-01 10:00:00.5+00":       updated.Add(time.Second / 2),
		"2026-03-01T10:00:00":            received,
		"01/03/2026":                     received,
		"0001-01-01T00:00:00Z":           received,
		"9999-12-31T23:59:59-01:00":      received,
	} {
		require.Equal(t, want, parse(atYuno, `{"type_event":"payout.payout","data":{"updated_at":"`+text+`"}}`).Time, text)
	}
}

func TestWithoutATimeOnlyEventsThatHappenOnceAreDeduplicated(t *testing.T) {
	var once []string
	for _, endpoint := range []*bridge.Endpoint{atYuno, atPaylead} {
		for _, kind := range append(slices.Clone(endpoint.Provider.Catalog), provider.EventType{Name: "payment.unheard_of"}) {
			body := `{"type_event":"` + kind.Name + `","event_type":"` + kind.Name + `","resource_id":ID,"data":{"id":ID}}`
			a, b := parse(endpoint, strings.ReplaceAll(body, "ID", `"1"`)), parse(endpoint, strings.ReplaceAll(body, "ID", `"1"`))
			require.Equal(t, a.Dedupe == schema.DedupeAmbiguous, a.ID != b.ID, kind.Name)
			if a.ID == b.ID {
				once = append(once, kind.Name)
				lasts := map[string]string{"yuno": "198h55m0s", "paylead": "25h2m0s"}[endpoint.Name]
				require.Equal(t, lasts, a.IDExpires.Sub(received).String(), "a day more than the retries")
			}
			require.Equal(t, schema.DedupeAmbiguous, parse(endpoint, strings.ReplaceAll(body, "ID", "null")).Dedupe, kind.Name)
		}
	}
	require.ElementsMatch(t, strings.Fields(`payment.purchase payment.authorize payment.cancel payment.verify payment.fraud_screening
		subscription.create subscription.cancel subscription.complete reward_created reward_validated reward_paid_in reward_paid_out
		consumer_reward_validation consumer_reward_pooled consumer_reward_paid consumer_reward_cancelled payout_success ventilation_file_available`), once)
}

func FuzzAnyBodyBecomesAValidEnvelope(f *testing.F) {
	for _, seed := range []string{
		``, `{"payment":{"id":"\u007f","transactions":[{"type":"x",@},3]}}`, `{"event_type":"\u0130","resource_id":1e9,"consumer_id":{}}`,
		`{"type_event":".","retry":2147483648,"data":{"domains":[[]]}}`, `{"recipient_id":null,"status":"\ud800"}`, `{"event":"a b","id":"\"\\"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, endpoint := range []*bridge.Endpoint{atYuno, atPaylead} {
			event := parse(endpoint, body)
			value := event.AppendJSON(nil)
			require.NoError(t, contract.Validate(value))
			require.LessOrEqual(t, len(value), bridge.MaxRecord(len(event.Data)+len(event.DataBase64))-1000)
			decoded, err := schema.Decode(value)
			require.NoError(t, err)
			require.Equal(t, []any{event.Subject, event.Type, event.Data}, []any{decoded.Subject, decoded.Type, decoded.Data})
		}
	})
}
