package reconcile

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

const (
	// learnFrom is how far back the topics are read to learn what an endpoint subscribes to.
	learnFrom = 7 * 24 * time.Hour
	// clockSkew is how long before its own time an event can have been published.
	clockSkew = 10 * time.Minute
	// maxLearned bounds each list of a subscription.
	maxLearned = 1000
)

// subscription is what an endpoint's webhooks show that it subscribes to.
type subscription struct {
	// Types has when each was last received.
	Types map[string]time.Time `json:"types"`
	// Accounts are those that payments have named. Own is set once a webhook has named none.
	Accounts []string `json:"accounts"`
	Own      bool     `json:"own"`
}

func (s *subscription) learn(e *schema.Event) {
	if last, known := s.Types[e.Type]; e.RecordedTime.After(last) && (known || len(s.Types) < maxLearned) {
		s.Types[e.Type] = e.RecordedTime
	}
	s.Own = s.Own || e.Account == ""
	if e.PaymentID != "" && e.Account != "" {
		s.Accounts = with(s.Accounts, e.Account)
	}
}

func with(sorted []string, text string) []string {
	if i, found := slices.BinarySearch(sorted, text); !found && len(sorted) < maxLearned {
		return slices.Insert(sorted, i, text)
	}
	return sorted
}

// takes reports whether an event would have been sent. Where types are configured, a learned one counts only while
// webhooks of it still come. So a type can be unsubscribed from, and yet a slip in the configuration loses none.
// A platform's list has its own events, which an endpoint for its connected accounts does not get.
func (s *subscription) takes(e *schema.Event, configured schema.Types) bool {
	if e.Account == "" && !s.Own && len(s.Accounts) > 0 {
		return false
	}
	last, learned := s.Types[e.Type]
	if len(configured) == 0 {
		return learned
	}
	return configured.Match(e.Type) || time.Since(last) < learnFrom
}

// received is what an endpoint's topics have of it. Unlike Redis, they cannot have forgotten.
type received struct {
	subscription
	// ids has the 32 digits of each event's id.
	ids map[[32]byte]struct{}
	// first is when the earliest webhook among those was received, or zero.
	first time.Time
}

func idKey(id string) (key [32]byte) {
	copy(key[:], id)
	return key
}

func (r *received) has(id string) bool {
	_, found := r.ids[idKey(id)]
	return found
}

// scan reads the endpoint's topics, for the ids of the events from a time on. If nothing has been learned, it looks further back.
func (a *Asker) scan(ctx context.Context, since time.Time, learned subscription, progress func(done, total int64)) (*received, error) {
	r := &received{subscription: learned, ids: map[[32]byte]struct{}{}}
	r.Types = map[string]time.Time{}
	maps.Copy(r.Types, learned.Types)
	since = since.Add(-clockSkew)
	from := since
	if week := time.Now().Add(-learnFrom); len(learned.Types) == 0 && week.Before(from) {
		from = week
	}
	spans, _, err := a.Reader.Existing(ctx, a.Endpoint.Topics(), kafka.At(from), kafka.Latest)
	if err != nil {
		return nil, err
	}
	source := a.Endpoint.Source()
	return r, history.Scanner{Reader: a.Reader, Unordered: true, Progress: progress}.Scan(ctx, spans, func(record read.Record) error {
		if !bytes.Contains(record.Head(), []byte(source)) {
			return nil
		}
		if event, err := record.Attributes(); err == nil && event.Source == source {
			r.add(&event, !record.Published.Before(since), a.api().List != nil)
		}
		return nil
	})
}

func (r *received) add(e *schema.Event, recent, keepID bool) {
	if recent && keepID {
		r.ids[idKey(e.ID)] = struct{}{}
	}
	if e.Origin != "" {
		return
	}
	if r.learn(e); recent && (r.first.IsZero() || e.RecordedTime.Before(r.first)) {
		r.first = e.RecordedTime
	}
}
