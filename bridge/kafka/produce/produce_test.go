package produce_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/produce"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

type fixture struct {
	bridge.Observer
	*produce.Publisher
	relay *servers.Relay
	topic string
	trips atomic.Int64
}

func (f *fixture) Exchanged(_ bridge.Server, items int, _ error) { f.trips.Add(int64(min(items, 1))) }

func start(t *testing.T, compression kafkago.Compression, settings ...string) *fixture {
	bed, f := servers.Get(t), &fixture{topic: servers.Unique()}
	servers.CreateTopic(t, bed.Connection(), f.topic, 2, settings...)
	var err error
	f.relay, err = servers.NewKafkaRelay(bed.Brokers, 5*time.Millisecond)
	require.NoError(t, err)
	t.Cleanup(f.relay.Close)
	f.open(t, f.relay.Addresses, compression)
	return f
}

// open makes the publisher, and admits the topic to it.
func (f *fixture) open(t testing.TB, brokers []string, compression kafkago.Compression) {
	var err error
	conn := kafka.Connection{Brokers: brokers}
	f.Publisher, err = produce.New(conn, compression, f)
	require.NoError(t, err)
	t.Cleanup(f.Close)
	client, err := conn.NewClient(kafka.CommandID)
	require.NoError(t, err)
	defer client.Close()
	metadata, err := kafka.MetadataRequest([]string{f.topic}).RequestWith(t.Context(), client)
	require.NoError(t, err)
	f.Admit(t.Context(), map[string]produce.Verdict{f.topic: {ClusterID: *metadata.ClusterID, TopicID: kafka.TopicID(metadata.Topics[0].TopicID).String()}})
}

// The keys "a" and "d" lie in different partitions of two.
func (f *fixture) publish(t *testing.T, key, value string) error {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	return f.Publish(ctx, bridge.Record{Topic: f.topic, Key: key, Value: [3][]byte{[]byte(value[:1]), []byte(value[1:])}})
}

func (f *fixture) values(t *testing.T) (values []string) {
	for _, record := range servers.Records(t, servers.Get(t).Connection(), f.topic) {
		values = append(values, string(record.Value))
	}
	return values
}

func TestConcurrentRecordsShareRoundTripsUnderEveryCompression(t *testing.T) {
	for _, compression := range []kafkago.Compression{0, kafkago.Gzip, kafkago.Snappy, kafkago.Lz4, kafkago.Zstd} {
		f := start(t, compression)
		var want []string
		var all sync.WaitGroup
		for i := range 200 {
			want = append(want, fmt.Sprint(i))
			all.Go(func() { assert.NoError(t, f.publish(t, fmt.Sprint(i), fmt.Sprint(i))) })
		}
		all.Wait()
		require.ElementsMatch(t, want, f.values(t), compression)
		require.Less(t, f.trips.Load(), int64(100))
	}
}

func TestARefusedRecordDoesNotFailItsBatch(t *testing.T) {
	f := start(t, 0, "max.message.bytes", "2000")
	var all sync.WaitGroup
	for i := range 40 {
		all.Go(func() {
			if i == 20 {
				assert.ErrorIs(t, f.publish(t, "a", strings.Repeat(rand.Text(), 100)), kafkago.MessageSizeTooLarge)
			} else {
				assert.NoError(t, f.publish(t, "a", "small"))
			}
		})
	}
	all.Wait()
	require.Equal(t, slices.Repeat([]string{"small"}, 39), f.values(t))
}

func TestARecordWhoseReplyIsLostIsSentAgainWhole(t *testing.T) {
	f := start(t, 0)
	var lost atomic.Bool
	f.relay.LoseReplies(func(request []byte) bool { return servers.IsProduce(request) && !lost.Swap(true) })
	require.NoError(t, f.publish(t, "a", "value"))
	require.Equal(t, []string{"value", "value"}, f.values(t))
}

func TestAStalledPartitionDoesNotHoldUpAnother(t *testing.T) {
	require.NotEqual(t, kafka.Partition([]byte("a"), 2), kafka.Partition([]byte("d"), 2))
	f := start(t, 0)
	stalled, resume := make(chan struct{}), make(chan struct{})
	f.relay.LoseReplies(func(request []byte) bool {
		if bytes.Contains(request, []byte("stuck")) {
			close(stalled)
			<-resume
		}
		return false
	})
	result := make(chan error)
	go func() { result <- f.publish(t, "a", "stuck") }()
	<-stalled
	require.NoError(t, f.publish(t, "d", "free"))
	require.Equal(t, []string{"free"}, f.values(t))
	close(resume)
	require.NoError(t, <-result)
}
