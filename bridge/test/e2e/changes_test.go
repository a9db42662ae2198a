package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// deleteTopic returns once the broker has stopped listing the topic that it had.
func deleteTopic(t *testing.T, d *harness.Deployment, topic string) {
	client, err := d.Kafka.NewClient("test")
	require.NoError(t, err)
	defer client.Close()
	id := func() [16]byte {
		metadata, err := kafka.MetadataRequest([]string{d.Prefix + topic}).RequestWith(t.Context(), client)
		require.NoError(t, err)
		return metadata.Topics[0].TopicID
	}
	old := id()
	servers.DeleteTopics(d.Kafka, d.Prefix+topic)
	require.Eventually(t, func() bool { return id() != old }, harness.Patience, harness.Tick)
}

func TestAnEventSentAgainIsPublishedToATopicThatWasDeleted(t *testing.T) {
	d := deploy(t, "")
	servers.CreateTopic(t, d.Kafka, d.Prefix+"payment", 3) // As an earlier release would have.
	first, second := d.Start(), d.Start()
	payment, other := harness.Payment("p"), harness.Sample(paylead.Provider, paylead.Provider.Catalog[0].Name, "r")
	first.Expect(bridge.Published, "yuno", payment)
	first.Expect(bridge.Published, "paylead", other)
	for range 2 {
		second.Expect(bridge.Duplicate, "yuno", payment)
		deleteTopic(t, d, "payment")
		first.Expect(bridge.Published, "yuno", payment) // At once, so before any periodic check.
		require.Len(t, d.Events("payment"), 1)
	}
	second.Expect(bridge.Duplicate, "paylead", other)

	require.NoError(t, first.Stop())
	require.NoError(t, second.Stop())
	deleteTopic(t, d, "payment")
	d.Start().Expect(bridge.Published, "yuno", payment)
}

func TestATopicThatTurnsUnsafeIsClosedUntilItIsCorrected(t *testing.T) {
	d := deploy(t, "")
	r := d.Start()
	alter(t, d, "payment", "cleanup.policy", "compact")
	r.AwaitLog("not publishing to a topic until it is corrected")
	require.Contains(t, r.Log(), "payment has cleanup.policy=compact")
	require.Equal(t, http.StatusServiceUnavailable, r.Post("yuno", harness.Payment("p")).Status)
	require.Empty(t, d.Events("payment"))
	r.Expect(bridge.Quarantined, "yuno", "not JSON")

	alter(t, d, "payment", "cleanup.policy", "delete")
	r.AwaitLog("publishing to a topic again")
	r.Expect(bridge.Published, "yuno", harness.Payment("q"))
}

func TestATopicThatSomeoneCreatesAgainUnsafelyGetsNoEvent(t *testing.T) {
	d := deploy(t, "kafka: {create_topics: false}")
	d.Must("topics", "apply")
	r, body := d.Start(), harness.Payment("p")
	r.Expect(bridge.Published, "yuno", body)
	deleteTopic(t, d, "payment")
	servers.CreateTopic(t, d.Kafka, d.Prefix+"payment", 3, "cleanup.policy", "compact")
	require.Equal(t, http.StatusServiceUnavailable, r.Post("yuno", body).Status)
	r.AwaitLog("payment has cleanup.policy=compact")
	require.Empty(t, d.Events("payment"))
}

func TestAReloadThatKafkaHeldUpIsTriedAgain(t *testing.T) {
	i := imitate(t, kfake.NumBrokers(1))
	r := i.Start()
	i.cluster.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		reply := request.ResponseKind().(*kmsg.CreateTopicsResponse)
		reply.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: i.Prefix + "payout", ErrorCode: kerr.BrokerNotAvailable.Code}}
		return reply, nil, true
	})
	i.Write("topics.yaml", harness.FewTopics+"  - {name: payout, families: [yuno.payout], partitions: 1}")
	r.AwaitLog("configuration reloaded")
	require.Contains(t, r.Log(), "reload failed")
	require.NotNil(t, i.cluster.TopicInfo(i.Prefix+"payout"))
}

func TestANodeOfARedisClusterIsRefusedAsALoneServer(t *testing.T) {
	d, node := deploy(t, ""), servers.FreeAddress()
	servers.StartRedis(t, node, []string{"cluster-enabled yes", "cluster-port " + strings.Split(servers.FreeAddress(), ":")[1]})
	d.Configure("redis: {url: 'redis://" + node + "'}")
	requireFails(t, d.Run("check"), "list it in redis.cluster")
	requireFails(t, d.Run("serve"), "list it in redis.cluster")
}
