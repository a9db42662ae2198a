package payment_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// events reads reports, a second apart, such as "refund failed r1 20". A - is nothing. Further
// words set other attributes: a= the amount, c= and r= the totals, p= the payment, and USD, sandbox and stateless themselves.
func events(reports ...string) (all []schema.Event) {
	for i, report := range reports {
		words := strings.Fields(report)
		for j := range words {
			words[j] = strings.TrimPrefix(words[j], "-")
		}
		e := schema.Event{
			ID: fmt.Sprint(i), Provider: "acme", PaymentID: "p", Time: time.Unix(int64(i), 0), TimeSource: schema.TimeFromPayload, Currency: "EUR",
			Action: schema.Action(words[0]), Result: schema.Result(words[1]), TransactionID: words[2], TransactionAmount: schema.ParseAmount(words[3], 0, "EUR"),
		}
		for _, word := range words[4:] {
			switch name, text, _ := strings.Cut(word, "="); name {
			case "c":
				e.TotalCaptured = schema.Amount(text)
			case "r":
				e.TotalRefunded = schema.Amount(text)
			case "a":
				e.Subject, e.Amount = "p", schema.ParseAmount(text, 0, "EUR")
			case "p":
				e.PaymentID = text
			case "USD":
				e.Currency = name
			case "sandbox":
				e.Environment = schema.EnvironmentSandbox
			case "stateless":
				e.Stateless = true
			}
		}
		all = append(all, e)
	}
	return all
}

func TestWhatReportsFoldTo(t *testing.T) {
	const sale, hold = "capture succeeded c1 100", "authorization succeeded a 100"
	for want, reports := range map[string][]string{
		"pending 0.00 0.00 incomplete":               {"- - - -", "capture pending c1 100", "refund failed r1 5"},
		"failed 0.00 0.00":                           {hold, sale, "capture failed c1 100"},
		"authorized 0.00 0.00":                       {"capture failed c0 100", hold, "authorization failed b 100", "capture failed c1 100 stateless"},
		"canceled 0.00 0.00":                         {hold, "cancellation succeeded x 100", hold, "capture failed c1 100"},
		"paid 60.00 0.00":                            {hold, "capture succeeded c1 60", "cancellation succeeded x 40"},
		"paid 100.00 0.00":                           {sale, "refund succeeded - - r=20", "refund failed r1 20"},
		"paid 70.00 0.00":                            {"capture pending - -", "capture succeeded - - c=70"},
		"partially_refunded 100.00 30.00":            {sale, "refund succeeded - - r=10", "refund succeeded - - r=30"},
		"partially_refunded 100.00 30.00 incomplete": {sale, "refund succeeded r2 20 r=30"},
		"partially_refunded 100.00 20.00":            {sale, "refund failed r1 10", "refund pending r3 5", "refund succeeded r2 20 r=25"},
		"partially_refunded 0.00 20.00 incomplete":   {"refund succeeded r1 20"},
		"refunded 100.00 110.00":                     {sale, "refund succeeded r1 110"},
		"disputed 100.00 0.00":                       {sale, "dispute won d 100", "dispute pending d 100 p="},
		"disputed 100.00 0.00 incomplete":            {sale, "dispute pending d 100", "dispute - d 100"},
		"charged_back 100.00 0.00":                   {sale, "dispute lost d 100 p=c1", "dispute - d 100"},
		"partially_refunded 100.00 0.00":             {sale, "refund succeeded r1 100 USD"},
		"canceled 0.00 0.00, refunded 0.00 100.00 incomplete": {
			hold + " a=100", "cancellation succeeded a 100", "refund succeeded r1 100", hold + " a=100 sandbox", "refund succeeded r1 100 sandbox",
		},
		"paid 100.00 0.00, paid 5.00 0.00": {sale, "capture succeeded c1 5 sandbox"},
		"paid 100.00 0.00, paid 7.00 0.00": {sale, "capture succeeded p 7 p=q", "refund succeeded nobodys 1 p="},
	} {
		var got []string
		for _, p := range payment.Fold(events(reports...)...) {
			got = append(got, fmt.Sprint(p.State, " ", p.Captured, " ", p.Refunded, map[bool]string{true: " incomplete"}[p.Incomplete]))
		}
		require.Equal(t, want, strings.Join(got, ", "), reports)
	}
}

func TestACopyThatWasParsedAgainReplacesItsOriginal(t *testing.T) {
	all := events("capture succeeded p 10000", "authorization succeeded p 100", "authorization succeeded p 1000")
	for i := range all {
		all[i].ID, all[i].Time = all[0].ID, all[0].Time
	}
	all[1].Reparsed, all[2].Reparsed = time.Unix(9, 0), time.Unix(8, 0)
	p := payment.Fold(all...)[0]
	require.Equal(t, []any{payment.Authorized, 1, schema.Amount("100.00")}, []any{p.State, len(p.Transactions), p.Transactions[0].Amount})
}

func TestAPaymentAsJSON(t *testing.T) {
	all := events("capture succeeded c1 100", "refund succeeded - - r=20", "dispute lost d 30 USD")
	all[0].Subject, all[0].Amount, all[1].OrderID, all[2].CustomerID = "p", "100.00", "order", "customer"
	text, err := json.Marshal(payment.Fold(all...))
	require.NoError(t, err)
	require.JSONEq(t, `[{"provider":"acme","paymentid":"p","orderid":"order","customerid":"customer","state":"charged_back","currency":"EUR",
		"amount":"100.00","captured":"100.00","refunded":"20.00","disputed":"0.00","chargedback":"0.00","incomplete":false,"transactions":[
		{"action":"capture","transactionid":"c1","result":"succeeded","amount":"100.00","currency":"EUR","time":"1970-01-01T00:00:00Z"},
		{"action":"refund","result":"succeeded","amount":"20.00","currency":"EUR","time":"1970-01-01T00:00:01Z"},
		{"action":"dispute","transactionid":"d","result":"lost","amount":"30.00","currency":"USD","time":"1970-01-01T00:00:02Z"}]}]`, string(text))
}

func BenchmarkFold(b *testing.B) {
	for _, size := range []int{5, 1000} {
		reports := []string{"capture succeeded c 100000"}
		for i := range size - 1 {
			reports = append(reports, fmt.Sprintf("refund succeeded r%d 1 r=%d", i, i+1))
		}
		all := events(reports...)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				payment.Fold(all...)
			}
		})
	}
}

func TestASumThatNoEventGivesIsEmptyAndNotZero(t *testing.T) {
	p := payment.Fold(
		schema.Event{ID: "1", PaymentID: "p", Action: schema.ActionCapture, Result: schema.ResultSucceeded, TransactionID: "p"},
		schema.Event{ID: "2", PaymentID: "p", Action: schema.ActionRefund, Result: schema.ResultSucceeded, TransactionID: "r", TransactionAmount: "20.00", Currency: "GBP"},
	)[0]
	require.Equal(t, []schema.Amount{"", "20.00", "0.00"}, []schema.Amount{p.Captured, p.Refunded, p.Disputed})
}
