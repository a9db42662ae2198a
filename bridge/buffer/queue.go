package buffer

import (
	"context"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/internal/groupcommit"
)

// All keys share a hash tag, so that in a Cluster one script can weigh every
// endpoint's use. Like the entries, their names outlive releases.
const (
	keyPrefix = "hb:{buffer}:"
	bytesKey  = keyPrefix + "bytes"
)

// One round trip carries at most so many entries, and about so many bytes.
const (
	batchEntries = 128
	batchBytes   = 512 << 10
)

var (
	//go:embed lua/common.lua
	commonScript string
	//go:embed lua/store.lua
	storeScript string
	//go:embed lua/take.lua
	takeScript string
	//go:embed lua/settle.lua
	settleScript string
)

// queue is one endpoint's entries in Redis. lua/common.lua describes its keys.
type queue struct {
	buffer         *Buffer
	endpoint, name string

	stores  groupcommit.Queue[store]
	settles groupcommit.Queue[settlement]
}

// eventID is an event's id as Redis holds it: 16 bytes, not 32 digits.
type eventID string

func (id eventID) String() string { return hex.EncodeToString([]byte(id)) }

func parseID(text string) (eventID, error) {
	id, err := hex.DecodeString(text)
	return eventID(id), err
}

func (b *Buffer) queue(endpoint string) *queue {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queues[endpoint] == nil {
		q := &queue{buffer: b, endpoint: endpoint, name: endpoint + b.scope.String()}
		q.stores = groupcommit.Queue[store]{Flush: q.flushStores, MaxWeight: batchBytes, MaxBatches: 64}
		q.settles = groupcommit.Queue[settlement]{Flush: q.flushSettlements, MaxWeight: 4 * batchEntries, MaxBatches: 64}
		b.queues[endpoint] = q
	}
	return b.queues[endpoint]
}

func (q *queue) key(part string) string { return keyPrefix + part + ":" + q.name }

// place is what an entry is bound to.
func (q *queue) place(id eventID) string { return string(id) + q.name }

func (q *queue) run(ctx context.Context, script string, args ...any) *redis.Cmd {
	keys := []string{bytesKey, q.key("entries"), q.key("order"), q.key("fresh"), q.key("retry"), q.key("leases"), q.key("stuck")}
	return q.buffer.redis().Eval(ctx, commonScript+script, keys, append([]any{q.name}, args...)...)
}

// store is an entry on its way to Redis.
type store struct {
	id       eventID
	received time.Time
	sealed   []byte
	reached  []string
	deadline time.Time
	ticket   groupcommit.Ticket[store]
	err      error
}

func (q *queue) store(s *store) (err error) {
	if s.ticket, err = q.stores.Add(s, max(len(s.sealed), batchBytes/(4*batchEntries))); err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	return nil
}

func (s *store) wait(ctx context.Context) error {
	if err := s.ticket.Wait(ctx); err != nil {
		return fmt.Errorf("redis: no answer in time: %w", err)
	}
	return s.err
}

func (q *queue) flushStores(stores []*store) {
	settings := q.buffer.settings.Load()
	args := []any{
		q.buffer.scope.String(), " " + strings.Join(settings.names, " ") + " ",
		settings.max, settings.max / 2 / int64(len(settings.names)), settings.keys[q.endpoint].labels(),
	}
	for _, s := range stores {
		args = append(args, string(s.id), s.received.UnixMilli(), s.sealed, strings.Join(s.reached, " "))
	}
	ctx, cancel := context.WithDeadline(context.Background(), stores[len(stores)-1].deadline)
	defer cancel()
	stored, err := q.run(ctx, storeScript, args...).BoolSlice()
	for i, s := range stores {
		switch {
		case err != nil:
			s.err = fmt.Errorf("redis: %w", err)
		case !stored[i]:
			s.err = ErrFull
		}
	}
}

// leased is an entry that this replica is to publish.
type leased struct {
	id      eventID
	sealed  []byte
	reached []string
	origin  origin
}

// origin is what became of an entry before.
type origin string

const (
	originFresh origin = "fresh"
	originStuck origin = "stuck"
)

// take leases a batch. Entries that failed before come last, and only if again is set.
func (q *queue) take(ctx context.Context, again bool) (batch []leased, err error) {
	fields, err := q.run(ctx, takeScript, q.buffer.lease().Milliseconds(), batchEntries, batchBytes, again).StringSlice()
	for ; len(fields) >= 4; fields = fields[4:] {
		batch = append(batch, leased{eventID(fields[0]), []byte(fields[1]), strings.Fields(fields[2]), origin(fields[3])})
	}
	return batch, err
}

// verdict is how a lease ends.
type verdict string

const (
	remove   verdict = "remove"
	retry    verdict = "retry"
	setAside verdict = "stuck"
)

type settlement struct {
	id      eventID
	verdict verdict
	reached []string
	err     error
}

func (q *queue) settle(id eventID, verdict verdict, reached []string) error {
	s := &settlement{id: id, verdict: verdict, reached: reached}
	ticket, err := q.settles.Add(s, 1)
	if err != nil {
		return err
	}
	return errors.Join(ticket.Wait(context.Background()), s.err)
}

func (q *queue) flushSettlements(settlements []*settlement) {
	args := []any{q.buffer.lease().Milliseconds()}
	for _, s := range settlements {
		args = append(args, string(s.id), string(s.verdict), strings.Join(s.reached, " "))
	}
	err := q.run(context.Background(), settleScript, args...).Err() // The client has its own timeouts.
	for _, s := range settlements {
		s.err = err
	}
}
