package buffer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/provider"
	providers "github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestMain(m *testing.M) { servers.Main(m) }

const (
	firstSecret  = "the first secret of the endpoints"
	secondSecret = "the second secret of the endpoints"
)

// settings has the endpoints yuno and paylead, or those named.
func settings(t testing.TB, options Options, secrets []secret.Value, names ...string) *Settings {
	if len(names) == 0 {
		names = []string{"yuno", "paylead"}
	}
	var err error
	endpoints := bridge.Endpoints{}
	for _, name := range names {
		endpoint := &bridge.Endpoint{Name: name, MaxBody: 1 << 20, Accounts: []string{"2002"}, Families: map[string][]bridge.Route{}}
		endpoint.Provider, err = providers.BuiltIn.Named(name)
		require.NoError(t, err)
		for _, family := range append(endpoint.Provider.FamilyNames(), provider.FamilyQuarantine) {
			endpoint.Families[family] = []bridge.Route{{Topic: family}}
		}
		endpoints[name] = endpoint
	}
	s, err := options.Settings(endpoints, func(string) []secret.Value { return secrets })
	require.NoError(t, err)
	return s
}

var usual = Options{Max: 256 << 20}

// world is a buffer, and in place of the rest of the bridge something that records what is published.
type world struct {
	*Buffer
	bridge.Publisher
	t *testing.T

	// refuse, if set, decides what becomes of a record.
	refuse    func(ctx context.Context, key string) error
	mu        sync.Mutex
	published []schema.Event
	stuck     map[string][]error
}

func newWorld(t *testing.T, client redis.UniversalClient, options Options) *world {
	owner := Owner{TopicPrefix: servers.Unique(), Namespace: "a/b", Brokers: "kafka:9092", Cluster: "c1"}
	b := New(Fixed(client), owner, Timeouts{time.Minute, time.Minute}, settings(t, options, []secret.Value{firstSecret}))
	w := &world{Buffer: b, t: t, stuck: map[string][]error{}}
	t.Cleanup(func() {
		for _, q := range b.location.Load().server.queues {
			if q.owner.TopicPrefix == owner.TopicPrefix {
				assert.NoError(t, q.List(context.Background(), q.Discard))
			}
		}
	})
	return w
}

func (w *world) redis() redis.UniversalClient { return w.location.Load().server.redis() }

func (w *world) owner() Owner { return w.location.Load().owner }

func (w *world) queue(endpoint string) *queue {
	return w.Buffer.queue(w.location.Load().server, endpoint, w.owner())
}

func shared(t *testing.T, options Options) *world {
	t.Parallel()
	return newWorld(t, servers.Get(t).Redis(t), options)
}

func (w *world) parse(endpoint, body string) *bridge.Event {
	return &bridge.Parse(bridge.Payload{Endpoint: w.settings.Load().endpoints[endpoint], Body: []byte(body), Received: time.Now()})[0]
}

func (w *world) event(endpoint, resource string) *bridge.Event {
	name := map[string]string{"yuno": "payment.purchase", "paylead": "reward_created"}[endpoint]
	sample := w.settings.Load().endpoints[endpoint].Provider.Sample
	return w.parse(endpoint, string(sample(provider.Sample{Name: name, Resource: resource, Time: time.Now()}).Body))
}

func (w *world) add(endpoint, resource string) *bridge.Event {
	event := w.event(endpoint, resource)
	require.NoError(w.t, w.Store(event)[0])
	return event
}

// fill stores events side by side until there are so many, or one is refused.
func (w *world) fill(endpoint string, limit int64) (stored int64, refusal error) {
	var next, count atomic.Int64
	var first sync.Once
	var all sync.WaitGroup
	for range 32 {
		all.Go(func() {
			for n := next.Add(1); n <= limit; n = next.Add(1) {
				if err := w.Store(w.event(endpoint, uuid.NewString()))[0]; err != nil {
					first.Do(func() { refusal = err })
					return
				}
				count.Add(1)
			}
		})
	}
	all.Wait()
	return count.Load(), refusal
}

func (w *world) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		w.Run(ctx, &bridge.Pipeline{Dedupe: w, Publisher: w, MaxWaiting: 32 << 20, Window: time.Hour}, func() error { return nil }, w)
	})
	stop = func() { cancel(); running.Wait() }
	w.t.Cleanup(stop)
	return stop
}

// Claim remembers nothing, so that a second attempt to publish shows.
func (w *world) Claim(context.Context, bridge.Key) (bridge.Claim, error) { return nil, nil }
func (w *world) Recovered(bridge.Result)                                 {}
func (w *world) Drained(bridge.Result)                                   {}
func (w *world) Polled(*Status)                                          {}

