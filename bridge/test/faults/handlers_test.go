package faults

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/schema"
)

// group is a consumer group that reads every topic.
type group int

const (
	library group = iota
	forwarded
	groupCount
)

func (g group) String() string { return [groupCount]string{"library", "forward"}[g] }

// ledger is a group's handler. It keeps each resource's state as the docs advise,
// and holds each mark against what it has really seen.
type ledger struct {
	*checker
	group     group
	resources map[[3]string]*resource
}

// resource has the times of its newest event, and of the one that counts as current.
type resource struct {
	newest, current time.Time
	// forgotten is how often Redis or a topic had lost its data when the newest came.
	forgotten int
}

func (c *checker) ledger(g group) *ledger {
	l := &ledger{c, g, map[[3]string]*resource{}}
	c.ledgers = append(c.ledgers, l)
	return l
}

func (l *ledger) handle(_ context.Context, got consumer.Event) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.find(&got.Event)
	if e == nil {
		l.breach("%v handled %s, which was never sent", l.group, got.ID)
		return nil
	}
	if got.Redelivered && !slices.Contains(e.handled[l.group], got.ID) {
		l.breach("%v got %s for the first time, marked as redelivered", l.group, got.ID)
	}
	e.handled[l.group] = append(e.handled[l.group], got.ID)

	key := [3]string{got.Provider, got.Family, got.Key()}
	r := l.resources[key]
	if r == nil {
		r = new(resource)
	}
	if got.Stale && !r.newest.After(got.Time) {
		l.breach("%v got %s marked as stale, though it had seen nothing later", l.group, got.ID)
	}
	if got.TimeSource != schema.TimeFromPayload {
		return nil
	}
	if got.UnknownOrder {
		l.breach("%v got %s marked as of unknown order, though it has a time of its own", l.group, got.ID)
	}
	if l.resources[key] = r; got.Time.After(r.newest) {
		r.newest, r.forgotten = got.Time, l.forgetting
	}
	if !got.Stale {
		r.current = got.Time
	}
	// A group whose memory was lost in between cannot know that this one is late.
	if r.forgotten != l.forgetting || r.forgotten%2 == 1 {
		r.current = r.newest
	}
	return nil
}

// ServeHTTP is the handler as a service behind `hookbus forward`.
func (l *ledger) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		w.WriteHeader(http.StatusBadRequest) // The forwarder was killed.
		return
	}
	var marks struct{ Stale, UnknownOrder, Redelivered bool }
	envelope, err := schema.Decode(body)
	if errors.Join(err, json.Unmarshal(body, &marks)) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_ = l.handle(request.Context(), consumer.Event{Event: envelope, Stale: marks.Stale, UnknownOrder: marks.UnknownOrder, Redelivered: marks.Redelivered})
}

// audit reports the resources that ended in an old state.
func (l *ledger) audit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, r := range l.resources {
		if !r.current.Equal(r.newest) {
			l.breach("%v takes an old state of %v for the current one", l.group, key)
		}
	}
}

// forget marks the beginning or the end of a fault that takes a group's memory away.
func (c *checker) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetting++
}

// unhandled counts the events of a round that some group is still owed.
func (c *checker) unhandled(r *round) (count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range r.events {
		if e.owed() && slices.ContainsFunc(c.ledgers, func(l *ledger) bool { return e.missingFrom(e.handled[l.group]) }) {
			count++
		}
	}
	return count
}

func TestTheLedgerReportsWrongMarksAndUnhandledEvents(t *testing.T) {
	for want, play := range map[string]func(early, late consumer.Event) []consumer.Event{
		"": func(early, late consumer.Event) []consumer.Event {
			early.Stale = true
			return []consumer.Event{late, early}
		},
		"takes an old state": func(early, late consumer.Event) []consumer.Event { return []consumer.Event{late, early} },
		"marked as stale": func(early, late consumer.Event) []consumer.Event {
			late.Stale = true
			return []consumer.Event{early, late}
		},
		"marked as redelivered": func(early, late consumer.Event) []consumer.Event {
			late.Redelivered = true
			return []consumer.Event{early, late}
		},
		"marked as of unknown ord": func(early, late consumer.Event) []consumer.Event {
			late.UnknownOrder = true
			return []consumer.Event{early, late}
		},
	} {
		c, r := &checker{providers: newProviders(1, nil)}, new(round)
		l := c.ledger(library)
		at := func(second int64) consumer.Event {
			data := c.create(r, &kinds[0], "p").body
			return consumer.Event{Event: schema.Event{ID: "id", Subject: "p", Time: time.Unix(second, 0), TimeSource: schema.TimeFromPayload, Data: data}}
		}
		for i, e := range play(at(1), at(2)) {
			require.Equal(t, 2-i, c.unhandled(r))
			require.NoError(t, l.handle(t.Context(), e))
		}
		if l.audit(); want == "" {
			require.Empty(t, c.breaches)
		} else {
			require.Contains(t, c.breaches[0], want)
		}
	}
}
