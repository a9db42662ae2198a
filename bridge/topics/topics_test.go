package topics_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus"
	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/topics"
)

var (
	acme = &provider.Provider{Name: "acme-pay", Families: []provider.Family{{Name: "gift_card", Types: []string{"card.*"}}}}

	providers = []*provider.Provider{yuno.Provider, paylead.Provider, acme}
)

func endpoint(name string, provider *provider.Provider) *bridge.Endpoint {
	return &bridge.Endpoint{Name: name, Provider: provider}
}

func TestAProviderGetsDefaultTopicsOnlyWithAnEndpoint(t *testing.T) {
	listed, err := parseTopics(hookbus.TopicsYAML, "", providers)
	require.NoError(t, err)
	require.Len(t, listed, 16)
	same, err := parseTopics(hookbus.TopicsYAML, "", providers, endpoint("y", yuno.Provider))
	require.NoError(t, err)
	require.Equal(t, listed, same)

	const own = "{defaults: {partitions: 2}, topics: [{name: q, families: quarantine}, {name: all, families: yuno.other}]}"
	set, err := parseTopics([]byte(own), "p.", providers, endpoint("y", yuno.Provider), endpoint("a", acme), endpoint("b", acme))
	require.NoError(t, err)
	require.Equal(t, []string{"p.q", "p.all", "p.webhooks.acme-pay.gift-card", "p.webhooks.acme-pay.other"}, set.Names())
	require.Equal(t, 2, set[2].Partitions)

	_, err = parseTopics([]byte("topics: [{name: webhooks.acme-pay.other, families: quarantine}]"), "", providers, endpoint("a", acme))
	require.ErrorContains(t, err, "list the families of acme-pay yourself")
}

func TestATopicMayHaveNoFamilyAndFurtherSettings(t *testing.T) {
	set, err := parseTopics([]byte(`
defaults: {settings: {compression.type: zstd, segment.ms: 1000}}
topics:
  - {name: q, families: [quarantine, Acme-Pay.gift-card]}
  - {name: dead, settings: {Segment.ms: 0600}}
`), "", providers)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"compression.type": "zstd", "segment.ms": "1000"}, set[0].Extra)
	require.Equal(t, map[string]string{"compression.type": "zstd", "segment.ms": "0600"}, set[1].Extra)
	require.Equal(t, []string{"q", "dead"}, set.Names())
	chosen, err := set.In(set.Names(), providers, "").Choose(nil)
	require.NoError(t, err)
	require.Equal(t, []string{"q"}, chosen)
}

func TestATypeThatIsNotDocumentedGetsAWarning(t *testing.T) {
	set, err := parseTopics([]byte(`topics: [{name: q, families: quarantine},
  {name: a, families: yuno.payment, types: [Payment.Refund, "*chargeback", payment.refnud, yuno.payout]}]`), "", providers)
	require.NoError(t, err)
	warnings := set.Warnings(providers)
	require.Len(t, warnings, 2)
	require.Contains(t, warnings[0], "payment.refnud")
	require.Contains(t, warnings[1], "yuno.payout")
}

func TestDefaultsAreDurable(t *testing.T) {
	set, err := parseTopics([]byte("\uFEFFTopics:\r\n  - {Name: q, families: [Quarantine, yuno.split-transfer]}\r\n  - {name: lone, families: yuno.other, replication: 1}\r\n"), "", providers)
	require.NoError(t, err)
	require.Equal(t, topics.Settings{Partitions: 6, Replication: 3, MinInSync: 2, Retention: 30 * 24 * time.Hour}, set[0].Settings)
	require.Equal(t, []string{"quarantine", "yuno.split_transfer"}, set[0].Families)
	require.Equal(t, 1, set[1].MinInSync)
}

