package declared_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/schema"
)

func endpointOf(p *provider.Provider) *bridge.Endpoint {
	return &bridge.Endpoint{Name: p.Name, Provider: p}
}

// parse takes headers as pairs of name and value.
func parse(p *provider.Provider, body string, headers ...string) []bridge.Event {
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	return endpointOf(p).Events(provider.Request{Header: header, Body: []byte(body)})
}

func one(t testing.TB, name, body string, headers ...string) bridge.Event {
	events := parse(builtIn(t, name), body, headers...)
	require.Len(t, events, 1)
	return events[0]
}

func sampleOf(p *provider.Provider, name string) sender.Step {
	return sender.SampleStep(p, provider.Sample{Name: name, Resource: "r1", Time: signedAt})
}

// Users store these ids. A declaration that changes one has changed what it takes an event to be.
func TestEachProviderFillsInTheEnvelopeAndKeepsItsIds(t *testing.T) {
	want := map[string]string{
		"adyen.authorisation":                             "a9fe57ab78b9c0139093b20d6290b1c9 payment status=AUTHORISATION:true 24.90EUR sandbox",
		"adyen-platform.balanceplatform.transfer.updated": "7d2aa3a8f9a7e47f85ea52e9c95b09b1 transfer status=booked 1200.00EUR sandbox",
		"github.pull_request.opened":                      "3bdba27807d90dc5b5496154add88385 issue status=open",
		"gocardless.payments.confirmed":                   "2d5bed1ef120aea570b355d9f2e0891a payment status=confirmed",
		"mollie.payment-link.paid":                        "0dafb22cde1ee95a939521c243ef2544 payment status= 24.90EUR sandbox",
		"paddle.transaction.completed":                    "e8fc19526caa75258b9df86980f16138 transaction status=completed 24.90USD",
		"razorpay.payment.captured":                       "9340f6e238d29e79ea1256192f082863 payment status=captured 2490.00INR",
		"sendgrid.delivered":                              "4c8f5692a1c218bfc49794a99cbed898 delivery status=delivered",
		"shopify.orders/paid":                             "61567ab4ad6394d0e20642b21394afa0 order status=paid 24.90USD sandbox",
		"slack.app_mention":                               "ba57c466d8cd49a9dd71ae3f0f68313c message status=",
		"square.payment.updated":                          "0c7753cab8b9948c07fc829c62ea6a0c payment status=COMPLETED 24.90USD sandbox",
		"standard-webhooks.invoice.paid":                  "4c25732962e9a5119bfcc2c6bd027458 other status=paid",
		"stripe.payment_intent.succeeded":                 "99cf22fd5ddaa351e43dcc53880dc4d0 payment status=succeeded 24.90USD sandbox",
		"wise.transfers#state-change":                     "94e928f4925d1f5767cbf362b746b6b6 transfer status=outgoing_payment_sent",
	}
	for _, p := range registry.BuiltIn[len(registry.Native):] {
		e := endpointOf(p).Events(sampleOf(p, p.Catalog[0].Name).Request)[0]
		require.Equal(t, []any{"r1", signedAt.UTC(), schema.DedupeFirst}, []any{e.Subject, e.Time, e.Dedupe}, p.Name)
		got := fmt.Sprintf("%s %s status=%s %s%s %s", e.ID, e.Family, e.Status, e.Amount, e.Currency, e.Environment)
		require.Equal(t, want[e.Type], strings.TrimSpace(got), e.Type)
	}
}

func TestStripesRetryIsOneEventAndItsSecondIdIsAnother(t *testing.T) {
	const event = `{"id":"%s","type":"charge.updated","created":1772359200,"pending_webhooks":%d,"data":{"object":{"id":"ch_1"}}}`
	first := one(t, "stripe", fmt.Sprintf(event, "evt_1", 3))
	require.Equal(t, first.ID, one(t, "stripe", fmt.Sprintf(event, "evt_1", 1)).ID)
	require.NotEqual(t, first.ID, one(t, "stripe", fmt.Sprintf(event, "evt_2", 3)).ID)

	thin := one(t, "stripe", `{"id":"evt_3","type":"v2.core.account.updated","created":"2026-03-01T10:00:00.000Z","livemode":true,"related_object":{"id":"acct_1"}}`)
	require.Equal(t, []any{"acct_1", signedAt.UTC(), schema.EnvironmentLive}, []any{thin.Subject, thin.Time, thin.Environment})
}

