package payments

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

const (
	// Horizon is for how long after its last event a payment is asked for, and a resource remembered.
	Horizon = 90 * 24 * time.Hour
	// longWait is how many times sync.overdue an authorization, a refund or a dispute may stay open. By default that is a day.
	longWait = 96
	// settling is how long after a hint or a tie the provider is asked, so that one answer serves a burst of webhooks.
	settling = 3 * time.Second
)

// watched reports whether a webhook can by itself be a cause to ask, and which.
func (p Parser) watched(e *schema.Event) (Cause, bool) {
	endpoint := p.Endpoints.Of(e.Source)
	if endpoint == nil || endpoint.API == nil || e.Fetched() || e.Subject == "" || !fit(e.Subject, e.ConsumerID, e.Family) ||
		!isEnvironment(e.Environment) || time.Since(e.RecordedTime) > Horizon {
		return "", false
	}
	asked, name := endpoint.Provider.API, strings.TrimPrefix(e.Type, e.Provider+".")
	if e.Amount == "" && slices.ContainsFunc(asked.Hints, func(pattern string) bool { return schema.MatchName(pattern, name) }) {
		return Hinted, asked.List != nil || endpoint.API.Options.Types.Match(e.Type)
	}
	return Tied, asked.Resources && e.PaymentID == "" && e.Refetch != ""
}

// watch returns an entry for each resource of the watched events. It is due if one is a hint, or ties with the newest before it.
func (s statements) watch(ctx context.Context, parser Parser, events []schema.Event) (map[string]*Ask, error) {
	keys, asks := make([]string, len(events)), map[string]*Ask{}
	for i := range events {
		keys[i] = strings.Join([]string{events[i].Source, events[i].Family, events[i].Subject, events[i].ConsumerID}, "\t")
	}
	if len(keys) == 0 {
		return asks, nil
	}
	stored, err := s.readAsks(ctx, "SELECT %s FROM hookbus_asks WHERE key {in $1}", keys)
	for _, a := range stored {
		asks[a.key] = a
	}
	for i := range events {
		e := &events[i]
		a, position := asks[keys[i]], e.Position()
		if a == nil {
			a = &Ask{source: e.Source, newest: position}
		}
		a.Cause, _ = parser.watched(e)
		a.Target = api.Target{
			ID: e.Subject, Account: e.Account, Environment: e.Environment,
			Name: strings.TrimPrefix(e.Type, e.Provider+"."), Consumer: e.ConsumerID, Refetch: e.Refetch,
		}
		order := position.Compare(a.newest)
		if a.Cause == Hinted || order == schema.OrderUnknown && position.Fingerprint != a.newest.Fingerprint {
			a.askSoon()
		}
		if asks[keys[i]] = a; position.Rank(a.newest) > 0 {
			a.newest = position
		}
	}
	return asks, err
}

// askSoon lets no stream of webhooks put off an entry that is already waiting.
func (a *Ask) askSoon() {
	if soon := time.Now().Add(settling); a.due.IsZero() || a.due.After(soon) {
		a.due = soon
	}
	a.Tries = 0
}

// askFor returns an entry for a payment. Of the endpoints that it came through, one with an API is asked.
func askFor(history payment.History, cause Cause, endpoints bridge.Endpoints) *Ask {
	folded := history.Fold()
	a := &Ask{Cause: cause, Target: api.Target{ID: folded.PaymentID, Account: folded.Account, Environment: folded.Environment}}
	for _, r := range history.Reports {
		if endpoint := endpoints.Of(r.Source); a.source == "" || endpoint != nil && endpoint.API != nil {
			a.source = r.Source
		}
	}
	return a
}

// noteCauses queues what a batch of events, and the payments that they have left tied, call for.
func (s statements) noteCauses(ctx context.Context, parser Parser, watched []schema.Event, tied []payment.History) error {
	asks, err := s.watch(ctx, parser, watched)
	if err != nil {
		return err
	}
	for _, history := range tied {
		a := askFor(history, Tied, parser.Endpoints)
		if endpoint := parser.Endpoints.Of(a.source); endpoint != nil && endpoint.API != nil {
			a.askSoon()
			asks["tied "+history.Name.Key()] = a
		}
	}
	return s.writeAsks(ctx, asks)
}

// unsettled selects the payments of some providers that wait for an event, and have no entry for their version.
var unsettled = func() string {
	var parts []string
	for _, kind := range [][2]string{
		{"state = 'pending'", "$3"}, {"incomplete", "$3"}, {"state IN ('authorized', 'disputed')", "$4"},
		{"key IN (SELECT key FROM transactions WHERE action = 'refund' AND result = 'pending')", "$4"},
	} {
		parts = append(parts, `SELECT key, version FROM payments p WHERE `+kind[0]+` AND provider {in $1}
			AND updated > CAST($2 AS {time}) AND updated < CAST(`+kind[1]+` AS {time})
			AND NOT EXISTS (SELECT 1 FROM hookbus_asks a WHERE a.key = p.key AND a.version = p.version)`)
	}
	return strings.Join(parts, " UNION ALL ") + " LIMIT 1000"
}()

// Sweep queues some of the payments that have waited too long, and forgets what lies beyond the Horizon.
func (t *Tables) Sweep(ctx context.Context, endpoints bridge.Endpoints, overdue time.Duration) error {
	var providers []string
	for _, endpoint := range endpoints {
		if endpoint.API != nil && endpoint.Provider.API.Fetch != nil {
			providers = append(providers, endpoint.Provider.Name)
		}
	}
	now, versions := time.Now(), map[string]int64{}
	err := t.query(ctx, func(row []string) (err error) {
		versions[row[0]], err = strconv.ParseInt(row[1], 10, 64)
		return err
	}, unsettled, providers, formatTime(now.Add(-Horizon)), formatTime(now.Add(-overdue)), formatTime(now.Add(-longWait*overdue)))
	if err != nil {
		return err
	}
	asks, err := t.asksFor(ctx, slices.Collect(maps.Keys(versions)), endpoints)
	for key, a := range asks {
		a.version, a.due = versions[key], now
	}
	if err = cmp.Or(err, t.writeAsks(ctx, asks)); err != nil {
		return err
	}
	return t.exec(ctx, "DELETE FROM hookbus_asks WHERE noted < CAST($1 AS {time})", formatTime(now.Add(-Horizon)))
}

// asksFor returns an entry for each payment, by its key.
func (t *Tables) asksFor(ctx context.Context, keys []string, endpoints bridge.Endpoints) (map[string]*Ask, error) {
	wanted, search, known := map[string]bool{}, newSearch(), reports{}
	for _, key := range keys {
		wanted[key] = true
		search.payment(spell(payment.ParseKey(key)))
	}
	if err := t.read(ctx, func(ctx context.Context, tx statements) error { return tx.related(ctx, search, known) }); err != nil {
		return nil, err
	}
	asks := map[string]*Ask{}
	for _, history := range known.group() {
		if key := history.Name.Key(); wanted[key] {
			asks[key] = askFor(history, Unsettled, endpoints)
		}
	}
	return asks, nil
}
