package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

const (
	// sortBytes is how much of what was missed is gathered, to be published in the order in which it happened.
	sortBytes = 8 << 20
	// reportSpan is the longest time that one report of changes covers.
	reportSpan = 24 * time.Hour
)

// listEvents publishes the events of a window that are wanted, and that the endpoint's topics lack.
func (a *Asker) listEvents(ctx context.Context, window api.Window, have *received, wanted func(*schema.Event) bool) error {
	if keeps := a.api().Keeps; keeps > 0 && time.Since(window.Since) > keeps {
		a.Skip(fmt.Errorf("all before %s, as %s keeps its events for no longer", time.Now().Add(-keeps).UTC().Format(time.DateOnly), a.Endpoint.Provider.Name))
	}
	var missed []bridge.Event
	size, since := 0, window.Since.Truncate(time.Second) // Some providers' times are whole seconds.
	flush := func() error {
		slices.Reverse(missed) // Most lists have the newest first, and that breaks ties.
		slices.SortStableFunc(missed, func(a, b bridge.Event) int { return a.Position().Rank(b.Position()) })
		for i := range missed {
			if err := a.Publish(ctx, &missed[i], Missed); err != nil {
				return err
			}
		}
		missed, size = nil, 0
		return nil
	}
	err := a.api().List(ctx, a.client(), window, func(body []byte) error {
		event, err := parse(bridge.Payload{Endpoint: a.Endpoint, Body: slices.Clone(body), Arrival: bridge.Listed})
		if err == nil && !event.Repeatable {
			err = errors.New("a listed event has no id")
		}
		switch {
		case err != nil:
			a.Skip(err)
		case event.Ordered() && (event.Time.Before(since) || event.Time.After(window.Until)):
		case !wanted(&event.Event), have.has(event.ID):
		case event.Environment != cmp.Or(a.Endpoint.Environment, event.Environment):
			return fmt.Errorf("the list has %s events, but the endpoint's environment is %s, so the key is another environment's", event.Environment, a.Endpoint.Environment)
		default:
			have.ids[idKey(event.ID)] = struct{}{}
			if missed, size = append(missed, event), size+len(body); size > sortBytes {
				return flush()
			}
		}
		return nil
	})
	return cmp.Or(err, flush())
}

// listChanges visits the payments that the provider says have changed in a window, later than the tables know.
func (a *Asker) listChanges(ctx context.Context, window api.Window, seen func(), visit func(api.Target) error) error {
	for part := window; part.Since.Before(window.Until); part.Since = part.Until {
		part.Until = slices.MinFunc([]time.Time{part.Since.Add(reportSpan), window.Until}, time.Time.Compare)
		var changes []api.Change
		flush := func() error {
			unknown, err := a.unknownChanges(ctx, changes)
			for _, change := range unknown {
				if err == nil {
					err = visit(change.Target)
				}
			}
			changes = nil
			return err
		}
		err := a.api().Changes(ctx, a.client(), part, func(change api.Change) error {
			seen()
			if changes = append(changes, change); len(changes) == 1000 {
				return flush()
			}
			return nil
		})
		if err = cmp.Or(err, flush()); err != nil {
			return err
		}
	}
	return nil
}

func (a *Asker) unknownChanges(ctx context.Context, changes []api.Change) ([]api.Change, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	if err := a.Tables.AwaitCurrent(ctx); err != nil {
		return nil, err
	}
	names := make([]payment.Report, len(changes))
	for i, change := range changes {
		names[i] = payment.Report{Scope: a.Endpoint.Provider.Name, Environment: a.Endpoint.Environment, PaymentID: change.ID}
	}
	known, err := a.Tables.Related(ctx, names)
	newest := map[string]time.Time{}
	for _, r := range known {
		if r.Time.After(newest[r.PaymentID]) {
			newest[r.PaymentID] = r.Time
		}
	}
	return slices.DeleteFunc(changes, func(c api.Change) bool { return !c.Time.IsZero() && !c.Time.After(newest[c.ID]) }), err
}