func TestMinorUnitsAreTheSendersNotAlwaysISOs(t *testing.T) {
	for currency, want := range map[string][2]schema.Amount{ // Stripe's, then Adyen's.
		"USD": {"50.00", "50.00"}, "JPY": {"5000", "5000"}, "KWD": {"5.000", "5.000"}, "ISK": {"50", "50"}, "UGX": {"50", "5000"},
		"MGA": {"5000.00", "50.00"}, "CLP": {"5000", "50"}, "IDR": {"50.00", "5000.00"}, "CVE": {"50.00", "5000.00"}, "ZZZ": {},
	} {
		stripe := one(t, "stripe", `{"type":"charge.succeeded","data":{"object":{"amount":5000,"currency":"`+strings.ToLower(currency)+`"}}}`)
		adyen := one(t, "adyen", `{"notificationItems":[{"NotificationRequestItem":{"eventCode":"AUTHORISATION","amount":{"value":"5000","currency":"`+currency+`"}}}]}`)
		require.Equal(t, want, [2]schema.Amount{stripe.Amount, adyen.Amount}, currency)
	}
}

func TestAdyensItemsDifferByTheirUnsignedMembersToo(t *testing.T) {
	const item = `{"NotificationRequestItem":{"eventCode":"REFUND","success":"false","pspReference":"P2","originalReference":"P1",` +
		`"amount":{"value":100,"currency":"EUR"},"eventDate":"2026-03-01T11:00:00+01:00","reason":"%s"}}`
	events := parse(builtIn(t, "adyen"), fmt.Sprintf(`{"live":"true","notificationItems":[`+item+`,`+item+`,`+item+`]}`, "a", "b", "a"))
	require.NotEqual(t, events[0].ID, events[1].ID)
	require.Equal(t, events[0].ID, events[2].ID)
	e := events[0]
	require.Equal(t, []any{"P1", "", schema.Amount(""), schema.Amount("1.00"), schema.EnvironmentLive, "batch=item&batch.live=true"},
		[]any{e.Subject, e.Status, e.Amount, e.TransactionAmount, e.Environment, e.Headers})
}

func TestShopifysHeadersCountOnlyWithTheBody(t *testing.T) {
	id := func(body, topic, shop, event string) string {
		return one(t, "shopify", body, "x-shopify-topic", topic, "x-shopify-shop-domain", shop, "x-shopify-event-id", event).ID
	}
	const order = `{"id":9007199254740993}`
	require.Equal(t, "9007199254740993", one(t, "shopify", order, "x-shopify-topic", "orders/paid").Subject)
	require.Equal(t, id(order, "orders/paid", "a", "e1"), id(`{ "id": 9007199254740993 }`, "orders/paid", "a", "e1"))
	distinct := map[string]bool{
		id(order, "orders/paid", "a", "e1"):                     true,
		id(`{"id":9007199254740992}`, "orders/paid", "a", "e1"): true, // A replay must not use up this event's id.
		id(order, "orders/updated", "a", "e1"):                  true,
		id(order, "orders/paid", "b", "e1"):                     true,
		id(order, "orders/paid", "a", "e2"):                     true,
	}
	require.Len(t, distinct, 5)

	timed := func(at string) bridge.Event {
		return one(t, "shopify", order, "x-shopify-topic", "orders/paid", "x-shopify-triggered-at", at)
	}
	require.NotEqual(t, timed("2026-03-01T10:00:00Z").ID, timed("2026-03-01T10:00:01Z").ID)
	require.Equal(t, schema.DedupeAmbiguous, timed("").Dedupe)
}