func (w *world) Locate(context.Context, []bridge.Route) (bridge.Destination, error) {
	return bridge.Destination{}, nil
}

func (w *world) Publish(ctx context.Context, record bridge.Record) error {
	if w.refuse != nil {
		if err := w.refuse(ctx, record.Key); err != nil {
			return err
		}
	}
	event, err := schema.Decode([]byte(string(record.Value[0]) + string(record.Value[1]) + string(record.Value[2])))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.published = append(w.published, event)
	return err
}

func (w *world) Stuck(_, id string, reason error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stuck[id] = append(w.stuck[id], reason)
}

func (w *world) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.published)
}

func (w *world) row(endpoint string) EndpointStatus {
	status, err := w.Read(w.t.Context())
	require.NoError(w.t, err)
	for _, row := range status.Endpoints {
		if row.Endpoint == endpoint {
			return row
		}
	}
	return EndpointStatus{}
}

func (w *world) await(endpoint string, events, stuck int64) {
	w.t.Helper()
	require.Eventually(w.t, func() bool {
		row := w.row(endpoint)
		return row.Events == events && row.Stuck == stuck
	}, time.Minute, 20*time.Millisecond)
}

func (w *world) list(endpoint string) (entries []Entry) {
	require.NoError(w.t, w.queue(endpoint).List(w.t.Context(), func(page []Entry) error {
		entries = append(entries, page...)
		return nil
	}))
	return entries
}

func TestEveryProvidersEventIsPublishedAsItWouldHaveBeen(t *testing.T) {
	w := shared(t, usual)
	events := []*bridge.Event{
		w.event("yuno", "p"),
		w.parse("yuno", "\xef\xbb\xbf"+`{"type":"payment","type_event":"payment.purchase","data":{"payment":{"id":"no time"}}}`+"\r\n"),
		w.parse("yuno", "\xff not JSON"),
		w.parse("yuno", ""),
		w.parse("yuno", `{"type_event":"payment.purchase","pad":"`+strings.Repeat("0123456789", 50_000)+`"}`),
	}
	var names []string
	for _, p := range providers.BuiltIn {
		names = append(names, p.Name)
	}
	w.Use(settings(t, usual, []secret.Value{firstSecret}, names...))
	for _, endpoint := range w.settings.Load().endpoints {
		for _, kind := range endpoint.Provider.Catalog {
			step := sender.SampleStep(endpoint.Provider, provider.Sample{Name: kind.Name, Resource: "resource", Time: time.Now()})
			events = append(events, &endpoint.Events(step.Request)[0])
		}
	}
	var want, got []string
	for _, event := range events {
		require.NoError(t, w.Store(event)[0])
		want = append(want, string(event.AppendJSON(nil)))
	}
	require.WithinDuration(t, events[0].RecordedTime, w.row("yuno").Oldest, time.Millisecond)

	stop := w.run()
	for _, name := range names {
		w.await(name, 0, 0)
	}
	stop()
	for _, event := range w.published {
		got = append(got, string(event.AppendJSON(nil)))
	}
	require.ElementsMatch(t, want, got)
	require.Equal(t, EndpointStatus{Endpoint: "yuno"}, w.row("yuno"))
	require.Empty(t, w.redis().Keys(t.Context(), "*"+w.owner().TopicPrefix+"*").Val())
}

func TestRetriesAreStoredOnceAndAmbiguousDeliveriesEachTime(t *testing.T) {
	w := shared(t, usual)
	first := w.add("paylead", "reward")
	size := w.row("paylead").Bytes
	w.add("paylead", "reward")
	require.Equal(t, size, w.row("paylead").Bytes)
	for range 2 {
		require.NoError(t, w.Store(w.parse("paylead", `{"event_type":"NEW_OFFER_AVAILABLE"}`))[0])
	}
	stop := w.run()
	w.await("paylead", 0, 0)
	stop()
	require.Len(t, w.published, 3)
	for _, event := range w.published {
		require.Equal(t, event.ID == first.ID, event.RecordedTime.Equal(first.RecordedTime))
	}
}

func TestEachEndpointIsSureOfItsShare(t *testing.T) {
	const size = 128 << 10
	w := shared(t, Options{Max: size})
	known := w.add("yuno", "first")
	payments, refusal := w.fill("yuno", 1000)
	require.ErrorIs(t, refusal, ErrFull)
	require.InDelta(t, size*3/4-2<<10, w.row("yuno").Bytes, 2<<10)
	require.NoError(t, w.Store(known)[0], "a retry needs no room")

	_, refusal = w.fill("paylead", 1000)
	require.ErrorIs(t, refusal, ErrFull)
	require.GreaterOrEqual(t, w.row("paylead").Bytes, int64(size/4-512))
	require.LessOrEqual(t, w.row("yuno").Bytes+w.row("paylead").Bytes, int64(size))
	require.Equal(t, payments+1, w.row("yuno").Events, "nothing is evicted")

	require.NoError(t, w.queue("yuno").Discard(w.list("yuno")[:3]))
	w.add("yuno", "there is room again")
}

