package buffer

import (
	"context"
	_ "embed"
	"encoding/hex"
	"errors"
	"math"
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
	//go:embed lua/queue.lua
	queueScript string
	//go:embed lua/store.lua
	storeScript string
	//go:embed lua/take.lua
	takeScript string
	//go:embed lua/settle.lua
	settleScript string
)

type queueName struct {
	endpoint string
	owner    Owner
}

// queue is one owner's entries for one endpoint. lua/queue.lua describes its keys.
type queue struct {
	buffer *Buffer
	server *server
	queueName
	name string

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

func (b *Buffer) queue(s *server, endpoint string, owner Owner) *queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := queueName{endpoint, owner}
	if s.queues[name] == nil {
		q := &queue{buffer: b, server: s, queueName: name, name: endpoint + owner.suffix()}
		// No store is refused for the length of the line: the receiver's limits bound it.
		q.stores = groupcommit.Queue[store]{Flush: q.flushStores, MaxWeight: batchBytes, MaxBatches: math.MaxInt}
		q.settles = groupcommit.Queue[settlement]{Flush: q.flushSettlements, MaxWeight: 4 * batchEntries, MaxBatches: 64}
		s.queues[name] = q
	}
	return s.queues[name]
}

func (q *queue) key(part string) string { return keyPrefix + part + ":" + q.name }

// place is what an entry is bound to.
func (q *queue) place(id eventID) string { return string(id) + q.name }

func (q *queue) run(ctx context.Context, script string, args ...any) *redis.Cmd {
	keys := []string{bytesKey, q.key("entries"), q.key("order"), q.key("fresh"), q.key("retry"), q.key("leases"), q.key("stuck")}
	return q.server.eval(ctx, queueScript+script, keys, append([]any{q.name}, args...))
}

// eval runs a script after the common one.
func (s *server) eval(ctx context.Context, script string, keys []string, args []any) *redis.Cmd {
	return s.redis().Eval(ctx, commonScript+script, keys, append(args, time.Now().UnixMilli())...)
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
