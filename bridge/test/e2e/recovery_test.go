package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// These tests follow the recipes of docs/recovery.md.

// team is a service on the library, with no Redis, so that each deployment of it forgets everything.
type team struct {
	d *harness.Deployment
	consumer.Config
	log  servers.Log
	stop func()

	mu   sync.Mutex
	seen []string
}

func newTeam(d *harness.Deployment, name string, topics ...string) *team {
	s := &team{d: d, stop: func() {}}
	s.Config = consumer.Config{
		Brokers: d.Kafka.Brokers, Group: d.Prefix + name, Window: -1, MaxAttempts: 2, Backoff: time.Millisecond,
		Logger: slog.New(slog.NewTextHandler(&s.log, nil)),
	}
	for _, topic := range topics {
		s.Topics = append(s.Topics, d.Prefix+topic)
	}
	d.T.Cleanup(func() { s.stop() })
	return s
}

// deploy replaces the running service with one that panics on a type of event, if any.
func (s *team) deploy(panicsOn string) {
	s.stop()
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	s.stop = sync.OnceFunc(func() { cancel(); require.NoError(s.d.T, <-result) })
	go func() {
		result <- consumer.Run(ctx, s.Config, func(_ context.Context, e consumer.Event) error {
			if e.Type == panicsOn {
				panic("a bug")
			}
			marks := map[bool]string{true: " stale"}[e.Stale] + map[bool]string{true: " unknown"}[e.UnknownOrder] +
				map[bool]string{true: " again"}[e.Redelivered] + map[bool]string{true: " redacted"}[e.Redacted] + map[bool]string{true: " dead"}[e.DeadLetter != nil]
			s.mu.Lock()
			defer s.mu.Unlock()
			s.seen = append(s.seen, e.Subject+" "+e.Status+marks)
			return nil
		})
	}()
}