func TestAnEntryThatCannotBePublishedHoldsUpNoOther(t *testing.T) {
	w := shared(t, usual)
	var mended atomic.Bool
	release := make(chan struct{})
	w.refuse = func(_ context.Context, key string) error {
		switch {
		case key == "hangs":
			<-release
		case key == "refused" && !mended.Load():
			return errors.New("no")
		}
		return nil
	}
	w.add("paylead", "hangs")
	w.add("paylead", "refused")
	_, refusal := w.fill("paylead", 3*batchEntries)
	require.NoError(t, refusal)
	stop := w.run()
	w.await("paylead", 2, 0)

	close(release)
	mended.Store(true)
	w.await("paylead", 0, 0)
	stop()
	require.Len(t, w.published, 3*batchEntries+2)
}

func TestTheEntriesOfADeadReplicaAreTakenOver(t *testing.T) {
	w := shared(t, usual)
	w.add("yuno", "held")
	held, err := w.queue("yuno").take(t.Context(), true)
	require.NoError(t, err)
	require.Len(t, held, 1)

	w.add("yuno", "abandoned")
	dead := &world{Buffer: New(w.redis, w.owner(), Timeouts{time.Millisecond, time.Millisecond}, w.settings.Load())}
	abandoned, err := dead.queue("yuno").take(t.Context(), true)
	require.NoError(t, err)
	require.Len(t, abandoned, 1)

	stop := w.run()
	w.await("yuno", 1, 0)
	stop()
	require.Len(t, w.published, 1)
	require.Equal(t, "abandoned", w.published[0].Subject)
}

func TestEntriesThatCannotBeOpenedAreKeptAndReported(t *testing.T) {
	w := shared(t, usual)
	ctx, entries := t.Context(), w.queue("yuno").key("entries")
	field := func(event *bridge.Event) string {
		id, err := parseID(event.ID)
		require.NoError(t, err)
		return string(id)
	}
	want := map[string][]error{w.add("yuno", "old key").ID: {ErrKeyGone}}
	w.add("paylead", "of a removed endpoint")
	w.Use(settings(t, usual, []secret.Value{secondSecret}, "yuno"))
	good := w.redis().HGet(ctx, entries, field(w.add("yuno", "good"))).Val()
	for name, damage := range map[string]struct {
		change func(sealed []byte) []byte
		reason error
	}{
		"flipped":   {func(sealed []byte) []byte { sealed[len(sealed)/2] ^= 1; return sealed }, ErrDamaged},
		"truncated": {func(sealed []byte) []byte { return sealed[:9] }, ErrDamaged},
		"emptied":   {func([]byte) []byte { return nil }, ErrDamaged},
		"moved":     {func([]byte) []byte { return []byte(good) }, ErrDamaged},
		"forged":    {func([]byte) []byte { return []byte(`{"type_event":"payment.purchase"}`) }, ErrUnknownFormat},
	} {
		event := w.add("yuno", name)
		sealed := []byte(w.redis().HGet(ctx, entries, field(event)).Val())
		require.NoError(t, w.redis().HSet(ctx, entries, field(event), damage.change(sealed)).Err())
		want[event.ID] = []error{damage.reason}
	}

	stop := w.run()
	w.await("yuno", 6, 6)
	stop()
	require.Equal(t, want, w.stuck)
	removed := w.list("paylead")[0]
	require.Equal(t, []any{false, ErrEndpointRemoved.Error()}, []any{removed.Stuck, removed.Problem}, "it may be another deployment's")
	require.Len(t, w.published, 1)
	for _, entry := range w.list("yuno") {
		require.True(t, entry.Stuck)
		require.Equal(t, want[entry.ID][0].Error(), entry.Problem)
	}

	require.NoError(t, w.queue("yuno").Discard(w.list("yuno")))
	require.Equal(t, EndpointStatus{Endpoint: "yuno"}, w.row("yuno"))
}

