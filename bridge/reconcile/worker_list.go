package reconcile

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
)

// place is how far an endpoint's list has been read.
type place struct {
	Since time.Time `json:"since"`
	subscription
}

func (w *worker) keepListing(ctx context.Context) {
	for ctx.Err() == nil {
		limited, cancel := context.WithTimeout(ctx, listTimeout)
		if saved, claimed, _ := w.Tables.ClaimList(limited, w.Endpoint.Source(), w.Interval); claimed { // sync says when the database is down.
			w.ended(ctx, taskList, w.list(limited, saved))
		}
		cancel()
		pause.For(ctx, min(w.Interval/4, 15*time.Second))
	}
}

// list reads on from a place. It leaves the newest events to their webhooks, and saves a place
// some way back, as an event can appear in a list after later ones have.
func (w *worker) list(ctx context.Context, saved string) error {
	var at place
	if err := json.Unmarshal([]byte(cmp.Or(saved, "{}")), &at); err != nil {
		return err
	}
	now, margin := time.Now(), min(w.Interval/2, 5*time.Minute)
	have, err := w.scan(ctx, cmp.Or(at.Since, now.Add(-firstList)), at.subscription, nil)
	if err != nil {
		return err
	}
	window := api.Window{Since: cmp.Or(at.Since, have.first, now), Until: now.Add(-margin), Accounts: have.Accounts}
	switch learned := len(have.Accounts) > 0 || w.api().List != nil && len(have.Types)+len(w.Endpoint.API.Options.Types) > 0; {
	case !learned, !window.Since.Before(window.Until): // The place stays, until a webhook shows what to look for.
		window.Until = window.Since
	case w.api().List != nil:
		err = w.listEvents(ctx, window, have, func(e *schema.Event) bool { return have.takes(e, w.Endpoint.API.Options.Types) })
	default:
		err = w.listChanges(ctx, window, func() {}, func(target api.Target) error { return w.Tables.Enqueue(ctx, w.Endpoint.Source(), target) })
	}
	if err != nil {
		return err
	}
	at = place{slices.MaxFunc([]time.Time{window.Since, window.Until.Add(-2 * margin)}, time.Time.Compare), have.subscription}
	text, err := json.Marshal(at)
	return cmp.Or(err, w.Tables.SavePlace(ctx, w.Endpoint.Source(), string(text)))
}
