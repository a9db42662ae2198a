package declared_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/consumer/consumertest"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/declared"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

const conditional = `{name: acme, retries: 1d, event: {type: "text:t"}, families: {name: f, types: t, cases: {when: %q, action: refund}}}`

func TestConditions(t *testing.T) {
	const body = `{"a":{"b":"x","n":2.50,"yes":true,"no":false,"none":null,"odd-name":1,"c.d":"dotted"},"list":[{"id":7}],"len":1}`
	for when, want := range map[string]bool{
		`a.b == "x"`: true, `a.b == "X"`: false, `a.b in ["y", "x"] && a.n > 2`: true, `a.b not in ["x"]`: false, `a.n == 2.5 and len == 1`: true,
		`a.yes`: true, `a.no`: false, `a.b`: false, `!a.absent && !a.no`: true, `a.absent.deeper || a.yes`: true,
		`a.none == null && a.absent == nil && list == null`: true, `a.absent < 1`: false, `a.b > 1`: false, `(a.absent ?? 0) < 1`: true,
		`list[0].id == 7 && a["odd-name"] == 1 && a.c.d startsWith "dot"`: true,
	} {
		require.Equal(t, want, parse(load(t, fmt.Sprintf(conditional, when)), body)[0].Action != "", when)
	}
}

func TestAConditionCannotLoopOrCall(t *testing.T) {
	for when, want := range map[string]string{
		"1 in 1..1000000000": "cannot use ..", `a matches "x"`: "cannot use matches", "all(list, # > 1)": "unknown name all", "f(a)": "may have only paths",
		"a[b] == 1": "other than a name or an index", "a ==": "at column", `"text"`: "expected bool", "a" + strings.Repeat(" || a", 100): "exceeds maximum",
	} {
		_, err := declared.Load(fmt.Appendf(nil, conditional, when))
		require.ErrorContains(t, err, "families[0].cases[0].when: ", when)
		require.ErrorContains(t, err, want, when)
	}
}

func TestAMeaningThatCannotBeIsRefused(t *testing.T) {
	for row, want := range map[string]string{
		"action: dispute, result: succeeded":             `the action dispute cannot have the result "succeeded"`,
		"action: refund, status: s, results: {done: ok}": `cannot have the result "done"`,
		"action: refund, results: {failed: no}":          "status: is missing",
		"result: failed":                                 "action: is missing",
		"stage: 1, stages: [a]":                          "cannot be combined",
		"cases: {action: refund}":                        "give it types or when",
		"id: order, subject: order":                      "would be dropped as duplicates",
	} {
		_, err := declared.Load([]byte("{name: acme, retries: 1d, event: {type: type}, families: {name: f, types: t, " + row + "}}"))
		require.ErrorContains(t, err, want, row)
	}
}

func TestBodiesWithNoIdOrTimeAreToldFromRetriesAndPutInOrder(t *testing.T) {
	p := load(t, `
name: acme
retries: 1d
event: {type: event, subject: order_id, paymentid: order_id, transactionid: order_id, status: event}
families:
  - name: payment
    types: [order_*]
    once: true
    stages: [order_authorised, [order_completed, order_cancelled]]
    cases:
      - {types: [order_authorised], action: authorization, result: succeeded}
      - {types: [order_completed], action: capture, result: succeeded}
      - {types: [order_payment_declined], once: false, stateless: true}`)
	send := func(name string) *schema.Event {
		return &parse(p, `{"event":"ORDER_`+name+`","order_id":"o"}`)[0].Event
	}
	require.Equal(t, send("COMPLETED").ID, send("COMPLETED").ID)
	require.False(t, send("COMPLETED").IDExpires.IsZero())
	require.NotEqual(t, send("PAYMENT_DECLINED").ID, send("PAYMENT_DECLINED").ID)
	require.True(t, send("AUTHORISED").Before(send("COMPLETED")))
	require.Equal(t, payment.Paid, payment.Fold(*send("COMPLETED"), *send("AUTHORISED"))[0].State)
}

func adyenItem(code, success, id, date string) string {
	return fmt.Sprintf(`{"notificationItems":[{"NotificationRequestItem":{"eventCode":%q,"success":%q,"pspReference":%q,"originalReference":"PAY",
		"amount":{"value":-1000,"currency":"EUR"},"eventDate":"2026-03-01T10:00:%sZ"}}]}`, code, success, id, date)
}

func TestNeitherARepeatedAuthorisationNorARefusedRefundChangesAdyensStatus(t *testing.T) {
	first := one(t, "adyen", adyenItem("AUTHORISATION", "true", "PAY", "00"))
	require.Equal(t, first.ID, one(t, "adyen", adyenItem("AUTHORISATION", "true", "PAY", "20")).ID)
	require.NotEqual(t, first.ID, one(t, "adyen", adyenItem("AUTHORISATION", "false", "PAY", "00")).ID)

	refused := one(t, "adyen", adyenItem("REFUND", "false", "REF", "30"))
	require.Equal(t, []any{"", true, schema.ResultFailed, schema.Amount("10.00")}, []any{refused.Status, refused.Stateless, refused.Result, refused.TransactionAmount})
}