func TestAStuckEntryIsPublishedWhenItsKeyReturns(t *testing.T) {
	w := shared(t, usual)
	w.add("yuno", "p")
	w.timeouts = Timeouts{time.Second / 2, time.Millisecond}
	w.Use(settings(t, usual, []secret.Value{secondSecret}))
	stop := w.run()
	w.await("yuno", 1, 1)
	w.Use(settings(t, Options{Max: 0, Keys: []secret.Value{secondSecret}}, []secret.Value{firstSecret}))
	w.await("yuno", 0, 0)
	stop()
	require.Len(t, w.published, 1)
	require.ErrorIs(t, w.Store(w.event("yuno", "q"))[0], ErrOff, "a buffer that is off only drains")
}

func TestARetryReplacesAnEntryWhoseKeyIsGone(t *testing.T) {
	w := shared(t, usual)
	first := w.add("paylead", "reward")
	w.Use(settings(t, usual, []secret.Value{secondSecret, firstSecret}))
	w.add("paylead", "reward")
	require.Equal(t, first.RecordedTime.UnixMilli(), w.list("paylead")[0].Received.UnixMilli(), "a rotation replaces nothing")

	w.Use(settings(t, usual, []secret.Value{secondSecret}))
	require.NotEmpty(t, w.list("paylead")[0].Problem)
	w.add("paylead", "reward")
	require.Len(t, w.list("paylead"), 1)
	require.Empty(t, w.list("paylead")[0].Problem)
}

func TestAnEndpointWithNoSharedSecretNeedsAKey(t *testing.T) {
	w := shared(t, usual)
	w.Use(settings(t, usual, nil))
	require.Len(t, w.settings.Load().Warnings(), 2)
	require.ErrorIs(t, w.Store(w.event("yuno", "p"))[0], ErrNoKey)
	w.Use(settings(t, Options{Max: usual.Max, Keys: []secret.Value{firstSecret}}, nil))
	require.Empty(t, w.settings.Load().Warnings())
	w.add("yuno", "p")
}

func TestListPagesThroughEntriesOfOneMillisecond(t *testing.T) {
	w := shared(t, usual)
	const n = 2*batchEntries + 10
	began := time.Now()
	events := make([]*bridge.Event, n)
	for i := range events {
		events[i] = w.event("paylead", fmt.Sprint(i))
		events[i].Payload.Received = began.Add(time.Duration(i/(batchEntries+50)) * time.Second)
	}
	require.NoError(t, errors.Join(w.Store(events...)...))
	subjects := map[string]bool{}
	for _, entry := range w.list("paylead") {
		require.False(t, subjects[entry.Subject])
		subjects[entry.Subject] = true
	}
	require.Len(t, subjects, n)
}

func TestEveryItemOfManyBatchesAtOnceIsStored(t *testing.T) {
	w := shared(t, usual)
	const batches, items = 140, 250 // More than 64 round trips can carry.
	resume := make(chan struct{})
	client := w.redis()
	w.Buffer = New(func() redis.UniversalClient { <-resume; return client }, w.owner(), w.timeouts, w.settings.Load())
	var built, stored sync.WaitGroup
	built.Add(batches)
	for batch := range batches {
		stored.Go(func() {
			events := make([]*bridge.Event, items)
			for i := range events {
				events[i] = w.event("paylead", fmt.Sprint(batch, "/", i))
			}
			built.Done()
			assert.NoError(t, errors.Join(w.Store(events...)...))
		})
	}
	built.Wait()
	close(resume)
	stored.Wait()
	require.EqualValues(t, batches*items, w.row("paylead").Events)
	require.NoError(t, client.Del(t.Context(), w.queue("paylead").key("entries"), w.queue("paylead").key("order")).Err())
	require.NoError(t, w.queue("paylead").Discard([]Entry{{}}))
}

func TestWhenRedisStopsAnsweringNobodyWaitsForASecondRoundTrip(t *testing.T) {
	w := shared(t, usual)
	var trips atomic.Int64
	dead := redis.NewClient(&redis.Options{Addr: servers.FreeAddress(), MaxRetries: -1, DialerRetries: 1})
	defer dead.Close()
	b := New(func() redis.UniversalClient { trips.Add(1); return dead }, w.owner(), w.timeouts, w.settings.Load())
	events := slices.Repeat([]*bridge.Event{w.event("paylead", "r")}, 50*batchEntries)
	for _, err := range b.Store(events...) {
		require.ErrorContains(t, err, "redis: ")
	}
	require.LessOrEqual(t, trips.Load(), int64(batchEntries), "only the first few are tried")
}

func TestBadOptionsNameTheKey(t *testing.T) {
	_, err := Options{Max: 256}.Settings(nil, nil)
	require.ErrorContains(t, err, "max: must be at least 64KiB")
	_, err = Options{Keys: []secret.Value{firstSecret, "short"}}.Settings(nil, nil)
	require.ErrorContains(t, err, "keys[1]: must have at least 32")
}
