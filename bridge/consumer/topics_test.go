package consumer_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func (g *group) client(options ...kgo.Opt) *kgo.Client {
	client, err := g.kafka.NewClient("test", options...)
	require.NoError(g.t, err)
	g.t.Cleanup(client.Close)
	return client
}

func (g *group) recreate(topic string) {
	admin := kadm.NewClient(g.client())
	_, err := admin.DeleteTopic(g.t.Context(), topic)
	require.NoError(g.t, err)
	servers.CreateTopic(g.t, g.kafka, topic, 1)
}

func TestATopicCreatedAgainIsAnotherTopic(t *testing.T) {
	g := newGroup(t, 1)
	old, news := numbered(0, 20), numbered(20, 70)
	stop := g.start(nil)
	g.publish(old...)
	require.Equal(t, old, g.take(20))
	g.catchUp()

	g.recreate(g.Topics[0])
	g.publish(news...)
	// The old topic may have had later events.
	with := func(marks string, names ...string) []string {
		return strings.Fields(strings.Join(names, marks+" ") + marks)
	}
	require.Equal(t, with("+unknown", news...), g.take(50))
	g.awaitLog("was deleted")

	g.publish(old...) // At offsets above those where they were handled before.
	require.Equal(t, with("+unknown", old...), g.take(20))
	require.NoError(t, stop())
	g.rewind()
	g.start(nil)
	require.Equal(t, with("+unknown+again", slices.Concat(news, old)...), g.take(70))
}

func TestACommitMeantForADeletedTopicIsIgnoredAndAMirroredOneHonoured(t *testing.T) {
	g := newGroup(t, 1)
	g.publish("a1", "b1", "c1")
	admin := kadm.NewClient(g.client())
	metadata, err := admin.Metadata(t.Context(), g.Topics...)
	require.NoError(t, err)
	const otherTopic, fromStart, fromCommit = "topic-id=00112233445566778899aabbccddeeff", "a1 b1 c1", "c1+unknown"
	for _, c := range []struct {
		metadata string
		epoch    int32
		want     string
	}{
		{"cluster-id=" + metadata.Cluster + " " + otherTopic, 0, fromStart}, {otherTopic, 0, fromStart},
		{"cluster-id=source " + otherTopic, -1, fromCommit}, {otherTopic, -1, fromCommit}, {"", -1, fromCommit},
	} {
		g.Group = servers.Unique()
		commit := kadm.Offsets{g.Topics[0]: {0: {Topic: g.Topics[0], At: 2, LeaderEpoch: c.epoch, Metadata: c.metadata}}}
		require.NoError(t, admin.CommitAllOffsets(t.Context(), g.Group, commit))
		stop := g.start(nil)
		require.Equal(t, strings.Fields(c.want), g.take(len(strings.Fields(c.want))), c)
		require.NoError(t, stop())
		require.Equal(t, c.want == fromStart, strings.Contains(g.log.String(), `reading from the start" group=`+g.Group))

		committed, err := admin.FetchOffsets(t.Context(), g.Group)
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintf("cluster-id=%s topic-id=%x", metadata.Cluster, [16]byte(metadata.Topics[g.Topics[0]].ID)), committed[g.Topics[0]][0].Metadata)
	}
}

func TestADeletedTopicStopsNoOther(t *testing.T) {
	g := newGroup(t, 1)
	second := groupOn(t, g.kafka, servers.Unique())
	servers.CreateTopic(t, g.kafka, second.Topics[0], 1)
	g.Topics, g.Monitor = append(g.Topics, second.Topics[0]), new(consumer.Monitor)
	g.start(nil)
	second.publish("b1")
	require.Equal(t, []string{"b1"}, g.take(1))

	servers.DeleteTopics(g.kafka, second.Topics[0])
	g.awaitLog(second.Topics[0] + " does not exist")
	g.publish("a1")
	require.Equal(t, []string{"a1"}, g.take(1))
	require.Equal(t, second.Topics, g.Monitor.Status().MissingTopics)

	servers.CreateTopic(t, g.kafka, second.Topics[0], 1)
	second.publish("b2000")
	require.Equal(t, []string{"b2000"}, g.take(1))
	require.Empty(t, g.Monitor.Status().MissingTopics)
}