func TestUnderAutomaticCaptureAnAuthorisationIsThePaymentsOneCapture(t *testing.T) {
	endpoint := &bridge.Endpoint{Name: "adyen", Provider: builtIn(t, "adyen"), AutomaticCapture: true}
	read := func(code, success, id, second string) schema.Event {
		return endpoint.Events(provider.Request{Body: []byte(adyenItem(code, success, id, second))})[0].Event
	}
	for then, want := range map[[2]string]string{
		{"CAPTURE", "true"}: "paid 10.00", {"CAPTURE", "false"}: "paid 10.00", {"CAPTURE_FAILED", "true"}: "failed 0.00",
		{"CANCELLATION", "true"}: "failed 0.00", {"CANCELLATION", "false"}: "paid 10.00", {"REFUND", "true"}: "refunded 10.00",
	} {
		p := payment.Fold(read("AUTHORISATION", "true", "PAY", "10"), read(then[0], then[1], "NEXT", "11"))[0]
		require.Equal(t, want, fmt.Sprint(p.State, " ", p.Captured), then)
	}
}

func TestAReportDoesNotMakeAPaymentLookFurtherThanItIs(t *testing.T) {
	const stripe = `{"id":"e","type":%q,"created":1772359200,"api_version":%q,"data":{"object":{"id":"o","currency":"usd","payment_intent":"pi",%s}}}`
	for want, e := range map[string]bridge.Event{
		"pi authorization succeeded 24.90  ": one(t, "stripe", fmt.Sprintf(stripe, "charge.succeeded", "", `"amount":2490,"amount_captured":0,"captured":false,"status":"succeeded"`)),
		"pi capture pending   ":              one(t, "stripe", fmt.Sprintf(stripe, "checkout.session.completed", "", `"amount_total":2490,"payment_status":"unpaid","status":"complete"`)),
		"pi cancellation succeeded 24.90  ":  one(t, "stripe", fmt.Sprintf(stripe, "charge.refunded", "2024-06-20", `"amount":2490,"amount_refunded":2490,"captured":false`)),
		"pi capture succeeded 45.00 45.00 ":  one(t, "stripe", fmt.Sprintf(stripe, "charge.refunded", "2024-06-20", `"amount":9000,"amount_captured":4500,"amount_refunded":4500,"captured":true`)),
		"pi refund succeeded  45.00 45.00":   one(t, "stripe", fmt.Sprintf(stripe, "charge.refunded", "2024-06-20", `"amount":9000,"amount_captured":4500,"amount_refunded":9000,"captured":true`)),
		"pi refund succeeded  45.00 ":        one(t, "stripe", fmt.Sprintf(stripe, "charge.refunded", "2024-06-20", `"amount":9000,"amount_captured":4500,"amount_refunded":5000,"captured":true`)),
		"pi capture succeeded   ":            one(t, "stripe", `{"id":"e","type":"v1.payment_intent.succeeded","related_object":{"id":"pi"}}`),
		"txn     ":                           one(t, "paddle", `{"event_id":"e","event_type":"adjustment.created","data":{"action":"credit","status":"approved","transaction_id":"txn"}}`),
	} {
		require.Equal(t, want, fmt.Sprint(e.PaymentID, " ", e.Action, " ", e.Result, " ", e.TransactionAmount, " ", e.TotalCaptured, " ", e.TotalRefunded))
		require.NotEqual(t, provider.FamilyOther, e.Family)
	}
}

func TestASequenceNumberAndPaddlesOwnTimeOrderEvents(t *testing.T) {
	const transfer = `{"type":"balancePlatform.transfer.updated","timestamp":"2026-03-01T10:00:00Z","data":{"id":"T","status":"s","sequenceNumber":%d}}`
	second, third := one(t, "adyen-platform", fmt.Sprintf(transfer, 2)), one(t, "adyen-platform", fmt.Sprintf(transfer, 3))
	require.True(t, second.Before(&third.Event))

	const paddle = `{"event_id":"e","event_type":%q,"occurred_at":"2026-03-01T10:01:%sZ","data":{"id":"txn","updated_at":"2026-03-01T10:01:%sZ"}}`
	failed, pastDue := one(t, "paddle", fmt.Sprintf(paddle, "transaction.payment_failed", "41", "38")), one(t, "paddle", fmt.Sprintf(paddle, "transaction.past_due", "40", "40"))
	require.True(t, failed.Before(&pastDue.Event))
}

func TestEachPaymentProviderHasALifeThatAddsUp(t *testing.T) {
	for _, name := range strings.Fields("stripe adyen square razorpay paddle mollie shopify gocardless") {
		want := "p partially_refunded 60.00 20.00 false"
		if name == "gocardless" {
			want = "p paid   false"
		}
		life := consumertest.Lifecycle(t, name+".payment", "p")
		payments := payment.Fold(life...)
		require.Len(t, payments, 1)
		p := payments[0]
		require.Equal(t, want, fmt.Sprint(p.PaymentID, " ", p.State, " ", p.Captured, " ", p.Refunded, " ", p.Incomplete), name)
		for i, other := range consumertest.Lifecycle(t, name+".payment", "q") {
			require.NotEqual(t, life[i].ID, other.ID, name)
		}
	}
}

func TestReferencesThatFoundNothingAreNamed(t *testing.T) {
	p := load(t, `{name: acme, retries: 1d, event: {type: type, id: "header:X-Id", subject: [a.id, b], status: state, action: refund, results: {failed: x}}}`)
	doc, err := jsonpass.Parse([]byte(`{"type":"t","state":"new"}`))
	require.NoError(t, err)
	require.Equal(t, []string{"id (header:X-Id)", "subject (a.id, b)", `result (the status "new")`, "transactionid (no key gives one)"}, p.Unfilled(doc.Root(), ""))

	p = load(t, `{name: acme, retries: 1d, event: {type: type, status: state, stages: [old]}, families: {name: f, types: t, cases: {when: type == t, action: refund}}}`)
	require.Equal(t, []string{`stage (the status "new")`, "action (no case matches)"}, p.Unfilled(doc.Root(), ""))
}
