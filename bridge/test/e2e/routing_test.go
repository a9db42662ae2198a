package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
)

func TestEventsReachTheTopicsOfTheirEndpointAndType(t *testing.T) {
	d := deploy(t, `endpoints:
  - &first {name: brazil, provider: yuno, hmac: {secrets: `+harness.Secret+`}}
  - {<<: *first, name: mexico}
  - {<<: *first, name: paylead, provider: paylead}`)
	d.Write("topics.yaml", `
defaults: {partitions: 1}
topics:
  - {name: brazil, families: [yuno.payment], endpoints: [brazil]}
  - {name: disputes, families: [yuno.payment], types: ["*chargeback"]}
  - {name: rest, families: [yuno.other]}
  - {name: dead-letters, settings: {segment.ms: 3600000}}
  - {name: quarantine, families: [quarantine]}`)
	r := d.Start()
	for _, endpoint := range []string{"brazil", "mexico"} {
		for _, name := range []string{"purchase", "chargeback"} {
			body := harness.Sample(yuno.Provider, "payment."+name, endpoint+" "+name)
			r.Expect(bridge.Published, endpoint, body)
			r.Expect(bridge.Duplicate, endpoint, body)
		}
	}
	r.Expect(bridge.Published, "paylead", harness.Sample(paylead.Provider, "reward_created", "reward"))

	for topic, want := range map[string][]string{
		"brazil":                  {"brazil purchase", "brazil chargeback"},
		"disputes":                {"brazil chargeback", "mexico chargeback"},
		"rest":                    {"mexico purchase"},
		"dead-letters":            nil,
		"webhooks.paylead.reward": {"reward"},
	} {
		var subjects []string
		for _, event := range d.Events(topic) {
			subjects = append(subjects, event.Subject)
		}
		require.Equal(t, want, subjects, topic)
	}
	require.Contains(t, d.Must("topics", "plan"), "The cluster matches")
	alter(t, d, "dead-letters", "segment.ms", "7200000")
	require.Eventually(t, func() bool { return strings.Contains(d.Must("topics", "plan"), "segment.ms") }, harness.Patience, harness.Tick)
}