func TestMistakesAreNamed(t *testing.T) {
	for entry, want := range map[string]string{
		`{name: a, families: [yuno.paymnet]}`:                        `topics[1].families[0]: unknown family "yuno.paymnet"`,
		`{name: q, families: [yuno.other]}`:                          `topics[1].name: q is declared twice`,
		`{name: "a b", families: [yuno.other]}`:                      `topics[1].name:`,
		`{name: a, families: [quarantine]}`:                          `exactly one topic`,
		`{name: a, families: [yuno.other], retention: 30}`:           `topics[1].retention: "30" is not a duration`,
		`{name: a, families: [yuno.other], min_insync: 4}`:           `topics[1].min_insync:`,
		`{name: a, families: [yuno.other], redact: }`:                `topics[1].redact: is empty`,
		`{name: a, families: [yuno.other], redact: {keep: []}}`:      `topics[1].redact: set preset`,
		`{name: a, families: [yuno.other], redact: {drop: ["$.a"]}}`: `topics[1].redact.drop[0]: "$.a" is not a path`,
		`{name: a, families: [yuno.other], redcat: {drop: [a]}}`:     `topics[1].redcat: unknown key`,
		`{name: a, families: [quarantine], redact: {drop: [a]}}`:     `the quarantine cannot be redacted`,
		`{name: a, families: [quarantine], types: [a]}`:              `the quarantine takes from every endpoint`,
		`{name: a, types: [yuno.payment]}`:                           `topics[1].families: list at least one`,
		`{name: a, families: yuno.other, types: []}`:                 `topics[1].types: list at least one`,
		`{name: a, families: yuno.other, types: ["a["]}`:             `topics[1].types[0]: write "a[" as an event type`,
		`{name: a, families: yuno.other, endpoints: []}`:             `topics[1].endpoints: list at least one`,
		`{name: a, families: yuno.other, endpoints: [brasil]}`:       `topics[1].endpoints[0]: unknown endpoint "brasil"; did you mean brazil?`,
		`{name: a, families: paylead.other, endpoints: [brazil]}`:    `topics[1].endpoints[0]: brazil receives from yuno`,
		`{name: a, settings: {cleanup.policy: compact}}`:             `topics[1].settings.cleanup.policy: remove it`,
		`{name: a, settings: {retention.ms: 1}}`:                     `topics[1].settings.retention.ms: set retention`,
		`{name: a, settings: [segment.ms=1]}`:                        `topics[1].settings: must hold names and values`,
		`{name: a.b}, {name: a_b}`:                                   `topics[2].name: Kafka cannot have both`,
	} {
		_, err := parseTopics([]byte("topics: [{name: q, families: [quarantine]}, "+entry+"]"), "", providers, endpoint("brazil", yuno.Provider))
		require.ErrorContains(t, err, want)
	}
}

func parseTopics(data []byte, prefix string, providers []*provider.Provider, endpoints ...*bridge.Endpoint) (topics.Set, error) {
	declared, err := topics.Parse(data, prefix, providers, endpoints...)
	return declared.Topics, err
}

func TestThePaymentsTopicIsCompactedAndTakesTheDefaults(t *testing.T) {
	const file = "defaults: {partitions: 4}\ntopics: [{name: q, families: quarantine}, {name: webhooks.payments, families: yuno.other}]\n"
	declared, err := topics.Parse([]byte(file), "a.", providers)
	require.NoError(t, err)
	require.Equal(t, topics.Topic{Name: "a.webhooks.payments", Settings: topics.Settings{
		Partitions: 4, Replication: 3, MinInSync: 2, Retention: 30 * 24 * time.Hour, Compacted: true,
	}}, declared.Payments)
	require.ErrorContains(t, declared.CheckPayments(), "payments.name: a.webhooks.payments is already among the topics")

	declared, err = topics.Parse([]byte(file+"payments: {name: changes, retention: 2d}"), "a.", providers)
	require.NoError(t, errors.Join(err, declared.CheckPayments()))
	require.Equal(t, []any{"a.changes", 48 * time.Hour}, []any{declared.Payments.Name, declared.Payments.Retention})
}

func TestSyncReadsOnlyTheTopicsThatCanHoldPayments(t *testing.T) {
	declared, err := parseTopics(hookbus.TopicsYAML, "", registry.BuiltIn)
	require.NoError(t, err)
	want := []string{"webhooks.acme.other", "webhooks.stripe.other", "webhooks.stripe.payment", "webhooks.yuno.other", "webhooks.yuno.payment"}
	cluster := append([]string{"webhooks.payments", "webhooks.quarantine", "webhooks.stripe.payout", "webhooks.github.other", "webhooks.paylead.reward", "orders"}, want...)
	require.Equal(t, want, declared.In(cluster, registry.BuiltIn, "").WithPayments())
}
