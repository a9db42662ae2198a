package topics_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/property"
)

type entry struct {
	Name      string   `json:"name"`
	Families  []string `json:"families,omitempty"`
	Endpoints []string `json:"endpoints,omitempty"`
	Types     []string `json:"types,omitempty"`
}

func TestAnEventGoesToTheTopicsThatSelectItOrElseWithOther(t *testing.T) {
	// The family of each event, and the events that each pattern stands for.
	events := map[string]string{
		"payment.purchase": "payment", "payment.chargeback": "payment", "payment.pre_chargeback": "payment",
		"payout.payout": "payout", "loan.rate/set": "other", "payments.new": "unheard_of",
	}
	patterns := map[string][]string{
		"yuno.payment.chargeback": {"payment.chargeback"},
		"*chargeback":             {"payment.chargeback", "payment.pre_chargeback"},
		"yuno.payment":            {"payment.purchase", "payment.chargeback", "payment.pre_chargeback"},
		"loan.*":                  {"loan.rate/set"},
	}
	some := func(t *rapid.T, least int, of ...string) []string {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(of), least, 2, rapid.ID).Draw(t, of[0])
	}
	accepted, refused := 0, 0
	property.Check(t, func(t *rapid.T) {
		entries := []entry{{Name: "q", Families: []string{"quarantine"}}, {Name: "dead"}}
		for i := range rapid.IntRange(1, 8).Draw(t, "topics") {
			entries = append(entries, entry{
				fmt.Sprint("t", i), some(t, 1, "yuno.other", "yuno.payment", "yuno.payout"),
				some(t, 0, "a", "b"), some(t, 0, "yuno.payment.chargeback", "*chargeback", "yuno.payment", "loan.*"),
			})
		}
		file, err := json.Marshal(map[string]any{"topics": rapid.Permutation(entries).Draw(t, "order")})
		require.NoError(t, err)
		endpoints := []*bridge.Endpoint{endpoint("a", yuno.Provider), endpoint("b", yuno.Provider)}
		set, err := parseTopics(file, "", providers, endpoints...)
		require.NoError(t, err)

		for _, from := range endpoints {
			selecting := func(family, event string) (names []string) {
				for _, e := range entries {
					if slices.Contains(e.Families, "yuno."+family) && (len(e.Endpoints) == 0 || slices.Contains(e.Endpoints, from.Name)) &&
						(len(e.Types) == 0 || slices.ContainsFunc(e.Types, func(p string) bool { return slices.Contains(patterns[p], event) })) {
						names = append(names, e.Name)
					}
				}
				return names
			}
			if from.Families, err = set.Routes(from); selecting("other", "never.seen") == nil {
				require.ErrorContains(t, err, "nowhere to go")
				refused++
				continue
			}
			require.NoError(t, err)
			accepted++
			require.Equal(t, []bridge.Route{{Topic: "q"}}, from.Routes(provider.FamilyQuarantine, "hookbus.quarantined"))
			for event, family := range events {
				want := selecting(family, event)
				if want == nil {
					want = selecting("other", event)
				}
				var got []string
				for _, route := range from.Routes(family, "yuno."+event) {
					got = append(got, route.Topic)
				}
				require.NotEmpty(t, got, event)
				require.Equal(t, want, got, event)
			}
		}
	})
	require.Positive(t, min(accepted, refused))
}
