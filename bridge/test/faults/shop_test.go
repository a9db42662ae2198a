package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// shopRetries is for how long the shop's webhooks are sent again.
const shopRetries = time.Second

// shop is a second Yuno account, whose endpoint has an API. Many of its webhooks never arrive, so only its books are audited.
type shop struct {
	*servers.Yuno
	route  func() (*harness.Replica, func() bool)
	random *rand.Rand
	// books has what sync must make of each payment. open has the steps that some have yet to take.
	books map[string]string
	open  []life

	webhooks, unsent int
	abandoned        atomic.Int64
}

// life is a payment's next step: it is pending, is paid, and then has some refunds of 30.00.
type life struct {
	id         string
	next, last int
}

func newShop(t *testing.T, seed uint64, route func() (*harness.Replica, func() bool)) *shop {
	return &shop{Yuno: servers.StartYuno(t), route: route, random: rand.New(rand.NewPCG(seed, 3)), books: map[string]string{}}
}

// step moves a payment on, and returns its webhook.
func (s *shop) step() string {
	for len(s.open) < 10 {
		s.open = append(s.open, life{id: fmt.Sprint("shop-", s.webhooks, "-", len(s.open)), last: 1 + s.random.IntN(3)})
	}
	i := s.random.IntN(len(s.open))
	l := s.open[i]
	if s.open[i].next++; l.next == l.last {
		s.open = slices.Delete(s.open, i, i+1)
	}
	transaction, state := servers.YunoTransaction{ID: l.id + "-sale", Type: "PURCHASE", Status: "SUCCEEDED", Amount: 100}, "paid 100.00 0.00"
	if l.next == 0 {
		transaction.Status, state = "PENDING", "pending 0.00 0.00"
	} else if refunds := l.next - 1; refunds > 0 {
		transaction.ID, transaction.Type, transaction.Amount = fmt.Sprint(l.id, "-refund", refunds), "REFUND", 30
		state = fmt.Sprintf("partially_refunded 100.00 %d.00", 30*refunds)
	}
	s.books[l.id] = state + " false"
	return s.Transact(l.id, transaction)
}

// flow takes ten steps a second until ctx ends. It never sends a twentieth of their webhooks.
func (s *shop) flow(ctx context.Context) {
	var sending sync.WaitGroup
	defer sending.Wait()
	for pause.For(ctx, 100*time.Millisecond) {
		body := s.step()
		if s.webhooks++; s.webhooks%20 == 0 {
			s.unsent++
		} else {
			sending.Go(func() { s.deliver(body) })
		}
	}
}

func (s *shop) deliver(body string) {
	for began := time.Now(); time.Since(began) < shopRetries; time.Sleep(shopRetries / 3) {
		if replica, _ := s.route(); replica != nil && replica.Post("shop", body).Status == http.StatusOK {
			return
		}
	}
	s.abandoned.Add(1)
}

var shopFaults = []fault{
	{"bridge down for longer than the retries", onBridge, func(w *world, _ *round, _ int) func() {
		kill(w.replicas[0].Process, w.replicas[1].Process)
		time.Sleep(3 * shopRetries)
		w.restart(w.replicas[0].Process, w.replicas[1].Process)
		return nil
	}, 0},
	// Rejected requests are kept only while Redis works, so this is mixed with none of its faults.
	{"wrong secret deployed and corrected", onBridge | onRedis, func(w *world, _ *round, _ int) func() {
		for _, secret := range []string{"the secret of another deployment", harness.Secret} {
			w.deployment.Configure(w.settings(secret))
			for _, r := range w.replicas {
				r.Process.Signal(syscall.SIGHUP)
			}
			time.Sleep(3 * shopRetries)
		}
		return nil
	}, 0},
}
