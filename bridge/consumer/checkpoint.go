package consumer

import (
	"context"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/pause"
)

const (
	// saveGap lets a fast handler's notes share a round trip.
	saveGap = 5 * time.Millisecond
	// commitGap is the least time between two commits of a partition.
	commitGap     = 250 * time.Millisecond
	finishTimeout = 5 * time.Second
)

// checkpoint records a partition's progress beside the handler: first in the
// group's memory, then in Kafka, so that nothing committed is unremembered.
type checkpoint struct {
	partition *partition
	commit    func(offset int64) error
	advanced  chan struct{}
	committed int64

	saving   sync.Mutex // held across a write, so that writes keep their order
	mu       sync.Mutex
	notes    []note
	finished int64
}

func newCheckpoint(p *partition, commit func(int64) error) *checkpoint {
	return &checkpoint{partition: p, commit: commit, advanced: make(chan struct{}, 1)}
}

// advance says that all before an offset is settled.
func (c *checkpoint) advance(finished int64, notes []note) {
	c.mu.Lock()
	c.finished, c.notes = finished, append(c.notes, notes...)
	c.mu.Unlock()
	select {
	case c.advanced <- struct{}{}:
	default:
	}
}

// save writes the notes, and returns the offset that may then be committed.
func (c *checkpoint) save(ctx context.Context) (int64, error) {
	c.saving.Lock()
	defer c.saving.Unlock()
	c.mu.Lock()
	notes, finished := c.notes, c.finished
	c.mu.Unlock()
	if len(notes) == 0 {
		return finished, nil
	}
	if err := c.partition.memory.remember(ctx, c.partition.scope, notes); err != nil {
		return 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notes = c.notes[len(notes):]
	return finished, nil
}

func (c *checkpoint) commitUpTo(offset int64) error {
	if offset == c.committed {
		return nil
	}
	err := c.commit(offset)
	if err == nil {
		c.committed = offset
	}
	return err
}

func (c *checkpoint) run(ctx context.Context) error {
	var commitDue <-chan time.Time // nil while all is committed
	var saved int64
	for pause.For(ctx, saveGap) {
		select {
		case <-ctx.Done():
		case <-c.advanced:
			if err := c.partition.persist(ctx, "writing the group's memory", func() (err error) {
				saved, err = c.save(ctx)
				return err
			}); err != nil {
				return err
			}
		case <-commitDue:
			// A rebalance fails it too, and ends the generation.
			if err := c.commitUpTo(saved); err != nil {
				c.partition.Logger.Warn("committing", "partition", c.partition.place.String(), "error", err)
			}
			commitDue = nil
		}
		if commitDue == nil && saved != c.committed {
			commitDue = time.After(commitGap)
		}
	}
	return ctx.Err()
}

// finish makes the last checkpoint, though ctx has ended.
func (c *checkpoint) finish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTimeout)
	defer cancel()
	offset, err := c.save(ctx)
	if err == nil {
		err = c.commitUpTo(offset)
	}
	if err != nil {
		c.partition.Logger.Warn("the last events were not committed, and will come again", "partition", c.partition.place.String(), "error", err)
	}
}
