package topics_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/provider/registry"
)

func TestReadersChooseAmongTheTopicsThatTheClusterHas(t *testing.T) {
	cluster := strings.Fields(`a.webhooks.stripe.payment a.webhooks.stripe.other a.webhooks.acme.card a.webhooks.acme.other a.q
		a.webhooks.stripe.dead a.webhooks.ledger.dead b.webhooks.stripe.payment orders`)
	declared, err := parseTopics([]byte("topics: [{name: q, families: quarantine}, {name: later}]"), "a.", registry.BuiltIn)
	require.NoError(t, err)
	existing := declared.In(cluster, registry.BuiltIn, "a.")
	for given, want := range map[string]string{
		"":                  "a.q a.webhooks.acme.card a.webhooks.acme.other a.webhooks.stripe.other a.webhooks.stripe.payment",
		"stripe.payment":    "a.webhooks.stripe.payment",
		"Payment acme.card": "a.webhooks.acme.card a.webhooks.stripe.payment",
		"adyen.payment":     "a.webhooks.adyen.payment",
		"later orders":      "a.later orders",
	} {
		chosen, err := existing.Choose(strings.Fields(given))
		require.NoError(t, err)
		require.Equal(t, want, strings.Join(chosen, " "), given)
	}
	_, err = existing.Choose([]string{"other"})
	require.ErrorContains(t, err, "could be a.webhooks.acme.other or a.webhooks.stripe.other")
	_, err = declared.In([]string{"orders"}, registry.BuiltIn, "a.").Choose(nil)
	require.ErrorContains(t, err, "has none of hookbus's topics")
}
