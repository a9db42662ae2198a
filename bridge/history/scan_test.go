package history_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

func write(t *testing.T, conn kafka.Connection, topic string, values ...string) {
	var records []kafkago.Message
	for _, value := range values {
		records = append(records, kafkago.Message{Key: []byte("k"), Value: []byte(value)})
	}
	servers.Write(t, conn, topic, records...)
}

func scanAll(t *testing.T, scanner history.Scanner, from, until kafka.Moment, topics ...string) (values []string) {
	spans, err := scanner.Spans(t.Context(), topics, from, until)
	require.NoError(t, err)
	require.NoError(t, scanner.Scan(t.Context(), spans, func(r read.Record) error {
		values = append(values, string(r.Value))
		return nil
	}))
	return values
}

// follow returns a function that waits until the values and notices seen contain some text.
func follow(t *testing.T, conn kafka.Connection, topics ...string) (await func(text string) string) {
	var seen servers.Log
	scanner := history.Scanner{Reader: open(t, conn), Notice: func(message string) { fmt.Fprintf(&seen, "[%s]", message) }}
	spans, err := scanner.Spans(t.Context(), topics, kafka.Earliest, kafka.Latest)
	require.NoError(t, err)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		fmt.Fprint(&seen, scanner.Follow(t.Context(), topics, spans, func(r read.Record) error {
			_, err := fmt.Fprintf(&seen, "%s ", r.Value)
			return err
		}))
	})
	return func(text string) string {
		t.Helper()
		require.Eventually(t, func() bool { return strings.Contains(seen.String(), text) }, time.Minute, 20*time.Millisecond, "%q in %s", text, &seen)
		return seen.String()
	}
}

func TestPartitionsOfVeryDifferentRatesAreMergedByTime(t *testing.T) {
	t.Parallel()
	conn, busy, quiet := servers.Get(t).Connection(), servers.Unique(), servers.Unique()
	began := time.Now().Add(-time.Hour).Truncate(time.Second)
	records := map[string][]kafkago.Message{}
	var want []string
	for i := range 2000 {
		topic := busy
		if i%50 == 0 || i > 1500 {
			topic = quiet
		}
		want = append(want, fmt.Sprintf("%01000d", i))
		records[topic] = append(records[topic], kafkago.Message{Key: fmt.Append(nil, i), Value: []byte(want[i]), Time: began.Add(time.Duration(i) * time.Second)})
	}
	for topic, all := range records {
		servers.CreateTopic(t, conn, topic, 2)
		for ; len(all) > 0; all = all[min(200, len(all)):] {
			servers.Write(t, conn, topic, all[:min(200, len(all))]...)
		}
	}
	scanner := history.Scanner{Reader: open(t, conn), FetchBytes: 64 << 10}
	require.Equal(t, want, scanAll(t, scanner, kafka.Earliest, kafka.Latest, busy, quiet))
	require.Equal(t, want[700:1600], scanAll(t, scanner, kafka.At(began.Add(700*time.Second)), kafka.At(began.Add(1600*time.Second)), busy, quiet))
}

