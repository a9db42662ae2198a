package reconcile

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema/payment"
)

// fetched is a state, and its event.
type fetched struct {
	api.State
	event  bridge.Event
	report payment.Report
}

// Fetch publishes what is new about a payment or a resource. Of a resource, it keeps a note in the ask.
func (a *Asker) Fetch(ctx context.Context, ask *payments.Ask) error {
	states, err := a.api().Fetch(ctx, a.client(), ask.Target)
	if err != nil {
		return err
	}
	all := make([]fetched, len(states))
	for i, state := range states {
		// Until it gets its real id, it needs only to differ from the others.
		if all[i], err = a.read(ask.Target, state, strconv.Itoa(i)); err != nil {
			return err
		}
	}
	if a.api().Resources && ask.Target.Name != "" {
		return a.publishResource(ctx, ask, all[0])
	}
	return a.publishNews(ctx, ask, all)
}

// read makes a state's event. Its id follows from the content and from what was known before it. So a fetch that
// is repeated before the first has been folded is a duplicate, but a state that a resource returns to is not.
func (a *Asker) read(target api.Target, state api.State, after string) (fetched, error) {
	event, err := parse(bridge.Payload{
		Endpoint: a.Endpoint.In(target.Environment), Body: state.Body, Arrival: bridge.Fetched,
		Name: strings.Join([]string{"fetched", a.Endpoint.Name, target.ID, target.Consumer, after, string(state.Content)}, "\n"),
	})
	if err == nil && event.Subject == "" {
		err = errors.New("an object of the answer has no id")
	}
	return fetched{state, event, payment.NewReport(&event.Event)}, err
}

func (a *Asker) publishAfter(ctx context.Context, target api.Target, f fetched, after string, kind Kind) (id string, err error) {
	if f, err = a.read(target, f.State, after); err != nil {
		return "", err
	}
	return f.event.ID, a.Publish(ctx, &f.event, kind)
}

func (a *Asker) publishResource(ctx context.Context, ask *payments.Ask, f fetched) error {
	digest := fmt.Sprintf("%x ", sha256.Sum256(f.Content))
	if strings.HasPrefix(ask.Fetched, digest) {
		return nil
	}
	id, err := a.publishAfter(ctx, ask.Target, f, ask.Fetched, Detail)
	if err == nil {
		ask.Fetched = digest + id
	}
	return err
}

func (a *Asker) publishNews(ctx context.Context, ask *payments.Ask, all []fetched) error {
	if err := a.Tables.AwaitCurrent(ctx); err != nil {
		return err
	}
	reports := make([]payment.Report, len(all))
	for i := range all {
		reports[i] = all[i].report
	}
	known, err := a.Tables.Related(ctx, reports)
	if err != nil {
		return err
	}
	for _, item := range news(known, reports) {
		if ask.Cause == payments.Hinted || ask.Cause == payments.Tied {
			item.kind = Detail
		}
		if _, err := a.publishAfter(ctx, ask.Target, all[item.index], item.after, item.kind); err != nil {
			return err
		}
	}
	// The hint was of one of a payment's objects. Its amount means little without the payment's.
	for _, history := range payment.Group(slices.Concat(known, reports)) {
		if whole := ask.Target; ask.Cause == payments.Hinted && whole.Name != "" && history.Name.ID != whole.ID && history.Fold().Amount == "" {
			whole.ID, whole.Name = history.Name.ID, ""
			return a.Fetch(ctx, &payments.Ask{Cause: ask.Cause, Target: whole})
		}
	}
	return nil
}
