package faults

import (
	"bytes"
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
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
)

const topicsYAML = harness.FewTopics + "  - {name: expendable, families: [yuno.report], partitions: 1}\n"

// kind is a sort of event that the providers send.
type kind struct {
	provider *bridge.Provider
	name     string
	topic    string
	share    int
	// fresh is set where each delivery gets an id of its own.
	fresh bool
}

var kinds = []kind{
	{yuno.Provider, "payment.purchase", "payment", 10, false},
	{yuno.Provider, "payment.refund", "payment", 5, false},
	{yuno.Provider, "subscription.pause", "rest", 35, false},
	{yuno.Provider, "report.update", "expendable", 10, false},
	{yuno.Provider, "", "quarantine", 1, true},
	{paylead.Provider, "reward_created", "rest", 35, false},
	{paylead.Provider, "offer_ending_soon_date", "rest", 3, true},
	{paylead.Provider, "new_offer_available", "rest", 1, true},
}

// event is one thing that happened at a provider, and what became of it. All
// new offers, having one body, are one event here, which must land for each 200.
type event struct {
	*kind
	round *round
	sent  time.Time

	accepted []string // the id in each 200
	landed   []string // the id of each record
	gaveUp   bool
}

// round is a stretch of traffic with its faults. It ends when all its events are delivered.
type round struct {
	faults []string
	// thaw is closed when the service has recovered. The providers' clocks then
	// leap to their next retries, so that one round's do not run into another's.
	thaw chan struct{}

	deliveries, refused int
	slowest, recovery   time.Duration
	// exemptUntil excuses the expendable topic's events from before its deletion.
	exemptUntil time.Time
}

// providers sends events, repeats and reorders them, retries as Yuno and Paylead
// do, and keeps a record of every answer.
type providers struct {
	// route picks a replica, or nil, and says whether it is being frozen.
	route func() (replica *harness.Replica, frozen func() bool)

	random *rand.Rand // for emit, which one goroutine calls

	mu      sync.Mutex
	count   int
	events  []*event
	bodies  map[[sha256.Size]byte]*event // every body that was sent
	samples map[string][]byte
	pending sync.WaitGroup
}

func newProviders(seed uint64, route func() (*harness.Replica, func() bool)) *providers {
	return &providers{route: route, random: rand.New(rand.NewPCG(seed, 1)), bodies: map[[sha256.Size]byte]*event{}, samples: map[string][]byte{}}
}

var epoch = time.Now().UTC().Truncate(time.Second)

func stamp(t time.Time) []byte { return []byte(t.Format("2006-01-02T15:04:05.000000Z")) }

// create makes up an event. Several of Yuno's share a resource, and all an idempotency key.
func (p *providers) create(r *round, k *kind, resource string) (*event, []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.samples[k.name] == nil {
		p.samples[k.name] = []byte(`not JSON: RESOURCE ` + string(stamp(epoch)))
		if k.name != "" {
			p.samples[k.name] = k.provider.Sample(bridge.Sample{Name: k.name, Resource: "RESOURCE", Time: epoch})
		}
	}
	if p.count++; resource == "" {
		resource = fmt.Sprint("r", p.count)
		if k.provider == yuno.Provider {
			resource = fmt.Sprint("r", p.count/16)
		}
	}
	body := bytes.ReplaceAll(p.samples[k.name], []byte("RESOURCE"), []byte(resource))
	body = bytes.ReplaceAll(body, stamp(epoch), stamp(epoch.Add(time.Duration(p.count)*time.Microsecond)))
	e := p.bodies[sha256.Sum256(body)]
	if e == nil {
		e = &event{kind: k, round: r, sent: time.Now()}
		p.events, p.bodies[sha256.Sum256(body)] = append(p.events, e), e
	}
	return e, body
}

// emit starts one event on its way. A fifth are held back, and a tenth sent twice.
func (p *providers) emit(r *round) {
	k, draw := &kinds[0], p.random.IntN(100)
	for i := 0; draw >= 0; i++ {
		k, draw = &kinds[i], draw-kinds[i].share
	}
	e, body := p.create(r, k, "")
	for copies := 1 + p.random.IntN(10)/9; copies > 0; copies-- {
		delay := time.Duration(p.random.IntN(5)/4*p.random.IntN(200)) * time.Millisecond
		p.pending.Go(func() {
			time.Sleep(delay)
			p.deliver(r, e, body)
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

func (p *providers) deliver(r *round, e *event, body []byte) {
	var schedule time.Duration
	for _, delay := range e.provider.Retries {
		schedule += delay
	}
	for attempt := 0; ; attempt++ {
		replica, frozen := p.route()
		if p.attempt(r, e, sender.Retry(e.provider, body, attempt), replica, frozen).Status == http.StatusOK {
			return
		}
		if attempt == len(e.provider.Retries) {
			p.mu.Lock()
			defer p.mu.Unlock()
			e.gaveUp = true
			return
		}
		delay := time.Duration(float64(e.provider.Retries[attempt]) / float64(schedule) * float64(retriesLast))
		select {
		case <-time.After(delay):
		case <-r.thaw:
			time.Sleep(min(delay, rand.N(time.Second)))
		}
	}
}

func (p *providers) attempt(r *round, e *event, body []byte, replica *harness.Replica, frozen func() bool) (answer sender.Answer) {
	digest := sha256.Sum256(body)
	p.mu.Lock()
	p.bodies[digest] = e
	p.mu.Unlock()

	began := time.Now()
	if replica != nil {
		answer = replica.Post(e.provider.Name, string(body))
	}
	took := time.Since(began)

	p.mu.Lock()
	defer p.mu.Unlock()
	if r.deliveries++; answer.Status == http.StatusOK {
		e.accepted = append(e.accepted, answer.ID)
	} else {
		r.refused++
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
		for _, key := range probeKeys {
			probes.Go(func() {
				e, body := p.create(r, k, key)
				if p.attempt(r, e, body, replica, never).Status != http.StatusOK {
					failed.Store(true)
					p.pending.Go(func() { p.deliver(r, e, body) })
				} else if p.attempt(r, e, body, replica, never).Outcome != bridge.Duplicate {
					failed.Store(true)
				}
			})
		}
	}
	probes.Wait()
	return !failed.Load()
}

// probeKeys has a key for each partition, of two and of three.
var probeKeys = func() []string {
	keys := make([]string, 6)
	for i := 0; slices.Contains(keys, ""); i++ {
		key := fmt.Sprint("probe", i)
		keys[kafka.Partition([]byte(key), len(keys))] = key
	}
	return keys
}()
