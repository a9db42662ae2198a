package sequence

import (
	"context"
	"errors"
)

var errLapsed = errors.New("the partition may be another member's")

// begin opens the memory, and works out how much of the past it has.
func (q *Queue) begin(ctx context.Context, first *Item) error {
	opened, err := q.memory.open(ctx, q.partition)
	if err != nil {
		return err
	}
	stored, err := opened.recall(ctx, questions{})
	if err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.store, q.saved, q.first = opened, stored, first.Offset
	if first.Offset > 0 || opened.followsAnother() {
		q.covered, q.newest = stored.resume(first, q.made), publishedBefore(first, q.made)
	}
	return nil
}

// recall has the memory answer questions, and finds out whether it has lost anything. first
// is the first of the items that are being added.
func (q *Queue) recall(ctx context.Context, first *Item, ask questions) error {
	q.saving.Lock()
	defer q.saving.Unlock()
	if q.store == nil {
		if err := q.begin(ctx, first); err != nil {
			return err
		}
	}
	// The queue forgets what it no longer holds, so the memory must know it first.
	if _, err := q.save(ctx); err != nil {
		return err
	}
	ask.since = q.saved.since
	stored, err := q.store.recall(ctx, ask)
	if err != nil {
		return err
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	q.covered.lacks(stored.since)
	if stored.lost {
		q.covered.lacks(q.newest)
	}
	q.saved = stored
	for _, it := range ask.resources {
		if it.resource.trimmed && q.first > 0 {
			q.covered.lacks(publishedBefore(it, q.made))
		}
	}
	return nil
}

// Save writes what is done to the group's memory, and returns what may then be
// committed, so that nothing committed is unremembered.
func (q *Queue) Save(ctx context.Context) (Progress, error) {
	q.saving.Lock()
	defer q.saving.Unlock()
	return q.save(ctx)
}

func (q *Queue) save(ctx context.Context) (Progress, error) {
	q.mu.Lock()
	notes, progress, covered := q.notes, q.progress, q.covered
	q.mu.Unlock()
	if len(notes) == 0 && covered.through == q.saved.through && covered.since.Equal(q.saved.since) {
		return progress, nil
	}
	if q.Lapsed != nil && q.Lapsed() {
		return Progress{}, errLapsed
	}
	if err := q.store.remember(ctx, notes, covered); err != nil {
		return Progress{}, err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.notes, q.saved = q.notes[len(notes):], covered
	return progress, nil
}
