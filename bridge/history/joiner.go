package history

import "time"

const (
	// A Joiner holds a delivery for at most joinWait, and holds at most joinBytes.
	joinWait  = 300 * time.Millisecond
	joinBytes = 4 << 20
	// joinMemory is how many deliveries it remembers, at least, once it has passed them on.
	joinMemory = 1 << 14
)

// Joiner passes on each delivery of a scan once. It holds each briefly, so that
// its records in other topics can catch up.
type Joiner struct {
	Emit func(*Delivery) error

	held          []heldDelivery
	size          int
	recent, older Deliveries
}

type heldDelivery struct {
	*Delivery
	size  int
	since time.Time
}

// Add takes the next record of a scan.
func (j *Joiner) Add(d Delivery) error {
	if j.recent.Join(&d) || j.older.Join(&d) {
		return nil
	}
	if j.recent == nil || len(j.recent) == joinMemory {
		j.recent, j.older = make(Deliveries, joinMemory), j.recent
	}
	j.recent.Add(&d)
	j.held = append(j.held, heldDelivery{&d, len(d.Record.Value), time.Now()})
	j.size += len(d.Record.Value)
	return j.emitWhile(func() bool { return j.size > joinBytes })
}

// Tick passes on the deliveries that have waited long enough.
func (j *Joiner) Tick() error {
	return j.emitWhile(func() bool { return time.Since(j.held[0].since) > joinWait })
}

// Flush passes on all that it holds.
func (j *Joiner) Flush() error { return j.emitWhile(func() bool { return true }) }

func (j *Joiner) emitWhile(due func() bool) error {
	for len(j.held) > 0 && due() {
		first := j.held[0]
		j.held, j.size = j.held[1:], j.size-first.size
		if err := j.Emit(first.Delivery); err != nil {
			return err
		}
		*first.Delivery = Delivery{Topics: first.Topics} // Only these are needed to recognise a straggler.
	}
	return nil
}
