package faults

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
)

// round is a stretch of traffic with its faults. It ends when all its events are delivered.
type round struct {
	faults []string
	// thaw is closed when the service has recovered. The providers then bring
	// their retries forward, so that one round's do not run into another's.
	thaw chan struct{}

	// losesRedis is set where a fault takes Redis's data away.
	losesRedis bool

	events                        []*event
	deliveries, refused, buffered int
	slowest, recovery, catchUp    time.Duration
	// exemptUntil excuses the expendable topic's events from before its deletion.
	exemptUntil time.Time
}

// providers sends events, repeats and reorders them, retries as Yuno and Paylead
// do or not at all, and keeps a record of every answer.
type providers struct {
	// route picks a replica, or nil, and says whether it is being frozen.
	route func() (replica *harness.Replica, frozen func() bool)

	early  chan struct{}
	probes atomic.Int64

	// These are for emit, which one goroutine calls.
	random   *rand.Rand
	lastItem *delivery

	mu            sync.Mutex
	count, events int
	happened      time.Time                    // of the newest event
	bodies        map[[sha256.Size]byte]*event // every body that was sent
	templates     map[*kind][]byte
	books         map[string]account // Yuno's payments, by id
	pending       sync.WaitGroup
}

func newProviders(seed uint64, route func() (*harness.Replica, func() bool)) *providers {
	return &providers{
		route: route, early: make(chan struct{}, maxEarly), random: rand.New(rand.NewPCG(seed, 1)),
		bodies: map[[sha256.Size]byte]*event{}, templates: map[*kind][]byte{}, books: map[string]account{},
	}
}

// emit starts one delivery on its way. A fifth are held back, and a tenth sent
// twice. A batch repeats the last item of the one before it.
func (p *providers) emit(r *round) {
	k, draw := &kinds[0], p.random.IntN(100)
	for i := 0; draw >= 0; i++ {
		k, draw = &kinds[i], draw-kinds[i].share
	}
	d := p.create(r, k, "")
	if k.habit == batched {
		items := []delivery{d}
		for range p.random.IntN(8) {
			items = append(items, p.create(r, k, ""))
		}
		last := items[len(items)-1]
		if p.lastItem != nil && p.lastItem.events[0].round == r {
			items = append(items, *p.lastItem)
		}
		d, p.lastItem = batch(items), &last
	}
	for copies := 1 + p.random.IntN(10)/9; copies > 0; copies-- {
		delay := time.Duration(p.random.IntN(5)/4*p.random.IntN(200)) * time.Millisecond
		p.pending.Go(func() {
			time.Sleep(delay)
			p.deliver(r, d)
		})
	}
}

// flow emits events at a rate until ctx ends.
func (p *providers) flow(ctx context.Context, r *round, perSecond int) {
	for began, sent := time.Now(), 0; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		for ; sent < int(time.Since(began).Seconds()*float64(perSecond)); sent++ {
			p.emit(r)
		}
	}
}

// retriesLast is what each provider's whole schedule is compressed to.
const retriesLast = 2 * time.Minute

// maxEarly is how many retries that were brought forward may be under way. All at once,
// thousands of them would starve the brokers, and so be an outage of their own.
const maxEarly = 64

// schedules has the delays between each provider's attempts.
var schedules = map[*provider.Provider][]time.Duration{
	yuno.Provider:    {5 * time.Minute, 50 * time.Minute, 6 * time.Hour, 24 * time.Hour, 48 * time.Hour, 96 * time.Hour},
	paylead.Provider: {2 * time.Minute, 4 * time.Minute, 8 * time.Minute, 16 * time.Minute, 32 * time.Minute},
}

func (p *providers) deliver(r *round, d delivery) {
	retries := schedules[d.provider]
	for attempt, first, began, done := 0, d.body, time.Now(), func() {}; ; attempt++ {
		replica, frozen := p.route()
		d.body = sender.Retry(d.provider, first, attempt)
		status := p.attempt(r, d, replica, frozen).Status
		if done(); status == http.StatusOK || d.habit == neverRetried {
			return
		}
		if time.Since(began) > retriesLast { // Not their count: an early retry does not use up the schedule.
			p.mu.Lock()
			defer p.mu.Unlock()
			d.events[0].gaveUp = true
			return
		}
		done = p.awaitRetry(r, time.Duration(float64(retries[min(attempt, len(retries)-1)])/float64(d.provider.Retries)*float64(retriesLast)))
	}
}

// awaitRetry waits out a delay, or less once the round has thawed. done must follow the retry.
func (p *providers) awaitRetry(r *round, delay time.Duration) (done func()) {
	select {
	case <-time.After(delay):
		return func() {}
	case <-r.thaw:
	}
	time.Sleep(min(delay, 250*time.Millisecond))
	p.early <- struct{}{}
	return func() { <-p.early }
}

func (p *providers) attempt(r *round, d delivery, replica *harness.Replica, frozen func() bool) (answer sender.Answer) {
	digest := sha256.Sum256(d.body)
	p.mu.Lock()
	p.bodies[digest] = d.events[0] // A retry's body may differ from the first.
	p.mu.Unlock()

	began := time.Now()
	if replica != nil {
		answer = replica.Post(d.endpoint(), string(d.body))
	}
	took := time.Since(began)

	p.mu.Lock()
	defer p.mu.Unlock()
	accepted := answer.Status == http.StatusOK
	for _, e := range d.events {
		if e.accepted, e.buffered = e.accepted || accepted, e.buffered || answer.Buffered || answer.Status == http.StatusUnauthorized; accepted && answer.ID != "" {
			e.answered = append(e.answered, answer.ID)
		}
	}
	if r.deliveries++; !accepted {
		r.refused++
	}
	if answer.Buffered {
		r.buffered++
	}
	if !frozen() {
		r.slowest = max(r.slowest, took)
	}
	return answer
}

func never() bool { return false }

// serves reports whether a replica publishes to a key of each partition, and
// knows a retry when it sees one. Its events are judged like any other.
func (p *providers) serves(r *round, replica *harness.Replica) bool {
	var probes sync.WaitGroup
	var failed atomic.Bool
	for _, k := range []*kind{&kinds[0], &kinds[2], &kinds[3]} {
		for _, key := range probeKeys(p.probes.Add(1)) {
			probes.Go(func() {
				d := p.create(r, k, key)
				if p.attempt(r, d, replica, never).Status != http.StatusOK {
					failed.Store(true)
					p.pending.Go(func() { p.deliver(r, d) })
				} else if p.attempt(r, d, replica, never).Outcome != bridge.Duplicate {
					failed.Store(true)
				}
			})
		}
	}
	if probes.Wait(); failed.Load() {
		time.Sleep(250 * time.Millisecond) // Refusals can come at once, and each probe is more to buffer.
	}
	return !failed.Load()
}

// probeKeys returns a key for each partition, of two and of three. Each series has its own, so that no payment grows without end.
func probeKeys(series int64) []string {
	keys := make([]string, 6)
	for i := 0; slices.Contains(keys, ""); i++ {
		key := fmt.Sprint("probe", series, "-", i)
		keys[kafka.Partition([]byte(key), len(keys))] = key
	}
	return keys
}