func TestWithNoIdWhatIsOutsideTheContentTellsEventsApart(t *testing.T) {
	const item = `{"at":"2026-03-01T10:00:00Z","type":"paid"}`
	declare := func(attribute string) *provider.Provider {
		return load(t, `{name: acme, retries: 1d, each: "events[]", event: {type: type, time: at}, families: [{name: payment, types: [paid], `+attribute+`}]}`)
	}
	id := func(p *provider.Provider, outer, header string) string {
		return parse(p, `{"payment":"`+outer+`","events":[`+item+`]}`, "x-payment", header)[0].ID
	}
	for _, attribute := range []string{"subject", "status", "substatus", "account", "orderid", "customerid", "subscriptionid", "transactionid"} {
		around, inHeader := declare(attribute+`: "outer:payment"`), declare(attribute+`: "header:X-Payment"`)
		require.NotEqual(t, id(around, "p1", "same"), id(around, "p2", "same"), attribute)
		require.NotEqual(t, id(inHeader, "same", "p1"), id(inHeader, "same", "p2"), attribute)
		require.Equal(t, id(inHeader, "one", "p1"), id(inHeader, "other", "p1"), attribute)
	}
	// acme\npaid\n\n\n2026-03-01T10:00:00.000000000Z\n{"at":"2026-03-01T10:00:00Z","type":"paid"}\nbatch.payment=p1
	require.Equal(t, "ab15a04d8b68de1aed2dccafe3a23089", id(declare(`subject: "outer:payment"`), "p1", ""))
}

func TestASignedHeaderIsTheIdentityUnderEitherName(t *testing.T) {
	first := one(t, "standard-webhooks", `{"attempt":1}`, "webhook-id", "msg_1")
	require.Equal(t, []any{"standard-webhooks.message", schema.DedupeFirst}, []any{first.Type, first.Dedupe})
	require.Equal(t, first.ID, one(t, "standard-webhooks", `{"attempt":2}`, "svix-id", "msg_1").ID)
	require.NotEqual(t, first.ID, one(t, "standard-webhooks", `{"attempt":1}`, "svix-id", "msg_2").ID)
	require.Equal(t, schema.DedupeAmbiguous, one(t, "standard-webhooks", `{}`, "svix-id", strings.Repeat("m", 300)).Dedupe)
}

func TestWisesRetryIsOneEventWhateverNamesTheAttempt(t *testing.T) {
	id := func(attempt, state string) string {
		return one(t, "wise", `{"event_type":"transfers#state-change","sent_at":"`+attempt+`",`+
			`"data":{"current_state":"`+state+`","occurred_at":"2026-03-01T10:00:00Z"}}`, "x-delivery-id", attempt).ID
	}
	require.Equal(t, id("first", "processing"), id("second", "processing"))
	require.NotEqual(t, id("first", "processing"), id("first", "cancelled"))
}

func TestEventsThatOneCallToAdyenCausesAreDistinct(t *testing.T) {
	id := func(token string) string {
		return one(t, "adyen-platform", `{"type":"recurring.token.disabled","eventId":"PSP1","createdAt":"2026-03-01T10:00:00Z",`+
			`"data":{"storedPaymentMethodId":"`+token+`"}}`).ID
	}
	require.NotEqual(t, id("A"), id("B"))
	require.Equal(t, id("A"), id("A"))
}

