package consumer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/bridge/consumer/consumertest"
	"github.com/hookbus/hookbus/bridge/test/property"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// store knows one payment's status, or that it had to ask.
type store struct {
	status    string
	refreshed bool
}

func (s *store) SetStatus(_ context.Context, _, status string) error {
	*s = store{status: status}
	return nil
}

func (s *store) Refresh(context.Context, string) error {
	*s = store{refreshed: true}
	return nil
}

// drawLifecycle returns a resource's events as they truly happened. Times and
// stages may tie or be missing, a time may be absurd, and a stage may fall when
// the time moves on, as when a dispute is won.
func drawLifecycle(t *rapid.T) (life []schema.Event) {
	at, stage := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), int32(1)
	timed := rapid.SampledFrom([]string{"always", "never", "mostly"}).Draw(t, "timed")
	for i := range rapid.IntRange(1, 6).Draw(t, "events") {
		stage += rapid.Int32Range(0, 1).Draw(t, "stages on")
		if rapid.Bool().Draw(t, "time moves") {
			if at = at.Add(time.Second); timed == "always" {
				stage = rapid.Int32Range(1, stage).Draw(t, "stage")
			}
		}
		e := schema.Event{
			ID: fmt.Sprint(i), Subject: "p", Family: "payment", Time: at, RecordedTime: at, TimeSource: schema.TimeFromPayload,
			Stage: stage, Status: rapid.SampledFrom([]string{"A", "B", "C", "D"}).Draw(t, "status"),
		}
		switch flaw := rapid.IntRange(0, 5).Draw(t, "flaw"); {
		case timed == "never", timed == "mostly" && flaw == 1:
			e.TimeSource = schema.TimeFromReceipt
		case timed == "mostly" && flaw == 2:
			e.Time = at.AddDate(70, 0, 0)
		}
		if rapid.IntRange(0, 5).Draw(t, "staged") == 5 {
			e.Stage = 0
		}
		life = append(life, e)
	}
	return life
}

// deliverBadly has every event arrive, in any order and rhythm, among copies,
// replays and redeliveries. check is called once all have, and after each later step.
func deliverBadly(t *rapid.T, g *consumertest.Group, life []schema.Event, check func()) {
	copies := rapid.SliceOfN(rapid.SampledFrom(life), 0, 4).Draw(t, "copies")
	arrivals := rapid.Permutation(slices.Concat(life, copies)).Draw(t, "arrival")
	recoverAnyhow := func(arrived []schema.Event) {
		switch rapid.IntRange(0, 3).Draw(t, "recovery") {
		case 1:
			g.Replay()
		case 2:
			g.Redeliver(rapid.SliceOfN(rapid.SampledFrom(arrived), 1, 3).Draw(t, "redelivered")...)
		case 3:
			g.Deliver(rapid.SampledFrom(arrived).Draw(t, "copy"))
		}
	}
	for next := 0; next < len(arrivals); {
		end := min(len(arrivals), next+rapid.IntRange(1, 3).Draw(t, "together"))
		g.DeliverTogether(arrivals[next:end]...)
		recoverAnyhow(arrivals[:end])
		next = end
	}
	for range 3 {
		check()
		recoverAnyhow(arrivals)
	}
}

func TestTheDocumentedHandlerEndsInTheTrueStateOrAsks(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		for range 10 {
			life, s := drawLifecycle(t), new(store)
			last := life[len(life)-1]
			decidable := last.Position().Known() && !slices.ContainsFunc(life[:len(life)-1], func(e schema.Event) bool { return !e.Before(&last) })
			deliverBadly(t, consumertest.NewGroup(t, trackStatus(s)), life, func() {
				if decidable || !s.refreshed {
					require.Equal(t, store{status: last.Status}, *s)
				}
			})
		}
	})
}

func TestARealPaymentEndsInItsTrueStateInAnyOrder(t *testing.T) {
	for _, name := range []string{"yuno.payment", "yuno.subscription"} {
		life := consumertest.Lifecycle(t, name, "p")
		property.Check(t, func(t *rapid.T) {
			s := new(store)
			deliverBadly(t, consumertest.NewGroup(t, trackStatus(s)), life, func() { require.Equal(t, store{status: life[len(life)-1].Status}, *s) })
		})
	}
}

func TestALateEventDoesNotUndoARefund(t *testing.T) {
	paid := consumertest.Event(t, consumertest.Webhook{Type: "yuno.payment.purchase", Time: time.Now().Add(-time.Hour)})
	refunded := consumertest.Event(t, consumertest.Webhook{Type: "yuno.payment.refund"})

	payments := new(store)
	consumertest.NewGroup(t, trackStatus(payments)).Deliver(refunded, paid, refunded)
	require.Equal(t, "REFUNDED", payments.status)
}

func TestTheDocsShowTheCodeThatIsTested(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(servers.Root(), "docs", "consuming.md"))
	require.NoError(t, err)
	for file, name := range map[string]string{"example_test.go": "trackStatus", "order_test.go": "TestALateEventDoesNotUndoARefund"} {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		function := regexp.MustCompile(`(?ms)^func ` + name + `\(.*?^}`).FindString(string(source))
		require.Contains(t, string(page), "```go\n"+function+"\n```")
	}
}
