package console

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/cached"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/schema/payment"
)

const (
	// chartHours is how far back the chart of payments goes.
	chartHours = 24
	// overviewFor is long, as the overview reads whole tables.
	overviewFor = 30 * time.Second
	// lookupWait bounds the wait for the database, in a search that can do without it.
	lookupWait = 2 * time.Second
)

// tables is sync's database, which the console only reads, and does not depend on.
type tables struct {
	options  payments.DatabaseOptions
	overview cached.Value[overview]
	// probe has no value, only whether the tables can be read.
	probe cached.Value[struct{}]

	mu       sync.Mutex
	database *payments.Database
}

// overview is the figures of the whole tables.
type overview struct {
	At      time.Time               `json:"at"`
	States  map[payment.State]int64 `json:"states"`
	Overdue int64                   `json:"overdue"`
	// Providers has those that have a payment.
	Providers []string `json:"providers"`
	// Since is the start of the first hour of the Flows.
	Since time.Time        `json:"since"`
	Flows []*payments.Flow `json:"flows"`
}

func (t *tables) prepare(options payments.DatabaseOptions, overdue time.Duration) {
	t.options, t.overview.Lifetime, t.probe.Lifetime = options, overviewFor, groupsFor
	t.overview.Load = func(ctx context.Context, _ overview) (overview, error) { return t.loadOverview(ctx, overdue) }
	t.probe.Load = func(ctx context.Context, none struct{}) (struct{}, error) {
		_, err := t.find(ctx, payments.Query{Limit: 1})
		return none, err
	}
}

func (t *tables) configured() bool { return t.options.URL != "" }

// open is tried at each use, as sync may not have created a SQLite file yet.
func (t *tables) open() (_ *payments.Database, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.database == nil {
		t.database, err = payments.Open(t.options, false)
	}
	return t.database, err
}

func (t *tables) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.database != nil {
		t.database.Close()
	}
}

func (t *tables) find(ctx context.Context, query payments.Query) ([]payment.Change, error) {
	found := []payment.Change{}
	database, err := t.open()
	if err == nil {
		err = database.Find(ctx, query, func(change *payment.Change) error {
			found = append(found, *change)
			return nil
		})
	}
	return found, err
}

func (t *tables) related(ctx context.Context, reports []payment.Report) ([]payment.Report, error) {
	database, err := t.open()
	if err != nil {
		return nil, err
	}
	return database.Related(ctx, reports)
}

func (t *tables) loadOverview(ctx context.Context, overdue time.Duration) (overview, error) {
	now := time.Now().UTC()
	o := overview{At: now, States: map[payment.State]int64{}, Since: now.Truncate(time.Hour).Add((1 - chartHours) * time.Hour)}
	database, err := t.open()
	if err != nil {
		return o, err
	}
	census, err := database.Census(ctx, overdue)
	if err != nil {
		return o, err
	}
	for _, count := range census.States {
		o.States[count.State] += count.Payments
	}
	for _, waiting := range census.Overdue {
		o.Overdue += waiting.Payments
	}
	o.Providers = slices.Sorted(maps.Keys(census.Overdue))
	o.Flows, err = database.Flows(ctx, o.Since, chartHours)
	return o, err
}