func TestAPathFindsNamesWithDots(t *testing.T) {
	p := load(t, `{name: acme, retries: 1d, event: {type: type, time: at, ignore: meta.try.count, subject: extra.order.id, status: extra.order.state}}`)
	for _, extra := range []string{
		`"extra":{"order":{"id":"o1","state":"paid"}}`, `"extra":{"order.id":"o1","order.state":"paid"}`,
		`"extra.order":{"id":"o1"},"extra":{"order":{},"order\u002estate":"paid"}`, `"extra.order.id":"flat","extra":{"order":{"id":"o1","state":"paid"}}`,
	} {
		e := parse(p, `{"type":"a",`+extra+`}`)[0]
		require.Equal(t, []string{"o1", "paid"}, []string{e.Subject, e.Status}, extra)
	}
	for _, shape := range []string{`"meta.try.count":%d,"n":%d`, `"meta":{"try.count":%d,"n":%d}`, `"meta":{"try":{"count":%d,"n":%d}}`} {
		id := func(count, n int) string {
			return parse(p, fmt.Sprintf(`{"type":"a","at":1772359200,`+shape+`}`, count, n))[0].ID
		}
		require.Equal(t, id(1, 1), id(2, 1), shape)
		require.NotEqual(t, id(1, 1), id(1, 2), shape)
	}
}

func TestAnEventIsAboutTheResourceThatItsTypeNames(t *testing.T) {
	dispute := one(t, "razorpay", `{"event":"payment.dispute.created","payload":{"payment":{"entity":{"id":"pay_1","amount":900,"currency":"INR"}},`+
		`"dispute":{"entity":{"id":"disp_1","amount":100,"currency":"INR"}}}}`)
	require.Equal(t, []any{"disp_1", "disp_1", "pay_1", schema.Amount("1.00")}, []any{dispute.Subject, dispute.TransactionID, dispute.PaymentID, dispute.Amount})
	require.Equal(t, "PM1", one(t, "gocardless", `{"events":[{"resource_type":"payments","action":"paid_out","links":{"payout":"PO1","payment":"PM1"}}]}`).Subject)
}

func TestAnOddItemIsQuarantinedAloneAndAnOddBatchWhole(t *testing.T) {
	sendgrid := builtIn(t, "sendgrid")
	events := parse(sendgrid, "[ {\"event\": \"open\"} ,\n{\"x\":1}, 7,[{\"event\":\"open\"}]]")
	require.Len(t, events, 4)
	require.Equal(t, `{"event": "open"}`, string(events[0].Data))
	for i, want := range []string{`{"x":1}`, `7`, `[{"event":"open"}]`} {
		require.Equal(t, want, string(events[i+1].DataBase64))
		require.Equal(t, schema.TypeQuarantined, bridge.Parse(events[i+1].Payload)[0].Type)
	}
	require.Empty(t, parse(sendgrid, `[]`))
	require.Equal(t, "the body has no list of events", one(t, "gocardless", `{"events":{}}`).Reason)

	full := "[" + strings.Repeat(`{"event":"open"},`, bridge.MaxBatch-1) + `{"event":"open"}`
	require.Len(t, parse(sendgrid, full+"]"), bridge.MaxBatch)
	require.Equal(t, "the batch has more than 10000 items", one(t, "sendgrid", full+",{}]").Reason)
}

func TestManyOddItemsAreQuarantinedTogetherWithoutTheOthers(t *testing.T) {
	odd := strings.Repeat(`0,{"id":"no type"},`, 4000) + "null"
	events := parse(builtIn(t, "gocardless"), `{"events":[{"resource_type":"payments","action":"paid"},`+odd+`],"meta":{}}`)
	require.Len(t, events, 2)
	require.Equal(t, "gocardless.payments.paid", events[0].Type)
	require.Equal(t, "8001 items of the batch are not understood", events[1].Reason)
	require.Equal(t, `{"events":[`+odd+`],"meta":{}}`, string(events[1].DataBase64))

	again := bridge.Parse(events[1].Payload)
	require.Len(t, again, 1, "the buffer stores it as one event")
	require.Equal(t, events[1].DataBase64, again[0].DataBase64)
}

func TestAStoredBatchGivesItsAmbiguousItemsIdsOfTheirOwn(t *testing.T) {
	p := builtIn(t, "sendgrid")
	stored := bridge.Payload{Endpoint: &bridge.Endpoint{Name: "s", Provider: p}, Body: []byte(`[{"event":"open"},{"event":"open"}]`), Name: "stored", Received: time.Now()}
	events := bridge.Parse(stored)
	require.NotEqual(t, events[0].ID, events[1].ID)
	require.Equal(t, events[1].ID, bridge.Parse(stored)[1].ID)
}