// handles waits until the group has committed everything, and checks what it handled since the last call.
func (s *team) handles(want ...string) {
	s.d.T.Helper()
	require.Eventually(s.d.T, func() bool {
		var lags []struct{ Lag int64 }
		_ = json.Unmarshal([]byte(s.d.Run("lag", "--json", "--group", s.Group, "--topic", strings.Join(s.Topics, ",")).Stdout), &lags)
		return len(lags) == len(s.Topics) && !slices.ContainsFunc(lags, func(l struct{ Lag int64 }) bool { return l.Lag > 0 })
	}, harness.Patience, 300*time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	require.ElementsMatch(s.d.T, want, s.seen)
	s.seen = nil
}

func (s *team) redeliver(args ...string) string {
	return s.d.Must(append([]string{"redeliver", "--group", s.Group}, args...)...)
}

func purchaseAndRefund(r *harness.Replica, payment string) {
	for i, name := range []string{"payment.purchase", "payment.refund"} {
		body := yuno.Provider.Sample(provider.Sample{Name: name, Resource: payment, Time: time.Now().Add(time.Duration(i-2) * time.Minute)}).Body
		r.Expect(bridge.Published, "yuno", string(body))
	}
}

func TestADeadLetterComesBackWithoutUndoingWhatFollowedIt(t *testing.T) {
	d := deploy(t, "")
	d.Write("topics.yaml", harness.FewTopics+"  - {name: dead, partitions: 1}\n")
	purchaseAndRefund(d.Start(), "p")
	ledger, other := newTeam(d, "ledger", "payment"), newTeam(d, "other", "payment")
	ledger.DeadLetterTopic, other.DeadLetterTopic = d.Prefix+"dead", d.Prefix+"dead"
	ledger.deploy("yuno.payment.purchase")
	other.deploy("yuno.payment.refund")
	ledger.handles("p REFUNDED")
	other.handles("p SUCCEEDED")
	require.Regexp(t, `the handler failed.*error="panic: a bug".*stack=.*recovery_test\.go`, ledger.log.String())
	require.Regexp(t, "failed in group "+ledger.Group+" at "+d.Prefix+`payment/\d+ offset 0: panic: a bug`,
		d.Must("tail", "--topic", "dead", "--since", "earliest", "--follow=false"))

	direct := newTeam(d, "direct", "dead")
	direct.deploy("")
	direct.handles("p SUCCEEDED stale unknown dead", "p REFUNDED stale unknown dead")

	require.Regexp(t, `yuno.payment.purchase +p +SUCCEEDED +stale\n(?s:.*)A plain Kafka client sees(?s:.*)Nothing was sent`, ledger.redeliver("--dead-letters", "dead"))
	require.Len(t, servers.Records(t, d.Kafka, d.Prefix+"payment"), 2)

	ledger.redeliver("--dead-letters", "dead", "--execute") // Too soon: it fails again.
	ledger.handles()
	direct.handles()
	ledger.deploy("")
	require.Contains(t, ledger.redeliver("--dead-letters", "dead", "--execute"), "Copies sent: 1")
	ledger.handles("p SUCCEEDED stale")
	other.handles()

	other.deploy("")
	other.redeliver("--dead-letters", "dead", "--execute")
	other.handles("p REFUNDED")
}

func TestOneGroupHandlesAPaymentOrASpanOfTimeAgain(t *testing.T) {
	d := deploy(t, "")
	d.Write("topics.yaml", harness.FewTopics+redactedTopic)
	r := d.Start()
	moment := func() string {
		time.Sleep(5 * time.Millisecond) // Kafka's times are in milliseconds.
		defer time.Sleep(5 * time.Millisecond)
		return time.Now().Format(time.RFC3339Nano)
	}
	purchaseAndRefund(r, "a")
	from := moment()
	purchaseAndRefund(r, "b")
	until := moment()
	r.Expect(bridge.Published, "yuno", harness.Payment("c"))
	ledger, analytics := newTeam(d, "ledger", "payment"), newTeam(d, "analytics", "analytics")
	ledger.deploy("")
	analytics.deploy("")
	ledger.handles("a SUCCEEDED", "a REFUNDED", "b SUCCEEDED", "b REFUNDED", "c SUCCEEDED")
	analytics.handles("a SUCCEEDED redacted", "a REFUNDED redacted", "b SUCCEEDED redacted", "b REFUNDED redacted", "c SUCCEEDED redacted")

	ledger.deploy("")
	ledger.redeliver("--subject", "a", "--type", "payment.purchase", "--execute")
	ledger.handles("a SUCCEEDED stale again")
	ledger.redeliver("--from", from, "--until", until, "--execute")
	ledger.handles("b SUCCEEDED stale again", "b REFUNDED again")
	require.Len(t, servers.Records(t, d.Kafka, d.Prefix+"analytics"), 5)

	var plan struct{ Events []struct{ ID string } }
	require.NoError(t, json.Unmarshal([]byte(analytics.redeliver("--subject", "c", "--json")), &plan))
	analytics.redeliver("--id", plan.Events[0].ID, "--execute")
	analytics.handles("c SUCCEEDED again redacted")
	require.Len(t, servers.Records(t, d.Kafka, d.Prefix+"payment"), 8)

	// As after an interruption, some of the copies are there already.
	ledger.stop()
	require.Contains(t, ledger.redeliver("--subject", "a", "--execute"), "The group is not running")
	require.Regexp(t, `already waiting for the group: 2\n(?s:.*)Copies sent: 3`, ledger.redeliver("--from", "earliest", "--execute"))
	ledger.deploy("")
	ledger.handles("a SUCCEEDED stale again", "a REFUNDED again", "b SUCCEEDED stale again", "b REFUNDED again", "c SUCCEEDED again")

	for want, args := range map[string][]string{
		"choose events with":         {"--group", ledger.Group},
		"--subject is empty":         {"--group", ledger.Group, "--subject", ""},
		"is not before --until":      {"--group", ledger.Group, "--from", "1h", "--until", "2h"},
		"reads none of these topics": {"--group", ledger.Group, "--topic", "analytics", "--subject", "a"},
		"no such topic":              {"--group", ledger.Group, "--dead-letters", d.Prefix + "typo"},
	} {
		output := d.Run(append([]string{"redeliver", "--execute"}, args...)...)
		require.Equal(t, 1, output.Code, args)
		require.Contains(t, output.Stderr, want)
	}
}

func TestADeadLetterThatOutlivedItsHistoryIsNotCurrent(t *testing.T) {
	d := deploy(t, "")
	d.Write("topics.yaml", harness.FewTopics+"  - {name: dead, partitions: 1}\n")
	d.Start().Expect(bridge.Published, "yuno", harness.Payment("p"))
	ledger := newTeam(d, "ledger", "payment")
	ledger.deploy("")
	ledger.handles("p SUCCEEDED")

	expired := d.Events("payment")[0]
	expired.ID, expired.Subject = fmt.Sprintf("%032d", 1), "expired"
	record := kafkago.Message{Key: []byte(expired.Subject), Value: expired.AppendJSON(nil)}
	letter := headers.DeadLetter{Error: "no", Group: ledger.Group, Topic: d.Prefix + "other"}
	appendCopy(d, "dead", record, letter.AddTo(nil))
	letter.Topic = d.Prefix + "payment"
	appendCopy(d, "dead", record, letter.AddTo(nil))
	appendCopy(d, "dead", kafkago.Message{Value: []byte("junk")}, letter.AddTo(nil))
	require.Regexp(t, `cannot be read .*: 1\n.*that is gone: 1\n`, ledger.redeliver("--dead-letters", "dead", "--execute"))
	ledger.handles("expired SUCCEEDED unknown")
}

func TestEachTimeThatABodyCameAfterItsIdHadExpiredIsRedelivered(t *testing.T) {
	d := deploy(t, "")
	var pipeline *bridge.Pipeline
	d.Start(func(p *bridge.Pipeline) { pipeline = p })
	for _, age := range []time.Duration{40 * time.Hour, 0} {
		ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
		defer cancel()
		payload := bridge.Payload{Endpoint: d.Setup().Endpoints["paylead"], Body: []byte(reward("r")), Received: time.Now().Add(-age)}
		require.Equal(t, bridge.Published, pipeline.Ingest(ctx, bridge.Parse(payload))[0].Outcome)
	}
	team := newTeam(d, "rewards", "rest")
	team.deploy("")
	require.Eventually(t, func() bool { return strings.Contains(d.Run("lag").Stdout, "rewards") }, harness.Patience, harness.Tick)
	require.Regexp(t, `(?s)unknown order.*unknown order.*: 2\n`, team.redeliver("--subject", "r"))
}
