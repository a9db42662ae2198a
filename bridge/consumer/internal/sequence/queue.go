// Package sequence decides, for one partition, which event the handler gets
// next, how it is marked, and how far the group may commit. It talks to the
// group's memory, but not to Kafka.
package sequence

import (
	"context"
	"sync"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// Progress is an offset below which every record is done, and the leader epoch
// of the last of them. It is zero until one is.
type Progress struct {
	Offset int64
	Epoch  int32
}

// Queue holds a partition's records from when they are fetched until they are
// done. One goroutine may Add, while any number call the other methods.
type Queue struct {
	// Lapsed, if set, says whether the partition may be another member's by now. Nothing is then
	// saved, as that member would take a write that is not its own for a sign of loss.
	Lapsed func() bool

	memory    Memory
	partition Partition
	made      time.Time
	advanced  chan struct{}

	saving sync.Mutex // held across each use of the store, so that they keep their order
	store  store      // nil until the first Add
	saved  coverage

	mu         sync.Mutex
	work, room sync.Cond
	due        *time.Timer
	window     window
	// ready has the released items whose turn it is.
	ready []*Item
	// open has every item from the first that is not done, in the order of offsets.
	open      []*Item
	openBytes int
	resources map[schema.Resource]*resource
	ids       map[string]*copies
	notes     []note
	progress  Progress
	// covered is what the memory has, once the notes are saved. first is the offset at which the queue
	// began, and newest the latest time of publishing among the records that are done or below it.
	covered coverage
	first   int64
	newest  time.Time
	// elsewhere is until when this partition's keys may have been published to another.
	elsewhere time.Time
	// overdraw lets one Add into a queue that is full.
	overdraw bool
}

// New returns a queue that holds each event for a window of time.
func New(memory Memory, partition Partition, hold time.Duration) *Queue {
	q := &Queue{
		memory: memory, partition: partition, made: time.Now(), advanced: make(chan struct{}, 1),
		window: window{length: hold}, resources: map[schema.Resource]*resource{}, ids: map[string]*copies{},
	}
	q.work.L, q.room.L = &q.mu, &q.mu
	q.due = time.AfterFunc(0, func() { q.wake(&q.work) })
	return q
}

// KeysMovedAt says that events from before a time may be in other partitions than their keys' present ones.
func (q *Queue) KeysMovedAt(t time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.elsewhere = later(q.elsewhere, t)
}

// Add waits for room, and takes in records. After an error it has taken none.
func (q *Queue) Add(ctx context.Context, items []*Item) error {
	q.mu.Lock()
	for ctx.Err() == nil && q.full() && !q.overdraw {
		q.await(ctx, &q.room)
	}
	questions := q.hold(items)
	q.mu.Unlock()

	err := q.recall(ctx, items[0], questions)

	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	for _, it := range items {
		if err != nil {
			q.forget(it)
			continue
		}
		if it.AfterGap {
			q.covered.lacks(publishedBefore(it, now))
		}
		q.covered.noteScope(it)
		it.added, q.overdraw = now, false
		q.open, q.openBytes = append(q.open, it), q.openBytes+it.size()
		q.window.add(it)
	}
	q.work.Signal()
	return err
}

// full also bounds how far other resources may run ahead of one that is stuck.
func (q *Queue) full() bool { return q.window.full() || q.openBytes > 2*maxHeld }

// hold ties each event to what is known of its resource and id, and returns
// those for which the memory has to say.
func (q *Queue) hold(items []*Item) (ask questions) {
	for _, it := range items {
		if !it.isEvent() {
			continue
		}
		if it.resource = q.resources[it.Event.Resource()]; it.resource == nil {
			it.resource = &resource{}
			q.resources[it.Event.Resource()], ask.resources = it.resource, append(ask.resources, it)
		}
		if it.copies = q.ids[it.Event.ID]; it.copies == nil {
			it.copies = &copies{}
			q.ids[it.Event.ID], ask.ids = it.copies, append(ask.ids, it)
		}
		it.resource.held++
		it.copies.held++
	}
	return ask
}

func (q *Queue) forget(it *Item) {
	if !it.isEvent() {
		return
	}
	if it.resource.held--; it.resource.held == 0 {
		delete(q.resources, it.Event.Resource())
	}
	if it.copies.held--; it.copies.held == 0 {
		delete(q.ids, it.Event.ID)
	}
}

// Next waits for an item whose turn it is, and returns nil once ctx has ended.
// No other item of its resource is returned until Done.
func (q *Queue) Next(ctx context.Context) *Item {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ctx.Err() == nil {
		if len(q.ready) > 0 {
			it := shift(&q.ready)
			if it.disputesMemory() {
				it.resource.latest, it.Redelivery.UnknownOrder = schema.Latest{}, true
				q.covered.lacks(it.Published)
			}
			it.mark(q.memory.lasting(), later(q.covered.sinceFor(it), q.elsewhere))
			q.work.Signal() // There may be more.
			return it
		}
		if len(q.window.items) > 0 {
			wait := q.window.wait()
			if wait <= 0 {
				q.release()
				continue
			}
			q.due.Reset(wait)
		}
		q.await(ctx, &q.work)
	}
	return nil
}

// release moves one item from the window to the back of its resource's line.
func (q *Queue) release() {
	it := q.window.release()
	if it.isEvent() {
		it.resource.line = append(it.resource.line, it)
	}
	if !it.isEvent() || len(it.resource.line) == 1 {
		q.ready = append(q.ready, it)
	}
	q.signalRoom()
}

// Postpone takes back an item from Next, and lets another resource go first. With makeRoom,
// even a full queue takes in more, as only other events can show that this one is at fault.
func (q *Queue) Postpone(it *Item, makeRoom bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for waiting := len(q.ready); len(q.ready) == waiting && len(q.window.items) > 0 && q.window.wait() <= 0; {
		q.release()
	}
	q.ready = append(q.ready, it)
	q.overdraw = q.overdraw || makeRoom && q.full()
	q.room.Signal()
	q.work.Signal()
}

// Done settles an item. handled says that the handler finished it, which is not
// so of one that was skipped or went to the dead-letter topic.
func (q *Queue) Done(it *Item, handled bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if it.isEvent() {
		q.takeNote(it, handled)
		if shift(&it.resource.line); len(it.resource.line) > 0 {
			q.ready = append(q.ready, it.resource.line[0])
		}
		q.forget(it)
	}
	q.newest = later(q.newest, it.Published)
	for it.done = true; len(q.open) > 0 && q.open[0].done; {
		first := shift(&q.open)
		q.openBytes -= first.size()
		q.progress, q.covered.through = Progress{first.Offset + 1, first.Epoch}, first.Offset+1
	}
	q.signalRoom()
	select {
	case q.advanced <- struct{}{}:
	default:
	}
}

func (q *Queue) takeNote(it *Item, handled bool) {
	if handled && it.copies.add(it) {
		q.notes = append(q.notes, note{id: it.Event.ID, handled: it.copies.handled})
	}
	if it.Event.Subject == "" || it.Event.Stateless {
		return
	}
	if handled || it.Role == Unwanted {
		it.resource.latest = it.resource.latest.With(&it.Event)
	}
	// An item that was early makes no note, so that a resource's notes rise with
	// their offsets and the last below any offset is the answer.
	if !it.early && len(it.resource.latest.Positions) > 0 {
		q.notes = append(q.notes, it.resource.note(it))
	}
}

// Advanced receives when there is something to Save.
func (q *Queue) Advanced() <-chan struct{} { return q.advanced }

// Progress returns how far the work is done, though it may not yet be saved.
func (q *Queue) Progress() Progress {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.progress
}

func (q *Queue) signalRoom() {
	if !q.full() {
		q.room.Signal()
	}
}

// await is condition.Wait, which the end of ctx ends too.
func (q *Queue) await(ctx context.Context, condition *sync.Cond) {
	defer context.AfterFunc(ctx, func() { q.wake(condition) })()
	condition.Wait()
}

func (q *Queue) wake(condition *sync.Cond) {
	q.mu.Lock()
	defer q.mu.Unlock()
	condition.Broadcast()
}
