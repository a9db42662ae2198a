package bridge

import (
	"bytes"
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Each event of a batch that waits side by side with the others, and so shares their
// round trips to Redis and Kafka, costs a goroutine.
const (
	maxSideBySide    = 500
	maxSideBySideAll = 2500 // in all requests together
)

const (
	// eventMemory is about what an event takes, besides its body, until its request is
	// answered. Each redacted copy takes as much again.
	eventMemory = 1 << 10
	// fewEvents take no more than a connection's own allowance, and so never wait for memory.
	fewEvents = 8
)

// largeBody is the size above which the index of a body counts, as it can take twelve times as much.
const largeBody = 16 << 10

// limits bounds what all requests together make of their bodies.
type limits struct {
	prepare sync.Once
	// parsing has a place for each large body that is being parsed. More would only take turns on the cores.
	parsing chan struct{}
	// sideBySide and memory are for the events of batches.
	sideBySide, memory *semaphore.Weighted
	maxMemory          int64
}

func (p *Pipeline) limits() *limits {
	l := &p.shared
	l.prepare.Do(func() {
		l.parsing, l.maxMemory = make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)), p.MaxWaiting/2
		l.sideBySide, l.memory = semaphore.NewWeighted(maxSideBySideAll), semaphore.NewWeighted(l.maxMemory)
	})
	return l
}

// parsing does some work that parses a body, in its turn if that is large.
func (p *Pipeline) parsing(body []byte, work func()) {
	if len(body) > largeBody || Compressed(body) {
		p.limits().parsing <- struct{}{}
		defer func() { <-p.limits().parsing }()
	}
	work()
}

// verify is Verify, within the limits. A batch may have a signature in each item, and is then parsed.
func (p *Pipeline) verify(ctx context.Context, request Request) (payload Payload, matched Matches, err error) {
	if request.Endpoint.Provider.Batch == nil {
		return Verify(ctx, request)
	}
	p.parsing(request.Body, func() { payload, matched, err = Verify(ctx, request) })
	return payload, matched, err
}

// parse is the package's parse, within the limits. The caller gives back the memory of the events.
func (p *Pipeline) parse(payload Payload) (events []Event, reply string, memory reservation) {
	memory = p.reserve(payload)
	p.parsing(payload.Body, func() { events, reply = parse(payload) })
	memory.keep(len(events))
	return events, reply, memory
}

// reservation is memory for the events of one batch.
type reservation struct {
	from           *semaphore.Weighted
	perEvent, held int64
}

// reserve waits until there is memory for as many events as a payload could have. It has
// no deadline: those ahead have theirs, and a batch that is late must still be buffered.
func (p *Pipeline) reserve(payload Payload) reservation {
	if payload.Endpoint.Provider.Batch == nil {
		return reservation{}
	}
	most := MaxBatch
	if !Compressed(payload.Body) {
		most = min(most, bytes.Count(payload.Body, []byte("{")))
	}
	if most <= fewEvents {
		return reservation{}
	}
	r := reservation{from: p.limits().memory, perEvent: eventMemory * int64(1+payload.Endpoint.mostRedactedCopies())}
	r.held = min(int64(most)*r.perEvent, p.limits().maxMemory)
	_ = r.from.Acquire(context.Background(), r.held) // It fails only when its context ends.
	return r
}

// keep gives back all but the memory for some events.
func (r *reservation) keep(events int) {
	if spare := r.held - int64(events)*r.perEvent; spare > 0 {
		r.from.Release(spare)
		r.held -= spare
	}
}

func (e *Endpoint) mostRedactedCopies() (most int) {
	for _, routes := range e.Families {
		copies := 0
		for _, route := range routes {
			if route.Redact != nil {
				copies++
			}
		}
		most = max(most, copies)
	}
	return most
}
