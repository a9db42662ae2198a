package console

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/history/search"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/payments"
	"github.com/hookbus/hookbus/schema/payment"
)

const maxIDLength = 1024

// maxKnown is how many payments a search takes from the database.
const maxKnown = 20

// found is a search.Found, with the events of each payment put together.
type found struct {
	Payments  []foundPayment  `json:"payments"`
	Resources []resource      `json:"resources"`
	Truncated bool            `json:"truncated"`
	Progress  search.Progress `json:"progress"`
	// NoDatabase is set where there is one, but it could not be read.
	NoDatabase bool `json:"noDatabase,omitempty"`
}

// foundPayment is the fold of all that Kafka and the database have of a payment.
type foundPayment struct {
	payment.Payment
	Key   string `json:"key"`
	Steps []step `json:"steps"`
	// Stored counts the events that only the database has, as they have expired or are yet to be found.
	Stored int `json:"stored"`
	// Complete is false while some of its events may be yet to be found.
	Complete bool `json:"complete"`

	updated time.Time
}

// resource is a subscription, a reward or anything else that is no payment's, with its events in order.
type resource struct {
	Steps []step `json:"steps"`
	// Current is the index of the step that gives its status. It is Certain
	// unless the ordering rule leaves room for another.
	Current int  `json:"current"`
	Certain bool `json:"certain"`
	// Complete is false while some of its events may be yet to be found.
	Complete bool `json:"complete"`
}

type step struct {
	row
	At time.Time `json:"at"`
	// Timed is false where At is only the time of receipt.
	Timed        bool     `json:"timed"`
	Topics       []string `json:"topics"`
	Late         bool     `json:"late,omitempty"`
	UnknownOrder bool     `json:"unknownOrder,omitempty"`
	Copies       int      `json:"copies,omitempty"`
}

func findResources(ctx context.Context, s *session, query url.Values) (any, error) {
	id := input.Text(query.Get("id"))
	if id == "" || len(id) > maxIDLength {
		return nil, echo.NewHTTPError(http.StatusBadRequest, "give an id of at most 1024 bytes")
	}
	related := query.Has("related")
	known, errKnown := s.knownPayments(ctx, id, related)
	var leads []string
	for _, r := range known {
		leads = append(leads, r.PaymentID)
	}
	state, err := s.search.Find(ctx, id, related, leads...)
	if err != nil {
		return nil, err
	}
	result := found{Resources: []resource{}, Truncated: state.Truncated || len(known) == maxKnown, Progress: state.Progress}
	var reports, stored []payment.Report
	for _, r := range state.Resources {
		for _, step := range r.Steps {
			reports = append(reports, payment.NewReport(&step.Event))
		}
	}
	if s.tables.configured() && errKnown == nil {
		limited, cancel := context.WithTimeout(ctx, lookupWait)
		defer cancel()
		stored, errKnown = s.tables.related(limited, slices.Concat(reports, known))
	}
	result.NoDatabase = errKnown != nil
	result.gather(state, payment.Group(slices.Concat(reports, stored)), id)
	return result, nil
}

// knownPayments names the payments that the database has under an id.
func (s *session) knownPayments(ctx context.Context, id string, related bool) (names []payment.Report, err error) {
	if !s.tables.configured() {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupWait)
	defer cancel()
	changes, err := s.tables.find(ctx, payments.Query{ID: id, Limit: maxKnown})
	for _, change := range changes {
		if name := payment.ParseKey(change.Key); related || name.ID == id || len(changes) == 1 {
			names = append(names, payment.Report{Scope: name.Scope, Environment: name.Environment, PaymentID: name.ID})
		}
	}
	return names, err
}

// gather gives each payment its steps, and leaves the others to their resources. The one that was asked for comes first.
func (f *found) gather(state search.Found, histories []payment.History, id string) {
	f.Payments = make([]foundPayment, len(histories))
	owners := map[string]*foundPayment{}
	for i, h := range histories {
		p := &f.Payments[i]
		*p = foundPayment{Payment: h.Fold(), Key: h.Name.Key(), Steps: []step{}, Complete: state.Complete(h.Name.ID)}
		for _, r := range h.Reports {
			if p.updated = later(p.updated, cmp.Or(r.Time, r.RecordedTime)); owners[r.ID] == nil {
				owners[r.ID], p.Stored = p, p.Stored+1
			}
		}
	}
	for _, r := range state.Resources {
		var others []*history.Step
		for _, s := range r.Steps {
			if p := owners[s.Event.ID]; p != nil {
				p.Steps, p.Stored, p.Complete = append(p.Steps, stepOf(s)), max(p.Stored-1, 0), p.Complete && r.Complete
			} else {
				others = append(others, s)
			}
		}
		if others != nil {
			f.Resources = append(f.Resources, resourceOf(others, r.Complete))
		}
	}
	for _, p := range f.Payments {
		// Otherwise each object's own order is the best that is known.
		if !slices.ContainsFunc(p.Steps, func(s step) bool { return !s.Timed }) && slices.ContainsFunc(p.Steps, func(s step) bool { return s.Event.Subject != p.PaymentID }) {
			slices.SortStableFunc(p.Steps, func(a, b step) int { return cmp.Or(a.At.Compare(b.At), a.Published.Compare(b.Published)) })
		}
	}
	asked := func(p foundPayment) int { return map[bool]int{true: 1}[p.PaymentID == id] }
	slices.SortStableFunc(f.Payments, func(a, b foundPayment) int { return cmp.Or(asked(b)-asked(a), b.updated.Compare(a.updated)) })
}

func resourceOf(steps []*history.Step, complete bool) resource {
	current, certain := history.Current(steps)
	r := resource{Current: slices.Index(steps, current), Certain: certain, Complete: complete}
	for _, s := range steps {
		r.Steps = append(r.Steps, stepOf(s))
	}
	return r
}

func stepOf(s *history.Step) step {
	shown := step{rowOf(s.Delivery), s.At(), s.Event.Ordered(), s.Topics, s.Late, s.UnknownOrder, s.Copies}
	shown.Failures = nil
	for _, letter := range s.Failures {
		shown.Failures = append(shown.Failures, failure(letter))
	}
	return shown
}