func TestAbortedTransactionsAreSkipped(t *testing.T) {
	t.Parallel()
	conn, topic := servers.Get(t).Connection(), servers.Unique()
	servers.CreateTopic(t, conn, topic, 1)
	client, err := conn.NewClient("test", kgo.TransactionalID(topic), kgo.DefaultProduceTopic(topic))
	require.NoError(t, err)
	defer client.Close()
	for _, value := range []string{"aborted", "committed", "aborted"} {
		require.NoError(t, client.BeginTransaction())
		require.NoError(t, client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		require.NoError(t, client.EndTransaction(t.Context(), value == "committed"))
	}
	scanner := history.Scanner{Reader: open(t, conn)}
	require.Eventually(t, func() bool { // The last marker is written after the reply.
		spans, err := scanner.Spans(t.Context(), []string{topic}, kafka.Earliest, kafka.Latest)
		return err == nil && spans[0].To == 6
	}, time.Minute, 20*time.Millisecond)
	require.Equal(t, []string{"committed"}, scanAll(t, scanner, kafka.Earliest, kafka.Latest, topic))
}

func TestAScanEndsWhereOneTransactionIsAbortedAndAnotherIsOpen(t *testing.T) {
	t.Parallel()
	conn, topic := servers.Get(t).Connection(), servers.Unique()
	servers.CreateTopic(t, conn, topic, 1)
	write(t, conn, topic, "plain")
	var producers []*kgo.Client
	for _, value := range []string{"aborted", "open"} {
		client, err := conn.NewClient("test", kgo.TransactionalID(topic+value), kgo.DefaultProduceTopic(topic), kgo.TransactionTimeout(5*time.Minute))
		require.NoError(t, err)
		defer client.Close()
		require.NoError(t, client.BeginTransaction())
		require.NoError(t, client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
		producers = append(producers, client)
	}
	require.NoError(t, producers[0].EndTransaction(t.Context(), kgo.TryAbort))
	scanner := history.Scanner{Reader: open(t, conn)}
	require.Eventually(t, func() bool {
		spans, err := scanner.Spans(t.Context(), []string{topic}, kafka.Earliest, kafka.Latest)
		return err == nil && spans[0].To == 2
	}, time.Minute, 20*time.Millisecond)
	require.Equal(t, []string{"plain"}, scanAll(t, scanner, kafka.Earliest, kafka.Latest, topic))
}

func TestADeletedTopicStopsNoOtherAndIsReadFromItsStartWhenItIsBack(t *testing.T) {
	t.Parallel()
	conn, kept, deleted := servers.Get(t).Connection(), servers.Unique(), servers.Unique()
	servers.CreateTopic(t, conn, kept, 1)
	servers.CreateTopic(t, conn, deleted, 1)
	write(t, conn, deleted, "old1", "old2")
	scanner := history.Scanner{Reader: open(t, conn)}
	oldSpans, err := scanner.Spans(t.Context(), []string{deleted}, kafka.Earliest, kafka.Latest)
	require.NoError(t, err)
	await := follow(t, conn, kept, deleted)
	await("old1 old2")

	servers.DeleteTopics(conn, deleted)
	await(deleted + " was deleted")
	write(t, conn, kept, "other")
	await("other")
	require.ErrorContains(t, scanner.Scan(t.Context(), oldSpans, nil), "was deleted")
	_, err = scanner.Spans(t.Context(), []string{kept, deleted}, kafka.Earliest, kafka.Latest)
	require.ErrorContains(t, err, "no such topic: "+deleted)

	servers.CreateTopic(t, conn, deleted, 2)
	write(t, conn, deleted, "new1", "new2", "new3")
	require.Equal(t, 1, strings.Count(await("new1 new2 new3"), "other"))
}

func TestASilentBrokerIsPassedOver(t *testing.T) {
	t.Parallel()
	conn, topic := servers.Get(t).Connection(), servers.Unique()
	servers.CreateTopic(t, conn, topic, 1)
	write(t, conn, topic, "a")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	conn.Brokers = append([]string{silent.Addr().String()}, conn.Brokers...)
	require.Equal(t, []string{"a"}, scanAll(t, history.Scanner{Reader: open(t, conn)}, kafka.Earliest, kafka.Latest, topic))
}

func TestFollowFindsTheNewLeader(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.SeedTopics(1, "t"))
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	conn := kafka.Connection{Brokers: cluster.ListenAddrs()}
	leader := cluster.LeaderFor("t", 0)
	fetching := make(chan struct{})
	cluster.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.DropControl()
		close(fetching)
		return nil, nil, false
	})
	await := follow(t, conn, "t")
	<-fetching
	require.NoError(t, cluster.MoveTopicPartition("t", 0, 1-leader))
	write(t, conn, "t", "moved")
	require.Equal(t, "moved ", await("moved"))
}

func TestAScanEndsWhenRetentionHasRemovedTheRestOfItsSpan(t *testing.T) {
	t.Parallel()
	conn, topic := servers.Get(t).Connection(), servers.Unique()
	servers.CreateTopic(t, conn, topic, 1)
	write(t, conn, topic, "a", "b")
	scanner := history.Scanner{Reader: open(t, conn)}
	spans, err := scanner.Spans(t.Context(), []string{topic}, kafka.Earliest, kafka.Latest)
	require.NoError(t, err)
	ends, err := scanner.Admin.ListEndOffsets(t.Context(), topic)
	require.NoError(t, err)
	_, err = scanner.Admin.DeleteRecords(t.Context(), ends.Offsets())
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 25*time.Second)
	defer cancel()
	require.NoError(t, scanner.Scan(ctx, spans, nil))
}

func TestAScanReadsExactlyItsSpansAndATraceOnlyItsPartition(t *testing.T) {
	conn, topic := servers.Get(t).Connection(), servers.Unique()
	servers.CreateTopic(t, conn, topic, 2)
	const head = `{"specversion":"1.0","id":"1","source":"/a/b","type":"t","time":"2026-03-01T10:00:00Z","timesource":"payload"`
	var records []kafkago.Message
	for i := range 300 { // Several fetches' worth, in the partitions of "a" and "d".
		key := []string{"a", "d", "d"}[i%3]
		value := strings.Replace(head, `"id":"1"`, fmt.Sprintf(`"id":"%d","subject":%q,"scope":"a"`, i, key), 1) + `,"data":"` + strings.Repeat("x", 20_000) + `"}`
		records = append(records, kafkago.Message{Key: []byte(key), Value: []byte(value)})
	}
	servers.Write(t, conn, topic, records...)
	var scanned int64
	scanner := history.Scanner{Reader: open(t, conn), Progress: func(done, _ int64) { scanned = done }}

	next := int64(7)
	span := read.Span{TopicPartition: kafka.TopicPartition{Topic: topic, Partition: kafka.Partition([]byte("d"), 2)}, From: next, To: 193}
	require.NoError(t, scanner.Scan(t.Context(), []read.Span{span}, func(r read.Record) error {
		require.Equal(t, next, r.Offset)
		next++
		return nil
	}))
	require.Equal(t, span.To, next)

	for everywhere, want := range map[bool]int64{false: 100, true: 300} {
		timeline, err := scanner.Trace(t.Context(), []string{topic}, "a", everywhere)
		require.NoError(t, err)
		require.Len(t, timeline.Steps(), 100)
		require.Equal(t, want, scanned)
	}
}

func open(t *testing.T, conn kafka.Connection) *read.Reader {
	reader, err := read.Open(conn, "test")
	require.NoError(t, err)
	t.Cleanup(reader.Close)
	return reader
}
