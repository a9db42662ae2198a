package faults

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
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
	resources map[schema.Resource]*resource
	// slow has each event take a while, and down has a proxy answer in the service's place.
	slow, down atomic.Bool
}

// resource has the times of its newest event, and of the one that counts as current.
type resource struct {
	newest, current time.Time
	// asked is set while the state is one that the handler would have fetched.
	asked   bool
	history []handling
	// wrong is what a mark got wrong, if any did.
	wrong string
}

type handling struct {
	*event
	at, happened                time.Time
	member                      string
	stale, unknown, redelivered bool
}

// period is some time during and after a fault. Its end is zero while that lasts.
type period struct{ from, until time.Time }

func (c *checker) ledger(g group) *ledger {
	l := &ledger{checker: c, group: g, resources: map[schema.Resource]*resource{}}
	c.ledgers = append(c.ledgers, l)
	return l
}

func (l *ledger) handle(member string, got consumer.Event) {
	if l.slow.Load() {
		time.Sleep(50 * time.Millisecond)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.find(&got.Event)
	if e == nil {
		l.breach("%v handled %s, which was never sent", l.group, got.ID)
		return
	}
	r := l.resources[got.Resource()]
	if r == nil {
		r = new(resource)
		l.resources[got.Resource()] = r
	}
	r.history = append(r.history, handling{e, time.Now(), got.Time, member, got.Stale, got.UnknownOrder, got.Redelivered})
	r.wrong = cmp.Or(r.wrong, l.judgeMarks(r, e, got))
	e.handled[l.group] = append(e.handled[l.group], got.ID)
	if !got.Ordered() || got.Stale {
		return
	}
	if r.current, r.asked = got.Time, got.UnknownOrder; got.Time.After(r.newest) {
		r.newest = got.Time
	}
}

func (l *ledger) judgeMarks(r *resource, e *event, got consumer.Event) (wrong string) {
	doubtful := func(p period) bool {
		return p.from.Before(time.Now()) && (p.until.IsZero() || got.Time.Before(p.until))
	}
	switch {
	case got.Redelivered && !slices.Contains(e.handled[l.group], got.ID):
		return "got a new event marked as redelivered"
	case got.Stale && !r.newest.After(got.Time):
		return "got an event marked as stale, though it had seen nothing later"
	case got.UnknownOrder && got.Ordered() && !slices.ContainsFunc(l.mayDoubt, doubtful):
		return "got an event marked as of unknown order, though nothing since could have cost it its memory"
	}
	return ""
}

func (l *ledger) handler(member string) consumer.Handler {
	return func(_ context.Context, e consumer.Event) error {
		l.handle(member, e)
		return nil
	}
}

// ServeHTTP is the handler as a service behind `hookbus forward`.
func (l *ledger) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil || l.down.Load() {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	var marks struct{ Stale, UnknownOrder, Redelivered bool }
	envelope, err := schema.Decode(body)
	if errors.Join(err, json.Unmarshal(body, &marks)) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	l.handle(request.URL.Path[1:], consumer.Event{Event: envelope, Stale: marks.Stale, UnknownOrder: marks.UnknownOrder, Redelivered: marks.Redelivered})
}

// audit reports the resources that had a wrong mark, or ended in an old state with none.
func (l *ledger) audit() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, r := range l.resources {
		if !r.asked && !r.current.Equal(r.newest) {
			r.wrong = cmp.Or(r.wrong, "takes an old state for the current one")
		}
		if r.wrong != "" {
			l.breach("%v %s, of %v:%s", l.group, r.wrong, key, r.story())
		}
	}
}

// story has a line for each time that the handler got one of the resource's events.
func (r *resource) story() (text string) {
	const clock = "15:04:05.000000"
	for _, h := range r.history {
		text += fmt.Sprintf("\n  %s member %s: happened %s during %v, {partition offset} %v, stale=%t unknownorder=%t redelivered=%t",
			h.at.UTC().Format(clock), h.member, h.happened.Format(clock), h.round.faults, h.places, h.stale, h.unknown, h.redelivered)
	}
	return text
}

// allowDoubt marks the beginning of a fault that may cost a group its memory. end must follow.
func (c *checker) allowDoubt() (end func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mayDoubt = append(c.mayDoubt, period{from: time.Now()})
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.mayDoubt[len(c.mayDoubt)-1].until = time.Now().Add(10 * time.Second) // The library allows that much for the replicas' clocks.
	}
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
		"stale=false unknownorder=false": func(early, late consumer.Event) []consumer.Event { return []consumer.Event{late, early} },
		"takes an old state":             func(early, late consumer.Event) []consumer.Event { return []consumer.Event{late, early} },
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
			l.handle("0", e)
		}
		if l.audit(); want == "" {
			require.Empty(t, c.breaches)
		} else {
			require.Contains(t, c.breaches[0], want)
		}
	}
}
