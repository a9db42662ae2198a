package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/console/activity"
)

// troubleFor is how long a problem marks an endpoint whose other deliveries succeed.
const troubleFor = 5 * time.Minute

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
}

type problem struct {
	activity.Labels
	Detail string    `json:"detail"`
	Count  int64     `json:"count"`
	Last   time.Time `json:"last"`
}

// describeEndpoints returns the configured endpoints, and the one that stands for all other paths.
func describeEndpoints(configured bridge.Endpoints, counted map[activity.Labels]*activity.Series, lastEvents map[string]time.Time, now time.Time) (all []*endpoint, unknown *endpoint) {
	byName := map[string]*endpoint{"": {Problems: []problem{}}}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		e := configured[name]
		byName[name] = &endpoint{Name: name, Provider: e.Provider.Name, Environment: string(e.Environment), LastEvent: lastEvents[e.Source()], Problems: []problem{}}
		all = append(all, byName[name])
	}
	for labels, series := range counted {
		if e := byName[labels.Endpoint]; e != nil {
			e.add(series, now)
		}
	}
	for _, e := range byName {
		slices.SortFunc(e.Problems, func(a, b problem) int { return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.Reason, b.Reason)) })
		e.State = e.state(now)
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
	case bridge.Acknowledged:
	default:
		for i, count := range counts {
			e.Failures[i] += count
		}
		if total > 0 {
			e.Problems = append(e.Problems, problem{series.Labels, series.Detail, total, series.Last})
		}
		return
	}
	e.lastAccepted = later(e.lastAccepted, series.Last)
}

func (e *endpoint) state(now time.Time) string {
	unanswered := func(outcome bridge.Outcome) bool {
		return slices.ContainsFunc(e.Problems, func(p problem) bool { return p.Outcome == outcome && p.Last.After(e.lastAccepted) })
	}
	switch {
	case unanswered(bridge.Unavailable):
		return stateFailing
	case unanswered(bridge.Rejected):
		return stateRejecting
	case len(e.Problems) > 0 && (now.Sub(e.Problems[0].Last) < troubleFor || e.Problems[0].Last.After(e.lastAccepted)):
		return stateTroubled
	case now.Sub(later(e.LastEvent, e.lastAccepted)) < activity.Minutes*time.Minute:
		return stateReceiving
	}
	return stateQuiet
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
