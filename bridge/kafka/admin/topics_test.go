package admin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/bridge/topics"
)

// provisioning is a cluster, and a prefix for the topics of one test.
type provisioning struct {
	*admin.Cluster
	t      *testing.T
	conn   kafka.Connection
	prefix string
}

func newProvisioning(t *testing.T) provisioning {
	t.Parallel()
	p := provisioning{t: t, conn: servers.Get(t).Connection(), prefix: servers.Unique() + "."}
	var err error
	p.Cluster, err = admin.Open(p.conn, kafka.CommandID)
	require.NoError(t, err)
	t.Cleanup(p.Close)
	t.Cleanup(func() { servers.DeleteTopics(p.conn, p.prefix+"main", p.prefix+"dead") })
	return p
}

// plan declares the topic "main" with further keys, and then any other topics.
func (p provisioning) plan(keys string, others ...string) *admin.Plan {
	entries := append([]string{"{name: main, families: [quarantine], " + keys + "}"}, others...)
	declared, err := topics.Parse([]byte("defaults: {partitions: 2}\ntopics: ["+strings.Join(entries, ",")+"]"), p.prefix, registry.BuiltIn)
	require.NoError(p.t, err)
	plan, err := p.Plan(p.t.Context(), declared.Topics, 700_000)
	require.NoError(p.t, err)
	return plan
}

func (p provisioning) apply(plan *admin.Plan, actions ...admin.Action) *admin.Plan {
	left, err := p.Apply(p.t.Context(), plan, actions...)
	require.NoError(p.t, err)
	return left
}

func (p provisioning) requireDrift(plan *admin.Plan, want ...string) {
	p.t.Helper()
	var got []string
	for _, d := range plan.Drift {
		got = append(got, strings.TrimSpace(fmt.Sprintln(d.Action, strings.TrimPrefix(d.Topic, p.prefix), d.Setting, d.Want)))
	}
	require.ElementsMatch(p.t, want, got)
}

func TestFurtherSettingsAreSetComparedAndAltered(t *testing.T) {
	p := newProvisioning(t)
	p.requireDrift(p.apply(p.plan("settings: {compression.type: zstd, max.message.bytes: '900000'}"), admin.Create))

	changed := p.plan("settings: {compression.type: lz4, max.message.bytes: '800000', retention.bytes: '1000000000'}")
	p.requireDrift(changed, "alter main compression.type lz4", "alter main max.message.bytes 800000", "shorten_retention main retention.bytes 1000000000")
	require.NoError(t, changed.Unsafe(), "the topic takes every record as it is")
	left := p.apply(changed, admin.Alter)
	p.requireDrift(left, "shorten_retention main retention.bytes 1000000000")
	p.requireDrift(p.apply(left, admin.ShortenRetention))
	p.requireDrift(p.plan(""), "alter main retention.bytes -1")
}

func TestPartitionsAreAddedButNeverTakenAway(t *testing.T) {
	p := newProvisioning(t)
	p.apply(p.plan(""), admin.Create)
	p.requireDrift(p.apply(p.plan("partitions: 3"), admin.Create, admin.Alter), "add_partitions main partitions 3")
	p.requireDrift(p.apply(p.plan("partitions: 3"), admin.AddPartitions))
	p.requireDrift(p.plan("partitions: 1"), "manual main partitions 1")
}

func TestATopicWithNoFamilyIsCreatedButNeverStopsTheBridge(t *testing.T) {
	p := newProvisioning(t)
	p.apply(p.plan(""), admin.Create)
	missing := p.plan("", "{name: dead}")
	require.Equal(t, []string{p.prefix + "dead"}, missing.Missing())
	require.NoError(t, missing.Unsafe())
	require.Contains(t, strings.Join(missing.Warnings(), "\n"), "dead does not exist")
	p.requireDrift(p.apply(missing, admin.Create))
}

func TestTheSecondToCreateATopicDoesNotFail(t *testing.T) {
	p := newProvisioning(t)
	plan := p.plan("")
	require.ErrorIs(t, plan.Unsafe(), admin.ErrUnsafe)
	first, second := p.apply(plan, admin.Create), p.apply(plan, admin.Create)
	require.NoError(t, second.Unsafe())
	require.NotEmpty(t, first.Actual[p.prefix+"main"].ID)
	require.Equal(t, first.Actual, second.Actual)
}

func TestARehearsalCreatesNothing(t *testing.T) {
	p := newProvisioning(t)
	plan := p.plan("")
	require.NoError(t, p.Rehearse(t.Context(), plan))
	require.Equal(t, []admin.Drift{{Topic: p.prefix + "main", Action: admin.Create}}, plan.Drift)
	p.requireDrift(p.plan(""), "create main")
}

func TestARefusedChangeIsExplainedAndHoldsUpNoOther(t *testing.T) {
	p := newProvisioning(t)
	servers.Need(t, servers.Get(t).Kind != servers.Embedded, "Apache Kafka, which validates settings")
	plan := p.plan("settings: {no.such.setting: '1'}", "{name: dead}")
	left := p.apply(plan, admin.Create)
	p.requireDrift(left, "create main")
	require.ErrorContains(t, left.Unsafe(), "no.such.setting")
	require.NoError(t, p.Rehearse(t.Context(), plan))
	require.Contains(t, plan.Drift[0].Refusal, "no.such.setting")
}

func TestMain(m *testing.M) { servers.Main(m) }
