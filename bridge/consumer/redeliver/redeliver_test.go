package redeliver_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hookbus/hookbus/bridge/consumer/redeliver"
	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestMain(m *testing.M) { servers.Main(m) }

// log is a topic of one partition, which the group of the same name has read.
type log struct {
	t    *testing.T
	name string
	conn kafka.Connection
	*read.Reader
}

func newLog(t *testing.T, records ...kafkago.Message) *log {
	t.Parallel()
	l := &log{t: t, name: servers.Unique(), conn: servers.Get(t).Connection()}
	servers.CreateTopic(t, l.conn, l.name, 1)
	servers.Write(t, l.conn, l.name, records...)
	var err error
	l.Reader, err = read.Open(l.conn, "test")
	require.NoError(t, err)
	t.Cleanup(l.Close)
	commit := kadm.Offsets{l.name: {0: {Topic: l.name, At: int64(len(records)), LeaderEpoch: -1}}}
	require.NoError(t, kafka.Retry(t.Context(), func() error { return l.Admin.CommitAllOffsets(t.Context(), l.name, commit) }))
	return l
}

func record(id, scope, subject string, second int64) kafkago.Message {
	e := schema.Event{
		ID: id, Source: "/shop/a", Type: "shop.order." + id, Scope: scope, Subject: subject, Status: "paid", Amount: "2490",
		Time: time.Unix(second, 0), TimeSource: schema.TimeFromPayload, Stateless: id == "fee", Data: []byte(`{"n": 1.10}`),
	}
	return kafkago.Message{Key: []byte(e.Key()), Value: e.AppendJSON(nil)}
}

func (l *log) plan(selection redeliver.Selection) (plan *redeliver.Plan, copies []string) {
	selection.Group, selection.Topics, selection.From, selection.Until = l.name, []string{l.name}, kafka.Earliest, kafka.Latest
	plan, err := redeliver.NewPlan(l.t.Context(), history.Scanner{Reader: l.Reader}, selection)
	require.NoError(l.t, err)
	for _, c := range plan.Copies {
		copies = append(copies, c.ID+map[bool]string{true: "+stale"}[c.Stale]+map[bool]string{true: "+unknown"}[c.UnknownOrder])
	}
	return plan, copies
}

func TestEachChosenEventIsMarkedByAllOfItsResourcesHistory(t *testing.T) {
	l := newLog(t, record("old", "a", "1", 1), record("new", "a", "1", 5), record("old", "a", "1", 1), record("fee", "a", "1", 9),
		record("other", "b", "1", 2), record("tie", "a", "2", 1), record("tied", "a", "2", 1), kafkago.Message{Value: []byte("junk")})
	plan, copies := l.plan(redeliver.Selection{})
	require.Equal(t, []string{"old+stale", "new", "fee", "other", "tie+unknown", "tied+unknown"}, copies)
	require.Equal(t, 1, plan.Unreadable)
	for want, selection := range map[string]redeliver.Selection{
		"[old+stale]":                {IDs: []string{"OLD"}},
		"[tie+unknown tied+unknown]": {Subjects: []string{"2"}},
		"[old+stale other]":          {Subjects: []string{"1"}, Types: []string{"order.o*"}},
	} {
		_, copies := l.plan(selection)
		require.Equal(t, want, fmt.Sprint(copies))
	}
}

func TestACopyKeepsItsBytesAndIsNotSentTwice(t *testing.T) {
	l := newLog(t, record("old", "a", "1", 1), record("new", "a", "1", 5))
	plan, _ := l.plan(redeliver.Selection{IDs: []string{"old"}})
	require.NoError(t, plan.Execute(t.Context(), l.conn))
	records := servers.Records(t, l.conn, l.name)
	require.Len(t, records, 3)
	require.Equal(t, [][]byte{records[0].Key, records[0].Value}, [][]byte{records[2].Key, records[2].Value})
	for _, header := range (headers.Redelivery{Group: l.name, Stale: true, Committed: true}).AddTo(nil) {
		require.Contains(t, records[2].Headers, kafkago.Header{Key: header.Key, Value: header.Value})
	}

	plan, copies := l.plan(redeliver.Selection{})
	require.Equal(t, []any{[]string{"new"}, 1}, []any{copies, plan.Waiting})
}

func TestOnlyTheGroupsOwnDeadLettersComeBack(t *testing.T) {
	l := newLog(t, record("old", "a", "1", 1), record("new", "a", "1", 5))
	dead := servers.Unique()
	servers.CreateTopic(t, l.conn, dead, 1)
	for id, letter := range map[string]headers.DeadLetter{
		"old": {Group: l.name, Topic: l.name}, "new": {Group: "another", Topic: l.name}, "gone": {Group: l.name, Topic: "deleted"},
	} {
		message := record(id, "a", "1", 1)
		for _, header := range letter.AddTo(nil) {
			message.Headers = append(message.Headers, kafkago.Header{Key: header.Key, Value: header.Value})
		}
		servers.Write(t, l.conn, dead, message)
	}
	plan, copies := l.plan(redeliver.Selection{DeadLetters: dead})
	require.Equal(t, []any{[]string{"old+stale"}, 1}, []any{copies, plan.Misplaced})
}

func TestReparsedEventsAreJudgedAndKeyedAsTheyNowRead(t *testing.T) {
	l := newLog(t, record("old", "a", "wrong-1", 1), record("new", "a", "wrong-2", 5), record("unknown", "a", "3", 1))
	plan, copies := l.plan(redeliver.Selection{Subjects: []string{"1"}, Reparse: func(old *schema.Event) (schema.Event, error) {
		e := *old
		if e.Subject, e.Amount = "1", "24.90"; e.ID == "unknown" {
			return e, errors.New("not understood")
		}
		return e, nil
	}})
	require.Equal(t, []any{[]string{"old+stale", "new"}, "not understood"}, []any{copies, plan.Problem})
	require.NoError(t, plan.Execute(t.Context(), l.conn))
	last := servers.Records(t, l.conn, l.name)[4]
	e, err := schema.Decode(last.Value)
	require.NoError(t, err)
	require.Equal(t, []string{"1", "new", "24.90", `{"n": 1.10}`}, []string{string(last.Key), e.ID, string(e.Amount), string(e.Data)})
}

func TestCopiesGoInOrderInBatchesThatTheTopicTakes(t *testing.T) {
	var records []kafkago.Message
	for i := range 60 {
		records = append(records, record(fmt.Sprint("e", i), "a", "1", int64(i+1)))
	}
	l := newLog(t, records...)
	_, err := l.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("2000")}}, l.name)
	require.NoError(t, err)
	plan, want := l.plan(redeliver.Selection{})
	require.NoError(t, plan.Execute(t.Context(), l.conn))
	var got []string
	for _, r := range servers.Records(t, l.conn, l.name)[60:] {
		e, _ := schema.Decode(r.Value)
		got = append(got, e.ID)
	}
	require.Len(t, want, 60)
	require.Equal(t, strings.ReplaceAll(fmt.Sprint(want), "+stale", ""), fmt.Sprint(got))
}
