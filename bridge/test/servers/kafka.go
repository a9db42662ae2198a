package servers

import (
	"context"
	"errors"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// Client returns a Kafka client that is closed when the test ends. Its view of
// which topics exist may be some seconds old.
func Client(t testing.TB, conn kafka.Connection) *kafkago.Client {
	client, closeClient := newClient(conn)
	t.Cleanup(closeClient)
	return client
}

func newClient(conn kafka.Connection) (client *kafkago.Client, closeClient func()) {
	transport := &kafkago.Transport{DialTimeout: kafka.DialTimeout, TLS: conn.TLS, SASL: conn.SASL}
	return &kafkago.Client{Addr: kafkago.TCP(conn.Brokers...), Transport: transport, Timeout: 15 * time.Second}, transport.CloseIdleConnections
}

// CreateTopic creates a topic of one replica, which is deleted when the test
// ends. Settings are pairs of name and value.
func CreateTopic(t testing.TB, conn kafka.Connection, name string, partitions int, settings ...string) {
	t.Helper()
	topic := kafkago.TopicConfig{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for i := 0; i < len(settings); i += 2 {
		topic.ConfigEntries = append(topic.ConfigEntries, kafkago.ConfigEntry{ConfigName: settings[i], ConfigValue: settings[i+1]})
	}
	created, err := Client(t, conn).CreateTopics(t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{topic}})
	require.NoError(t, err)
	require.NoError(t, created.Errors[name])
	t.Cleanup(func() { DeleteTopics(conn, name) })
	for partition := range partitions {
		leader, _, _ := dialLeader(t, conn, name, partition)
		_ = leader.Close()
	}
}

// DeleteTopics removes what a test made, as far as it can.
func DeleteTopics(conn kafka.Connection, names ...string) {
	client, closeClient := newClient(conn)
	defer closeClient()
	_, _ = client.DeleteTopics(context.Background(), &kafkago.DeleteTopicsRequest{Topics: names})
}

// Records returns all that a topic holds, partition by partition.
func Records(t testing.TB, conn kafka.Connection, topic string) []kafkago.Message {
	t.Helper()
	var records []kafkago.Message
	EachRecord(t, conn, topic, func(record kafkago.Message) { records = append(records, record) })
	return records
}

// EachRecord visits all that a topic holds, partition by partition. It shares
// no code with the bridge's own readers, so that it can judge them.
func EachRecord(t testing.TB, conn kafka.Connection, topic string, visit func(kafkago.Message)) {
	t.Helper()
	described, err := Client(t, conn).Metadata(t.Context(), &kafkago.MetadataRequest{Topics: []string{topic}})
	require.NoError(t, err)
	require.NoError(t, described.Topics[0].Error, topic)
	for partition := range described.Topics[0].Partitions {
		leader, next, end := dialLeader(t, conn, topic, partition)
		for next < end {
			require.NoError(t, leader.SetDeadline(time.Now().Add(time.Minute)))
			batch := leader.ReadBatch(1, 8<<20)
			for record, err := batch.ReadMessage(); err == nil; record, err = batch.ReadMessage() {
				visit(record)
				next = record.Offset + 1
			}
			require.NoError(t, batch.Close())
		}
		_ = leader.Close()
	}
}

// dialLeader waits until a partition has a leader that answers.
func dialLeader(t testing.TB, conn kafka.Connection, topic string, partition int) (leader *kafkago.Conn, first, end int64) {
	t.Helper()
	dialer := &kafkago.Dialer{Timeout: kafka.DialTimeout, TLS: conn.TLS, SASLMechanism: conn.SASL}
	var err error
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if leader, err = dialer.DialLeader(t.Context(), "tcp", conn.Brokers[0], topic, partition); err != nil {
			continue
		}
		if first, end, err = leader.ReadOffsets(); err == nil {
			return leader, first, end
		}
		err = errors.Join(err, leader.Close())
	}
	t.Fatalf("%s/%d has no leader: %v", topic, partition, err)
	return nil, 0, 0
}

// Write appends records to a topic, each to its key's partition, in one batch for each.
func Write(t testing.TB, conn kafka.Connection, topic string, records ...kafkago.Message) {
	t.Helper()
	client := Client(t, conn)
	writer := &kafkago.Writer{
		Addr: client.Addr, Transport: client.Transport, Topic: topic, Balancer: kafkago.Murmur2Balancer{},
		RequiredAcks: kafkago.RequireAll, BatchSize: 1000, BatchTimeout: 50 * time.Millisecond,
	}
	require.NoError(t, errors.Join(writer.WriteMessages(t.Context(), records...), writer.Close()))
}
