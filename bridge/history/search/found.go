package search

import (
	"math"
	"slices"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/schema"
)

// Found is the state of a search.
type Found struct {
	// Resources has the one that was asked for first, and then the most recently changed.
	Resources []Resource
	// Truncated is set if older matches were left out.
	Truncated bool
	Progress  Progress

	complete map[string]bool
}

// Complete reports whether all the records with a key have been read.
func (f Found) Complete(key string) bool { return f.complete[key] }

// Resource is a payment, subscription, reward or the like, with its events in order.
type Resource struct {
	Steps []*history.Step
	// Complete is false while some of its events may be yet to be found.
	Complete bool
}

func (j *job) result() Found {
	pending, _ := j.next()
	result := Found{Truncated: j.truncated, Progress: Progress{Done: pending == nil}, complete: map[string]bool{}}
	for key, p := range j.followed {
		result.complete[key] = p.left() == 0 && !j.truncated
	}
	for _, p := range j.passes {
		result.Progress.Read, result.Progress.Left = result.Progress.Read+p.done, result.Progress.Left+p.left()
	}

	timeline := history.Timeline{MaxBytes: math.MaxInt}
	for _, hit := range j.hits {
		timeline.Add(hit)
	}
	steps, byResource := timeline.Steps(), map[schema.Resource][]*history.Step{}
	for _, s := range steps {
		byResource[s.Event.Resource()] = append(byResource[s.Event.Resource()], s)
	}
	for _, last := range slices.Backward(steps) {
		if own := byResource[last.Event.Resource()]; own[len(own)-1] == last {
			at := len(result.Resources)
			if last.Event.Subject == j.id {
				at = 0
			}
			result.Resources = slices.Insert(result.Resources, at, Resource{own, last.Event.Subject == "" || result.Complete(last.Event.Key())})
		}
	}
	return result
}
