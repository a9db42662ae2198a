package topics_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/topics"
)

func redacting(rules string) (topics.Set, error) {
	return parseTopics([]byte("topics: [{name: a, families: yuno.payment, redact: "+rules+"}, {name: q, families: quarantine}]"), "", providers)
}

func TestAPathThatSelectsNothingIsRefusedWithTheNearest(t *testing.T) {
	for rules, want := range map[string]string{
		"{drop: [data.payment.customer_payr]}":                    `drop[0]: no known payload of the topic's families has "data.payment.customer_payr"; the nearest path is data.payment.customer_payer.`,
		"{drop: [email]}":                                         "the nearest path is data.payment.customer_payer.email.",
		"{drop: [data.*.customer_payer.emial]}":                   "redact.drop[0]: no known payload",
		"{drop: [data.beneficiary]}":                              "redact.drop[0]: no known payload", // It is a payout's.
		"{preset: minimal, keep: [type, data.payment.cuontry]}":   "redact.keep[1]: no known payload",
		"{drop: [data.payment.a], allow_unknown: data.payment.b}": "redact.drop[0]: no known payload",
	} {
		_, err := redacting(rules)
		require.ErrorContains(t, err, want, rules)
	}
}

func TestKnownAndDeliberatePathsPass(t *testing.T) {
	for _, rules := range []string{
		"{drop: [Data.Payment.Customer_Payer, data.*.transactions_history.payment_method, payment.customer_payer]}",
		"{keep: [data.payment.additional_data.order.items.name, data.payment.subscription_code]}",
		"{drop: [data.payment.metadata.tax_id], allow_unknown: [data.payment.metadata]}",
		"{drop: [a.b, c], allow_unknown: '*'}",
	} {
		set, err := redacting(rules)
		require.NoError(t, err, rules)
		require.Empty(t, set.Warnings(providers), rules)
	}
}

func TestDroppingOnlyFromTheOlderShapeGetsAWarning(t *testing.T) {
	set, err := redacting("{drop: [payment.customer_payer]}")
	require.NoError(t, err)
	require.Equal(t, []string{"topics: a drops payment.customer_payer, which only V1 payloads have; drop data.payment.customer_payer too"}, set.Warnings(providers))
}
