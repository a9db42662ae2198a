package read_test

import (
	"fmt"
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestMain(m *testing.M) { servers.Main(m) }

const head = `{"specversion":"1.0","id":"1","source":"/a/b","type":"t","time":"2026-03-01T10:00:00Z","timesource":"payload"`

func FuzzEventIsTheSameAsDecode(f *testing.F) {
	for _, rest := range []string{
		`,"data":{"a":"\ud800","a":1}}`, `,"data": {} }`, `,"data":{},"subject":"last"}`, `,"x":{"y":1,"data":2}}`, `,"data":}`, `,"data":{]}`, `,"data":null}`, `,"data_base64":""}`,
	} {
		f.Add([]byte(head + rest))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		want, wantErr := schema.Decode(value)
		got, err := read.Record{Value: value}.Event()
		require.Equal(t, []any{want, wantErr}, []any{got, err})
	})
}

func TestALineKeepsItsSpellingButCannotDriveATerminal(t *testing.T) {
	line, err := read.Record{Value: []byte("{\n \"n\": 10.10, \"s\": \"<&> \\u00f1 £ \u009b2J\"}")}.AppendLine(nil)
	require.NoError(t, err)
	require.Equal(t, `{"n":10.10,"s":"<&> \u00f1 £ \u009b2J"}`+"\n", string(line))
}

func TestAScanReadsExactlyItsSpansAndATraceOnlyItsPartition(t *testing.T) {
	conn, topic := servers.Get(t).Connection(), servers.Unique()
	servers.CreateTopic(t, conn, topic, 2)
	var records []kafkago.Message
	for i := range 300 { // Several fetches' worth, in the partitions of "a" and "d".
		key := []string{"a", "d", "d"}[i%3]
		value := strings.Replace(head, `"id":"1"`, fmt.Sprintf(`"id":"%d","subject":%q`, i, key), 1) + `,"data":"` + strings.Repeat("x", 20_000) + `"}`
		records = append(records, kafkago.Message{Key: []byte(key), Value: []byte(value)})
	}
	servers.Write(t, conn, topic, records...)
	var scanned int64
	scanner := read.Scanner{Reader: open(t, conn), Progress: func(done, _ int64) { scanned = done }}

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