func TestAnItemIsTheSameEventInAnyBatchAndAlone(t *testing.T) {
	p := builtIn(t, "gocardless")
	property.Check(t, func(t *rapid.T) {
		ids := map[int]string{}
		for range 3 {
			numbers := rapid.SliceOfN(rapid.IntRange(0, 9), 0, 12).Draw(t, "items")
			var items []string
			for _, n := range numbers {
				items = append(items, fmt.Sprintf(`{"id":"EV%d","resource_type":"payments","action":"failed","events":[{}]}`, n))
			}
			events := parse(p, `{"events":[`+strings.Join(items, rapid.SampledFrom([]string{",", " ,\r\n"}).Draw(t, "comma"))+`]}`)
			require.Len(t, events, len(items))
			for i, e := range events {
				require.Equal(t, items[i], string(e.Data))
				require.Equal(t, e.Event, bridge.Parse(e.Payload)[0].Event)
				for n, id := range ids {
					require.Equal(t, n == numbers[i], id == e.ID)
				}
				ids[numbers[i]] = e.ID
			}
		}
	})
}

func TestASampleTakesTheWantedValuesInTheSendersSpelling(t *testing.T) {
	wanted := provider.Sample{Name: "payment_intent.succeeded", Resource: `pi_"2`, Amount: "500", Currency: "isk", Status: "processing", Time: signedAt}
	body := string(builtIn(t, "stripe").Sample(wanted).Body)
	require.Contains(t, body, `"amount":50000,`)
	e := one(t, "stripe", body)
	require.Equal(t, []any{`pi_"2`, schema.Amount("500"), "ISK", "processing"}, []any{e.Subject, e.Amount, e.Currency, e.Status})
}

// The ids are the first half of: printf 'stripe\ncharge.failed\nevt_1' | sha256sum, and likewise.
func TestIdsAreHashedAsDocumented(t *testing.T) {
	require.Equal(t, "08d3ce11d09140e2bbe8ce73173419b4", one(t, "stripe", `{"id":"evt_1","type":"charge.failed"}`).ID)
	require.Equal(t, "43a6e7663701a0522694dc3e81207630", // razorpay\norder.paid\ne1\nacc_1\n\n{"account_id":"acc_1","event":"order.paid"}
		one(t, "razorpay", `{"event": "order.paid", "account_id": "acc_1"}`, "x-razorpay-event-id", "e1").ID)
}

func TestAHeaderThatIsNotTextIsAbsent(t *testing.T) {
	for _, shop := range []string{"a\xff", "a\tb", "a\u009b"} {
		e := one(t, "shopify", `{}`, "x-shopify-topic", "orders/paid", "x-shopify-shop-domain", shop)
		require.Equal(t, []string{"", "x-shopify-topic=orders%2Fpaid"}, []string{e.Account, e.Headers})
	}
}

func TestAUnixTimeKeepsItsFractionAndItsEventKeepsItsId(t *testing.T) {
	slack := one(t, "slack", `{"type":"event_callback","event_id":"E","event":{"type":"message","event_ts":"1772359200.200100"}}`)
	require.Equal(t, signedAt.Add(200100*time.Microsecond).UTC(), slack.Time)

	p := load(t, `{name: acme, retries: 1d, event: {type: type, time: [at, "header:X-At"]}}`)
	// acme\npaid\n\n\n2026-03-01T10:00:00.000000000Z\n{"at":1772359200.5,"type":"paid"}
	require.Equal(t, "81d672d614b1f84ac0e93f7e1c572b54", parse(p, `{"at":1772359200.5,"type":"paid"}`)[0].ID)
	require.NotEqual(t, parse(p, `{"type":"paid"}`, "x-at", "1772359200.1")[0].ID, parse(p, `{"type":"paid"}`, "x-at", "1772359200.2")[0].ID)
}
