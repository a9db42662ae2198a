package reconcile

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/provider/api"
)

const (
	// taskTimeout bounds a fetch. A process that dies holds its entry a little longer.
	taskTimeout = 2 * time.Minute
	// listTimeout bounds a listing, however long it has been since the last.
	listTimeout = 6 * time.Hour
	// sideBySide is how many of an endpoint's fetches a process has under way.
	sideBySide = 4
	// maxTries is how often something that the API does not know is asked for, as it may only be too new.
	maxTries = 6
	// firstList is how far back an endpoint's first listing goes at most. It never goes back before the first webhook.
	firstList = 24 * time.Hour
	// repeatEvery is how often lasting trouble is logged.
	repeatEvery = 20 * time.Second
)

// The labels of the metrics.
const (
	taskCheck, taskFetch, taskList                           = "check", "fetch", "list"
	outcomeOK, outcomeUnknown, outcomeRefused, outcomeFailed = "ok", "unknown", "refused", "failed"
)

type taskOutcome struct{ task, outcome string }

// worker is an Asker on a schedule.
type worker struct {
	Asker
	payments.Options
	log      *slog.Logger
	warnings *rate.Limiter
	// failures counts the fetches that have failed in a row.
	failures atomic.Int64

	events  map[Kind]*atomic.Int64
	tasks   map[taskOutcome]*atomic.Int64
	skipped atomic.Int64
	counter *activity.Counter
}

func newWorker(asker Asker, options payments.Options, log *slog.Logger, counter *activity.Counter) *worker {
	w := &worker{
		Asker: asker, Options: options, counter: counter,
		log: log.With("endpoint", asker.Endpoint.Name), warnings: rate.NewLimiter(rate.Every(repeatEvery), 5),
		events: map[Kind]*atomic.Int64{Missed: {}, Detail: {}}, tasks: map[taskOutcome]*atomic.Int64{{taskFetch, outcomeUnknown}: {}},
	}
	for _, task := range []string{taskCheck, taskFetch, taskList} {
		for _, outcome := range []string{outcomeOK, outcomeRefused, outcomeFailed} {
			w.tasks[taskOutcome{task, outcome}] = new(atomic.Int64)
		}
	}
	w.Skip = func(err error) {
		w.skipped.Add(1)
		w.warn("something is left out of a listing", "error", err)
	}
	return w
}

func (w *worker) warn(message string, attributes ...any) {
	if w.warnings.Allow() {
		w.log.Warn(message, attributes...)
	}
}

// ended counts a task, and returns its outcome.
func (w *worker) ended(ctx context.Context, task string, err error, attributes ...any) string {
	outcome, message := outcomeFailed, "making up for missed webhooks failed; it will be tried again"
	switch {
	case ctx.Err() != nil:
		return outcome
	case err == nil:
		outcome = outcomeOK
	case api.Refused(err):
		outcome, message = outcomeRefused, "the provider refuses the endpoint's API key"
	case api.Unknown(err) && task == taskFetch:
		outcome, message = outcomeUnknown, "the provider does not know what was asked for"
	}
	shown := map[string]bridge.Outcome{outcomeRefused: activity.KeyRefused, outcomeFailed: activity.AskFailed}[outcome]
	w.counter.Note(activity.Labels{Endpoint: w.Endpoint.Name, Outcome: cmp.Or(shown, activity.Asked), Reason: task})
	if w.tasks[taskOutcome{task, outcome}].Add(1); err != nil {
		w.warn(message, append(attributes, "task", task, "error", err)...)
	}
	return outcome
}

func (w *worker) start(ctx context.Context, pipeline *bridge.Pipeline, tasks *sync.WaitGroup) {
	w.Publish = func(ctx context.Context, event *bridge.Event, kind Kind) error {
		published, err := Ingest(ctx, pipeline, event)
		if published && kind == Missed {
			w.counter.Note(activity.Labels{Endpoint: w.Endpoint.Name, Outcome: activity.Missed})
		}
		if published {
			w.events[kind].Add(1)
			w.log.Info("published from the provider's API", "kind", kind, "type", event.Type, "subject", event.Subject, "id", event.ID)
		}
		return err
	}
	tasks.Go(func() { w.keepChecking(ctx) })
	if w.api().Fetch != nil {
		tasks.Go(func() { w.keepFetching(ctx) })
	}
	if w.api().List != nil || w.api().Changes != nil {
		tasks.Go(func() { w.keepListing(ctx) })
	}
}

// keepChecking finds a revoked key before it is needed.
func (w *worker) keepChecking(ctx context.Context) {
	for {
		tried, err := w.Check(ctx)
		if !tried {
			return
		}
		if w.ended(ctx, taskCheck, err); !pause.For(ctx, w.Interval) {
			return
		}
	}
}
