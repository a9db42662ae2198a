package bridge

import (
	"slices"
	"sync"
)

// Buffer keeps the events that could not be published, and gives them to Ingest
// later. It is safe for concurrent use.
type Buffer interface {
	// Store returns nil only when the event will be published without its
	// provider's help. It waits a bounded time, and keeps none of the event's bytes.
	Store(event *Event) error
}

// buffer stores the events that Kafka did not take, side by side. They stay
// Unavailable, so that a 200 keeps its meaning and the provider keeps retrying.
func (p *Pipeline) buffer(results []Result) {
	if p.Buffer == nil || !slices.ContainsFunc(results, func(r Result) bool { return r.Outcome == Unavailable }) {
		return
	}
	var all sync.WaitGroup
	for i := range results {
		if result := &results[i]; result.Outcome == Unavailable {
			all.Go(func() {
				result.BufferErr = p.Buffer.Store(result.Event)
				result.Buffered = result.BufferErr == nil
			})
		}
	}
	all.Wait()
}

// Buffered reports whether the request was refused, but every event of it is
// either in Kafka or in the buffer.
func (r *Report) Buffered() (buffered bool) {
	for i := range r.Results {
		if result := &r.Results[i]; result.Outcome == Unavailable {
			if buffered = result.Buffered; !buffered {
				return false
			}
		}
	}
	return buffered
}
