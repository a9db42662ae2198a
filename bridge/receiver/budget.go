package receiver

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/buffers"
)

const (
	// firstRoom is all that a body gets before it has sent anything, so that a
	// header alone cannot reserve much. It holds the usual webhook.
	firstRoom = 16 << 10
	// slowAfter is how long a body may take before a newcomer of its size can displace it.
	slowAfter = 250 * time.Millisecond
)

// budget bounds the memory of all bodies. A signature cannot be checked until
// its body has arrived, so unauthenticated clients could fill the budget with
// bodies that never end. Hence a body that finds no room displaces one that is still
// arriving, if that one is slow or much larger.
type budget struct {
	mu       sync.Mutex
	free     int
	arriving []*body
}

func newBudget(size int) *budget { return &budget{free: size} }

// body is one request's share of the budget.
type body struct {
	budget *budget
	writer http.ResponseWriter
	buffer *buffers.Buffer
	began  time.Time

	// The budget's lock guards these.
	held      int
	place     int // in arriving, or -1
	displaced bool
}

func (b *budget) newBody(w http.ResponseWriter) *body {
	return &body{budget: b, writer: w, began: time.Now(), place: -1}
}

// read takes in the whole body, asking for room only as its bytes arrive.
func (b *body) read(request *http.Request, limit int) error {
	size, source := int(request.ContentLength), request.Body
	if size < 0 { // Chunked.
		size, source = limit, http.MaxBytesReader(b.writer, source, int64(limit))
	}
	if !b.grow(min(size, firstRoom)) {
		return bridge.ErrOverloaded
	}
	for {
		data := b.buffer.B
		free := data[len(data):cap(data)]
		switch {
		case len(free) > 0:
		case len(data) >= size: // Only the end, or the error for too much, can follow.
			free = make([]byte, 1)
		case b.grow(min(size, 4*len(data))):
			continue
		default:
			return bridge.ErrOverloaded
		}
		n, err := source.Read(free)
		b.buffer.B = data[:len(data)+n]
		if err == nil {
			continue
		}
		if displaced := b.arrived(); displaced {
			return bridge.ErrOverloaded
		}
		if !errors.Is(err, io.EOF) {
			return fmt.Errorf("reading the body: %w", err)
		}
		return nil
	}
}

func (b *body) grow(room int) bool {
	if !b.budget.reserve(b, buffers.Size(room)) {
		return false
	}
	larger := buffers.Get(room)
	if b.buffer != nil {
		larger.B = append(larger.B, b.buffer.B...)
		b.buffer.Release()
	}
	b.buffer = larger
	return true
}

// reserve raises a body's share to size.
func (b *budget) reserve(newcomer *body, size int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if newcomer.displaced {
		return false
	}
	for b.free < size-newcomer.held {
		worst := b.worst(newcomer, size)
		if worst == nil {
			return false
		}
		// Ending its read frees its memory at once.
		_ = http.NewResponseController(worst.writer).SetReadDeadline(time.Now())
		worst.displaced = true
		b.takeBack(worst)
	}
	b.free, newcomer.held = b.free-(size-newcomer.held), size
	if newcomer.place < 0 {
		newcomer.place, b.arriving = len(b.arriving), append(b.arriving, newcomer)
	}
	return true
}

// worst returns the body that has cost the most byte-seconds, of those that may be displaced.
func (b *budget) worst(newcomer *body, size int) (worst *body) {
	now, highest := time.Now(), -1.0
	for _, other := range b.arriving {
		age := now.Sub(other.began)
		if cost := age.Seconds() * float64(other.held); other != newcomer && cost > highest && (age > slowAfter || other.held >= 8*size) {
			worst, highest = other, cost
		}
	}
	return worst
}

func (b *budget) takeBack(from *body) {
	b.free, from.held = b.free+from.held, 0
	b.unlist(from)
}

func (b *budget) unlist(gone *body) {
	if gone.place < 0 {
		return
	}
	n := len(b.arriving) - 1
	last := b.arriving[n]
	b.arriving[gone.place], last.place = last, gone.place
	b.arriving[n], gone.place = nil, -1
	b.arriving = b.arriving[:n]
}

// arrived puts the body beyond displacement, unless it is too late.
func (b *body) arrived() (displaced bool) {
	b.budget.mu.Lock()
	defer b.budget.mu.Unlock()
	b.budget.unlist(b)
	return b.displaced
}

func (b *body) release() {
	b.budget.mu.Lock()
	b.budget.takeBack(b)
	b.budget.mu.Unlock()
	if b.buffer != nil {
		b.buffer.Release()
	}
}
