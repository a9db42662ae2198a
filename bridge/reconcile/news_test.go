package reconcile

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

func TestAFetchedStateNeverOverridesANewerWebhook(t *testing.T) {
	at := func(second int64, action schema.Action, result schema.Result, stage int32) payment.Report {
		return payment.Report{
			ID: fmt.Sprint(second, result), Scope: "s", PaymentID: "p", Subject: "t", TransactionID: "t",
			Time: time.Unix(second, 0), Action: action, Result: result, Stage: stage,
		}
	}
	const refund, dispute = schema.ActionRefund, schema.ActionDispute
	for name, c := range map[string]struct {
		webhook, fetched payment.Report
		isNews           bool
	}{
		"it ended":                 {at(1, refund, "pending", 1), at(2, refund, "succeeded", 2), true},
		"it failed afterwards":     {at(1, refund, "succeeded", 2), at(2, refund, "failed", 3), true},
		"the dispute is open anew": {at(1, dispute, "won", 0), at(2, dispute, "pending", 0), true},
		"it is the same":           {at(1, refund, "succeeded", 2), at(2, refund, "succeeded", 2), false},
		"the webhook is later":     {at(3, refund, "failed", 0), at(2, refund, "succeeded", 0), false},
		"the API lags, pending":    {at(1, refund, "succeeded", 0), at(2, refund, "pending", 0), false},
		"the API lags by a stage":  {at(1, refund, "failed", 3), at(2, refund, "succeeded", 2), false},
	} {
		var want []item
		if c.isNews {
			want = []item{{0, Missed, c.webhook.ID}}
		}
		require.Equal(t, want, news([]payment.Report{c.webhook}, []payment.Report{c.fetched}), name)
	}
	bare := at(1, refund, "succeeded", 0)
	priced := at(2, refund, "succeeded", 0)
	priced.TransactionAmount, priced.Currency = "5.00", "EUR"
	require.Equal(t, []item{{0, Detail, bare.ID}}, news([]payment.Report{bare}, []payment.Report{priced}))
}

func TestOnlyWhatAnEndpointSubscribesToIsTaken(t *testing.T) {
	platform := subscription{Types: map[string]time.Time{}}
	platform.learn(&schema.Event{Type: "stripe.charge.succeeded", Account: "acct_1", PaymentID: "pi_1", RecordedTime: time.Now()})
	require.True(t, platform.takes(&schema.Event{Type: "stripe.charge.succeeded", Account: "acct_2"}, nil))
	require.False(t, platform.takes(&schema.Event{Type: "stripe.charge.succeeded"}, nil))
	require.False(t, platform.takes(&schema.Event{Type: "stripe.charge.failed", Account: "acct_1"}, nil))
	require.True(t, platform.takes(&schema.Event{Type: "stripe.charge.failed", Account: "acct_1"}, schema.Types{"charge"}))
	require.True(t, platform.takes(&schema.Event{Type: "stripe.charge.succeeded", Account: "acct_1"}, schema.Types{"chrage"}))
	platform.Types["stripe.charge.succeeded"] = time.Now().Add(-2 * learnFrom)
	require.False(t, platform.takes(&schema.Event{Type: "stripe.charge.succeeded", Account: "acct_1"}, schema.Types{"refund"}))
}