func TestADeadLetterTopicCreatedAgainIsWrittenTo(t *testing.T) {
	g := newGroup(t, 1)
	g.DeadLetterTopic = servers.Unique()
	servers.CreateTopic(t, g.kafka, g.DeadLetterTopic, 1)
	g.start(nil)
	g.publish("!", "a1")
	g.take(1)
	g.recreate(g.DeadLetterTopic)
	g.publish("!", "a2")
	g.take(1)
	require.NotEmpty(t, servers.Records(t, g.kafka, g.DeadLetterTopic))
}

func TestAnAbortedTransactionIsSkipped(t *testing.T) {
	g := newGroup(t, 1)
	producer := g.client(kgo.TransactionalID(servers.Unique()), kgo.DefaultProduceTopic(g.Topics[0]))
	for _, transaction := range []struct {
		name string
		end  kgo.TransactionEndTry
	}{{"z1", kgo.TryCommit}, {"a1", kgo.TryAbort}, {"b1", kgo.TryCommit}, {"c1", kgo.TryAbort}} {
		message := g.message(transaction.name)
		require.NoError(t, producer.BeginTransaction())
		require.NoError(t, producer.ProduceSync(t.Context(), kgo.KeySliceRecord(message.Key, message.Value)).FirstErr())
		require.NoError(t, producer.EndTransaction(t.Context(), transaction.end))
	}
	g.start(nil)
	g.catchUp()
	require.Equal(t, []string{"z1", "b1"}, g.take(2))
	require.NotContains(t, g.log.String(), "level=ERROR")
}

func TestEventsThatExpiredUnreadAreReported(t *testing.T) {
	g := newGroup(t, 1)
	g.publish("a1")
	stop := g.start(nil)
	g.take(1)
	require.NoError(t, stop())
	g.publish("b1", "c1")
	deleted, err := kadm.NewClient(g.client()).DeleteRecords(t.Context(), kadm.Offsets{g.Topics[0]: {0: {Topic: g.Topics[0], At: 2}}})
	require.NoError(t, err)
	require.NoError(t, deleted.Error())
	g.start(nil)
	require.Equal(t, []string{"c1+unknown"}, g.take(1))
	require.Regexp(t, "level=ERROR .*events may have expired unread.* offset=1 oldest=2", g.log.String())
}

// No real broker can be made to give these answers on demand.
func TestFetchErrorsAreRetriedUnlessTheyAreRefusals(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "payments"), kfake.GroupMinSessionTimeout(time.Second))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	g := groupOn(t, kafka.Connection{Brokers: cluster.ListenAddrs()}, "payments")
	g.Redis = nil
	g.publish("a1")
	failures := make(chan *kerr.Error, 4)
	var injected atomic.Int32
	cluster.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		fetch := request.(*kmsg.FetchRequest)
		if len(failures) == 0 || len(fetch.Topics) == 0 {
			return nil, nil, false
		}
		injected.Add(1)
		response, partition := fetch.ResponseKind().(*kmsg.FetchResponse), kmsg.NewFetchResponseTopicPartition()
		partition.ErrorCode = (<-failures).Code
		response.Topics = []kmsg.FetchResponseTopic{{Topic: "payments", TopicID: fetch.Topics[0].TopicID, Partitions: []kmsg.FetchResponseTopicPartition{partition}}}
		return response, nil, true
	})
	for _, failure := range []*kerr.Error{kerr.KafkaStorageError, kerr.NotLeaderForPartition, kerr.OffsetNotAvailable, kerr.UnknownServerError} {
		failures <- failure
	}
	stop := g.start(nil)
	require.Equal(t, []string{"a1"}, g.take(1))
	require.EqualValues(t, 4, injected.Load())
	require.Contains(t, g.log.String(), "UNKNOWN_SERVER_ERROR")
	require.NoError(t, stop())

	failures <- kerr.TopicAuthorizationFailed
	require.ErrorIs(t, consumer.Run(t.Context(), g.Config, func(context.Context, consumer.Event) error { return nil }), kerr.TopicAuthorizationFailed)
}
