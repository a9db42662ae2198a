package faults

import (
	"syscall"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestOnThreeBrokers(t *testing.T) {
	c := startKafka(t, "broker.session.timeout.ms=120000\nreplica.lag.time.max.ms=120000")
	conn, brokers := c.direct, c.brokers
	deploy := func(t *testing.T) *harness.Deployment { return harness.On(t, conn, servers.Get(t).RedisURL, "") }

	t.Run("topics are made durable, and a less durable one is refused", func(t *testing.T) {
		d := deploy(t)
		servers.CreateTopic(t, conn, d.Prefix+"payment", 3)
		out := d.Run("serve")
		require.Equal(t, 1, out.Code)
		require.Contains(t, out.Stderr, "payment has replication=1, not 3, so it is less durable than declared")

		d.Write("topics.yaml", harness.FewTopics+"defaults: {replication: 1}")
		require.Regexp(t, `weak replication.* for \S+payment\n`, d.Must("check"))
		d.Write("topics.yaml", harness.FewTopics+"defaults: {min_insync: 3}")
		require.Contains(t, d.Run("serve").Stderr, "rest has min.insync.replicas=2, not 3")
	})

	t.Run("a partition that waits for a frozen follower holds up no other", func(t *testing.T) {
		d := deploy(t)
		d.Write("topics.yaml", harness.FewTopics+"  - {name: two, families: [yuno.payout], partitions: 2, replication: 2}")
		created, err := servers.Client(t, conn).CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{{
			Topic: d.Prefix + "two", NumPartitions: -1, ReplicationFactor: -1,
			ConfigEntries:      []kafkago.ConfigEntry{{ConfigName: "min.insync.replicas", ConfigValue: "2"}},
			ReplicaAssignments: []kafkago.ReplicaAssignment{{Partition: 0, Replicas: []int{0, 1}}, {Partition: 1, Replicas: []int{0, 2}}},
		}}})
		require.NoError(t, err)
		require.NoError(t, created.Errors[d.Prefix+"two"])
		r := d.Start()
		payout := func(partition int) string {
			return harness.Sample(yuno.Provider, "payout.payout", probeKeys(0)[partition])
		}
		r.Expect(bridge.Published, "yuno", payout(0))
		r.Expect(bridge.Published, "yuno", payout(1))

		brokers[1].Signal(syscall.SIGSTOP)
		defer brokers[1].Signal(syscall.SIGCONT)
		stalled := make(chan sender.Answer, 1)
		go func() { stalled <- r.Post("yuno", payout(0)) }()
		for range 200 {
			r.Expect(bridge.Published, "yuno", payout(1))
		}
		require.Empty(t, stalled, "it cannot be acknowledged yet")
		brokers[1].Signal(syscall.SIGCONT)
		require.Equal(t, bridge.Published, (<-stalled).Outcome)
	})
}
