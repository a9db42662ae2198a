package buffer

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/bridge/internal/pause"
)

const (
	// tick is how often the status is read, and entries that failed are tried again.
	tick = 250 * time.Millisecond
	// checkRightsEvery is how soon a change of Redis's ACL is noticed while nothing fails.
	checkRightsEvery = 30 * time.Second
	// leastWeight bounds the number of small events in flight.
	leastWeight = 8 << 10
)

// Observer is told what Run does. It is called concurrently.
type Observer interface {
	// Drained sees each attempt to publish an entry.
	Drained(result bridge.Result)
	// Recovered sees each attempt to publish an event that was rejected, and has proved authentic.
	Recovered(result bridge.Result)
	// Stuck sees an entry when it is first found that it cannot be opened.
	Stuck(endpoint, id string, reason error)
	// Polled sees each new status.
	Polled(status *Status)
}

// Run keeps the status current and publishes the deployment's entries, except while
// outage returns an error. When ctx ends, it finishes those that it has begun.
func (b *Buffer) Run(ctx context.Context, pipeline *bridge.Pipeline, outage func() error, observer Observer) {
	d := b.newDrain(pipeline, outage, observer)
	d.running.Go(func() { d.watch(ctx) })
	d.running.Go(func() { d.shelve(ctx) })
	d.running.Go(func() { d.reverify(ctx) })
	for ctx.Err() == nil {
		d.pass(ctx, func() []Queue { return d.Status().publishable() })
		select {
		case <-d.recovered:
		case <-time.After(tick):
		case <-ctx.Done():
		}
	}
	d.running.Wait()
}

func (b *Buffer) newDrain(pipeline *bridge.Pipeline, outage func() error, observer Observer) *drain {
	size := pipeline.MaxWaiting / 4 // The rest of the pipeline's memory stays free for live deliveries.
	return &drain{
		Buffer: b, pipeline: pipeline, outage: outage, observer: observer, unopened: setAside,
		size: size, room: semaphore.NewWeighted(size), recovered: make(chan struct{}, 1),
	}
}

// lease outlasts the wait for room, the publish, and a round trip before and after.
func (b *Buffer) lease() time.Duration { return 2*b.timeouts.Kafka + 2*b.timeouts.Redis }

type drain struct {
	*Buffer
	pipeline *bridge.Pipeline
	outage   func() error
	observer Observer
	// unopened is the verdict on an entry that cannot be opened.
	unopened verdict

	// room bounds the bytes in flight to size. Each entry has its own part, so
	// that one that waits for its partition holds up no other.
	room *semaphore.Weighted
	size int64
	// recovered signals that an entry that had failed is published, so that others may be too.
	recovered chan struct{}
	running   sync.WaitGroup
}

func (d *drain) watch(ctx context.Context) {
	var checked time.Time
	var registrar registrar
	for ok := true; ok; ok = pause.For(ctx, tick) {
		for _, left := range d.takeLeft() {
			d.running.Go(func() { d.empty(ctx, left) })
		}
		var status *Status
		var err error
		if d.Status().Error != "" || time.Since(checked) > checkRightsEvery {
			checked, err = time.Now(), d.CheckRights(ctx)
		}
		at := d.location.Load()
		if err == nil {
			err = registrar.renew(ctx, at, d.settings.Load())
		}
		if err == nil {
			status, err = d.read(ctx, at)
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			status = d.settings.Load().emptyStatus()
			last := d.Status()
			status.Error, status.Endpoints, status.Own, status.Others = err.Error(), last.Endpoints, last.Own, last.Others
			status.Rejected = last.Rejected
			if errors.Is(err, ErrRefused) {
				status.refusal = err
			}
		}
		d.status.Store(status)
		d.observer.Polled(status)
		if status.refusal != nil {
			pause.For(ctx, 4*tick) // Each refusal is a line in Redis's ACL log.
		}
	}
}

// pass takes a batch from each queue in turn, until none has fresh entries.
// Once in a tick, a batch may also have entries that failed before.
func (d *drain) pass(ctx context.Context, queues func() []Queue) {
	var retried time.Time
	for busy := true; busy && ctx.Err() == nil && d.outage() == nil; {
		again := time.Since(retried) > tick
		if busy = false; again {
			retried = time.Now()
		}
		for _, q := range queues() {
			if q.Events > 0 && d.start(q, again) {
				busy = true
			}
		}
	}
}

// start leases a batch and sets each entry on its way. It reports whether there was any.
func (d *drain) start(q Queue, again bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), d.timeouts.Kafka)
	defer cancel()
	batch, _ := q.take(ctx, again) // A failure shows in the status, and any lease runs out.
	for _, entry := range batch {
		event, err := q.open(entry.id, entry.sealed)
		if errors.Is(err, ErrKeyGone) && q.claimants.canOpen(entry.sealed) { // It is another replica's to publish.
			d.running.Go(func() { _ = q.settle(entry.id, retry, entry.reached) })
			continue
		}
		if err != nil {
			if entry.origin != originStuck {
				d.observer.Stuck(q.endpoint, entry.id.String(), err)
			}
			d.running.Go(func() { _ = q.settle(entry.id, d.unopened, entry.reached) })
			continue
		}
		weight := min(int64(max(buffers.Size(len(event.Payload.Body)), leastWeight)), d.size)
		if d.room.Acquire(ctx, weight) != nil {
			d.running.Go(func() { _ = q.settle(entry.id, retry, entry.reached) })
			continue
		}
		d.running.Go(func() {
			defer d.room.Release(weight)
			verdict, reached := d.publish(event, entry)
			_ = q.settle(entry.id, verdict, reached) // Failing that, the lease runs out and the entry is taken again.
		})
	}
	return len(batch) > 0
}

func (d *drain) publish(event bridge.Event, entry leased) (_ verdict, reached []string) {
	ctx, cancel := context.WithTimeout(context.Background(), d.timeouts.Kafka)
	defer cancel()
	event.Reached = entry.reached
	result := d.pipeline.Ingest(ctx, []bridge.Event{event})[0]
	d.observer.Drained(result)
	if result.Outcome == bridge.Unavailable {
		return retry, result.Event.Reached
	}
	if entry.origin != originFresh {
		select {
		case d.recovered <- struct{}{}:
		default:
		}
	}
	return remove, nil
}
