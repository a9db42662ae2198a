package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/console/activity"
)

// settledAfter is how long after an error an endpoint that accepts deliveries is taken to be rid of it.
const settledAfter = time.Minute

// The states of an endpoint.
const (
	// stateFailing and stateRejecting mean that nothing has been accepted since a delivery was refused or rejected.
	stateFailing   = "failing"
	stateRejecting = "rejecting"
	stateTroubled  = "troubled"
	stateReceiving = "receiving"
	stateQuiet     = "quiet"
)

// endpoint is the last hour of one.
type endpoint struct {
	Name        string `json:"name"`
	Provider    string `json:"provider"`
	Environment string `json:"environment,omitempty"`
	State       string `json:"state"`
	// LastEvent is when one was last published. A quarantined body is no event.
	LastEvent  time.Time               `json:"lastEvent,omitzero"`
	Events     [activity.Minutes]int64 `json:"events"`
	Failures   [activity.Minutes]int64 `json:"failures"`
	Duplicates int64                   `json:"duplicates"`
	// Problems has the latest first.
	Problems []problem `json:"problems"`

	lastAccepted time.Time
	// buffered counts its events that wait in the buffer.
	buffered int64
}

type problem struct {
	activity.Labels
	// Text says what happened to the deliveries. Detail is the error's own text.
	Text   string `json:"text"`
	Detail string `json:"detail"`
	// Count is of the last hour. A problem that is not Over is listed for longer.
	Count int64     `json:"count"`
	Last  time.Time `json:"last"`
	Over  bool      `json:"over"`
}

// circumstances is what an endpoint is judged by, besides its own counts.
type circumstances struct {
	now time.Time
	// configured is since when every running replica has had its configuration.
	configured time.Time
	// lastEvents is by source.
	lastEvents map[string]time.Time
	buffer     *buffer.Status
	kafkaUp    bool
}

// describeEndpoints returns the configured endpoints, and the one that stands for all other paths.
func describeEndpoints(configured bridge.Endpoints, counted map[activity.Labels]*activity.Series, c circumstances) (all []*endpoint, unknown *endpoint) {
	byName := map[string]*endpoint{"": {Problems: []problem{}}}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		e := configured[name]
		last := c.lastEvents[e.Source()]
		byName[name] = &endpoint{Name: name, Provider: e.Provider.Name, Environment: string(e.Environment), LastEvent: last, lastAccepted: last, Problems: []problem{}}
		all = append(all, byName[name])
	}
	for _, queue := range c.buffer.Endpoints {
		if e := byName[queue.Endpoint]; e != nil {
			e.buffered = queue.Events - queue.Stuck
		}
	}
	for labels, series := range counted {
		if e := byName[labels.Endpoint]; e != nil {
			e.add(series, c.now)
		}
	}
	for _, e := range byName {
		e.judge(c)
	}
	return all, byName[""]
}

func (e *endpoint) add(series *activity.Series, now time.Time) {
	counts, total := series.PerMinute(now)
	switch series.Outcome {
	case bridge.Published:
		e.Events, e.LastEvent = counts, later(e.LastEvent, series.Last)
	case bridge.Duplicate:
		e.Duplicates = total
	case bridge.Acknowledged, activity.Recovered:
	default:
		for i, count := range counts {
			e.Failures[i] += count
		}
		e.Problems = append(e.Problems, problem{Labels: series.Labels, Text: problemText(series), Detail: series.Detail, Count: total, Last: series.Last})
		return
	}
	e.lastAccepted = later(e.lastAccepted, series.Last)
}

func problemText(series *activity.Series) string {
	switch {
	case series.Outcome == bridge.Rejected:
		return "rejected: " + series.Detail
	case series.Outcome == bridge.TooLarge:
		return "refused as too large"
	case series.Outcome != bridge.Unavailable:
		return string(series.Outcome)
	case series.Reason == activity.Buffered:
		return "answered 503, and buffered"
	case series.Reason == activity.BufferFull:
		return "answered 503, and turned away by the full buffer"
	}
	return "answered 503, and not buffered"
}

func (e *endpoint) judge(c circumstances) {
	for i := range e.Problems {
		e.Problems[i].Over = e.isOver(&e.Problems[i], c)
	}
	e.Problems = slices.DeleteFunc(e.Problems, func(p problem) bool { return p.Count == 0 && (p.Over || e.Name == "") })
	slices.SortFunc(e.Problems, func(a, b problem) int { return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.Reason, b.Reason)) })
	unanswered := func(outcome bridge.Outcome) bool {
		return slices.ContainsFunc(e.Problems, func(p problem) bool { return p.Outcome == outcome && !p.Over && p.Last.After(e.lastAccepted) })
	}
	switch {
	case unanswered(bridge.Unavailable):
		e.State = stateFailing
	case unanswered(bridge.Rejected):
		e.State = stateRejecting
	case slices.ContainsFunc(e.Problems, func(p problem) bool { return !p.Over }):
		e.State = stateTroubled
	case c.now.Sub(e.lastAccepted) < activity.Minutes*time.Minute:
		e.State = stateReceiving
	default:
		e.State = stateQuiet
	}
}

// isOver needs a sign that the cause has gone. Time alone is none, except for what happens to one body and not to the next.
func (e *endpoint) isOver(p *problem, c circumstances) bool {
	age, acceptedSince := c.now.Sub(p.Last), e.lastAccepted.After(p.Last)
	switch {
	case p.Reason == activity.Buffered, p.Reason == activity.BufferFull: // That it has drained shows that Kafka takes events.
		return e.buffered == 0 && c.buffer.Error == "" && age > activity.PostEvery && (c.kafkaUp || p.Reason == activity.Buffered)
	case p.Outcome == bridge.Unavailable:
		return acceptedSince && e.buffered == 0 && age > settledAfter
	case p.Outcome != bridge.Rejected:
		return p.Count == 0
	case acceptedSince:
		return age > settledAfter || c.configured.After(p.Last)
	}
	// Anyone can send a request with no signature, so that says little of an endpoint that has worked.
	return p.Count == 0 && p.Reason != bridge.ReasonMismatch && !e.lastAccepted.IsZero()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
