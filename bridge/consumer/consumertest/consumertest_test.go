package consumertest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/consumer/consumertest"
	"github.com/hookbus/hookbus/schema"
)

func accept(context.Context, consumer.Event) error { return nil }

func marks(events []consumer.Event) (lines []string) {
	for _, e := range events {
		lines = append(lines, e.Type+map[bool]string{true: " stale"}[e.Stale]+map[bool]string{true: " unknown"}[e.UnknownOrder]+map[bool]string{true: " again"}[e.Redelivered])
	}
	return lines
}

func TestAnEventIsWhatTheBridgeWouldPublish(t *testing.T) {
	at := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for _, v1 := range []bool{false, true} {
		e := consumertest.Event(t, consumertest.Webhook{Type: "yuno.payment.purchase", Subject: "p1", Status: "DECLINED", Amount: "24.9", Currency: "USD", Time: at, V1: v1})
		require.Equal(t, []any{"p1", "payment", "DECLINED", schema.Amount("24.90"), "USD", at}, []any{e.Subject, e.Family, e.Status, e.Amount, e.Currency, e.Time})
		require.Contains(t, string(e.Data), `"DECLINED"`)
	}
}

func TestOldStatesAreNotPassedOffAsCurrent(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		first, second consumertest.Webhook
		want          string
	}{
		"a tie in time goes by stage": {
			consumertest.Webhook{Type: "yuno.payment.chargeback", Status: "CHARGEBACK", Time: now, V1: true},
			consumertest.Webhook{Type: "yuno.payment.purchase", Time: now, V1: true}, "yuno.payment.purchase stale",
		},
		"a time in the future makes nothing stale": {
			consumertest.Webhook{Type: "yuno.payment.purchase", Status: "PENDING", Time: now.AddDate(70, 0, 0)},
			consumertest.Webhook{Type: "yuno.payment.purchase", Time: now}, "yuno.payment.purchase unknown",
		},
		"events without a time go by stage": {
			consumertest.Webhook{Type: "paylead.consumer_reward_cancelled"},
			consumertest.Webhook{Type: "paylead.consumer_reward_validation"}, "paylead.consumer_reward_validation stale",
		},
		"another family does not count": {
			consumertest.Webhook{Type: "paylead.consumer_reward_cancelled"},
			consumertest.Webhook{Type: "paylead.reward_created"}, "paylead.reward_created",
		},
	} {
		t.Run(name, func(t *testing.T) {
			handled := consumertest.NewGroup(t, accept).Deliver(consumertest.Event(t, c.first), consumertest.Event(t, c.second))
			require.Equal(t, c.want, marks(handled)[1])
		})
	}
}

func TestAGroupReordersSkipsReplaysAndRedelivers(t *testing.T) {
	life, g := consumertest.Lifecycle(t, "yuno.payment", "p1"), consumertest.NewGroup(t, accept)
	authorize, capture, refund := life[0], life[1], life[2]
	require.Equal(t, []string{"yuno.payment.capture", "yuno.payment.refund"}, marks(g.DeliverTogether(refund, capture)))
	require.Equal(t, []string{"yuno.payment.authorize stale"}, marks(g.Deliver(refund, authorize)))
	require.Equal(t, []string{"yuno.payment.authorize again", "yuno.payment.capture again", "yuno.payment.refund again"}, marks(g.Replay()))
	require.Equal(t, []string{"yuno.payment.capture stale again", "yuno.payment.refund again"}, marks(g.Redeliver(capture, refund)))
}

// stopper turns a failure of the test into a panic.
type stopper struct{}

func (stopper) Helper()                           {}
func (stopper) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func TestAHandlerIsRetriedAndThenFailsTheTest(t *testing.T) {
	event, calls := consumertest.Event(t, consumertest.Webhook{Type: "yuno.payment.purchase", Subject: "p1"}), 0
	require.PanicsWithValue(t, "consumertest: the handler failed 8 times on yuno.payment.purchase of p1: no", func() {
		consumertest.NewGroup(stopper{}, func(context.Context, consumer.Event) error { calls++; return errors.New("no") }).Deliver(event)
	})
	require.Equal(t, 8, calls)
	require.PanicsWithValue(t, "consumertest: there is no event \"yuno.payment.bought\"; `hookbus send --list` has them all", func() {
		consumertest.Event(stopper{}, consumertest.Webhook{Type: "yuno.payment.bought"})
	})
}
