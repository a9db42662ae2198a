package payments

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
	"github.com/hookbus/hookbus/schema/payment"
)

// checkReport refuses what the bridge never writes. The database might refuse it too, and the whole batch with it.
func checkReport(r *payment.Report) error {
	actions := []schema.Action{"", schema.ActionAuthorization, schema.ActionCapture, schema.ActionCancellation, schema.ActionRefund, schema.ActionDispute}
	switch {
	case r.ID == "" || r.Provider == "" || r.Scope == "" || strings.Contains(r.Scope, "/"):
		return errors.New("its id, provider or scope is missing or malformed")
	case !fit(r.ID, r.Source, r.Provider, r.Scope, r.Subject, r.PaymentID, r.Account, r.OrderID, r.CustomerID, r.TransactionID, r.Currency):
		return fmt.Errorf("an attribute has a control character, or over %d bytes", provider.MaxAttribute)
	case !slices.Contains(actions, r.Action) || r.Result != "" && !slices.Contains(r.Action.Results(), r.Result):
		return errors.New("its action or result is not one that this release knows")
	case !isEnvironment(r.Environment):
		return errors.New("its environment is neither live nor sandbox")
	case slices.ContainsFunc([]schema.Amount{r.Amount, r.TransactionAmount, r.TotalCaptured, r.TotalRefunded}, func(a schema.Amount) bool {
		return schema.ParseAmount(string(a), 0, r.Currency) != a
	}):
		return errors.New("an amount is not an exact decimal with its currency's places")
	case r.Time.IsZero() && r.RecordedTime.IsZero() || !storable(r.Time, r.RecordedTime, r.Reparsed):
		return errors.New("a time is missing or out of range")
	}
	return nil
}

// checkChange is checkReport for what a change has besides its events.
func checkChange(c *payment.Change) error {
	name := payment.ParseKey(c.Key)
	if name.ID != c.PaymentID || name.ID == "" || name.Scope == "" || c.Provider == "" || name.Environment == "" ||
		!fit(name.Scope, name.ID, c.Provider, c.MergedInto, string(c.Previous)) || !isEnvironment(name.Environment) || !isEnvironment(c.Environment) ||
		c.Version < 1 || c.Version > math.MaxInt64/2 || slices.ContainsFunc([]time.Time{c.Created, c.Updated, c.Changed}, time.Time.IsZero) ||
		!storable(c.Created, c.Updated, c.Changed) {
		return errors.New("its key, version or times are malformed")
	}
	return nil
}

func fit(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return text != "" && !provider.Fit(text) })
}

func isEnvironment(e schema.Environment) bool {
	return e == "" || e == schema.EnvironmentLive || e == schema.EnvironmentSandbox
}

func storable(times ...time.Time) bool {
	return !slices.ContainsFunc(times, func(t time.Time) bool { return !t.IsZero() && (t.UTC().Year() < 2 || t.UTC().Year() > 9998) })
}
