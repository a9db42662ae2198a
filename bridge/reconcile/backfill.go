package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
)

// Progress is told how a backfill is going.
type Progress struct {
	// Scanned follows the reading of the topics.
	Scanned func(done, total int64)
	// Seen is called for each event or payment that is looked at.
	Seen func()
}

// Backfill publishes what is missing from a range of time. Where the provider has
// no list, it fetches the payments that the tables last heard of in that range. types, if any, replace the endpoint's own.
func (a *Asker) Backfill(ctx context.Context, since, until time.Time, types schema.Types, progress Progress) error {
	name, window := a.Endpoint.Provider.Name, api.Window{Since: since, Until: until}
	fetch := func(target api.Target) error {
		err := a.Fetch(ctx, &payments.Ask{Cause: payments.Changed, Target: target})
		if api.Unknown(err) {
			a.Skip(fmt.Errorf("%s: %w", target.ID, err))
			return nil
		}
		return err
	}
	switch asked := a.api(); {
	case asked.List == nil && len(a.Endpoint.Provider.PaymentFamilies) == 0, asked.List == nil && asked.Fetch == nil:
		return fmt.Errorf("%s has no list of events and no payments, so nothing says what to ask for", name)
	case asked.List == nil && a.Tables == nil:
		return fmt.Errorf("%s's payments are compared with sync's tables, but %w", name, payments.ErrNoDatabase)
	case asked.List == nil && asked.Changes == nil:
		return a.Tables.Updated(ctx, a.Endpoint, window, func(target api.Target) error {
			progress.Seen()
			return fetch(target)
		})
	}
	have, err := a.scan(ctx, since, subscription{}, progress.Scanned)
	switch {
	case err != nil:
		return err
	case a.api().List == nil && len(have.Accounts) == 0:
		return errors.New("no payment of this endpoint is in its topics, so its account is not known; run this again once one has come")
	case a.api().List == nil:
		window.Accounts = have.Accounts
		return a.listChanges(ctx, window, progress.Seen, fetch)
	case len(have.Types) == 0 && len(a.Endpoint.API.Options.Types)+len(types) == 0:
		return errors.New("no webhook of this endpoint is in its topics, so the types that it subscribes to are not known; give them with --type")
	}
	unmatched := slices.Clone(types)
	err = a.listEvents(ctx, window, have, func(e *schema.Event) bool {
		if progress.Seen(); len(types) == 0 {
			return have.takes(e, a.Endpoint.API.Options.Types)
		}
		unmatched = slices.DeleteFunc(unmatched, func(pattern string) bool { return schema.Types{pattern}.Match(e.Type) })
		return types.Match(e.Type)
	})
	if err == nil && len(unmatched) > 0 {
		a.Skip(fmt.Errorf("the types %q, as no event of the range has them", unmatched))
	}
	return err
}
