package console

import (
	"math"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// found is the state of a search.
type found struct {
	// Resources has the one that was asked for first, and then the most recently changed.
	Resources []resource `json:"resources"`
	// Truncated is set if older matches were left out.
	Truncated bool     `json:"truncated"`
	Progress  progress `json:"progress"`
}

// resource is a payment, subscription, reward or the like, with its events in order.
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

func (j *job) result() found {
	result := found{Resources: []resource{}, Truncated: j.truncated}
	pending, _ := j.next()
	result.Progress.Done = pending == nil
	for _, p := range j.passes {
		result.Progress.Read, result.Progress.Left = result.Progress.Read+p.done, result.Progress.Left+p.left()
	}

	timeline := read.Timeline{MaxBytes: math.MaxInt}
	for _, hit := range j.hits {
		hit.Topics = slices.Clone(hit.Topics) // The timeline adds to them, and the hit may be shared.
		timeline.Add(hit)
	}
	steps, byResource := timeline.Steps(), map[string][]*read.Step{}
	for _, s := range steps {
		byResource[s.Resource()] = append(byResource[s.Resource()], s)
	}
	for _, last := range slices.Backward(steps) {
		if own := byResource[last.Resource()]; own[len(own)-1] == last {
			place := len(result.Resources)
			if last.Event.Subject == j.id {
				place = 0
			}
			result.Resources = slices.Insert(result.Resources, place, resourceOf(own, j.isComplete(last.Event.Subject)))
		}
	}
	return result
}

func resourceOf(steps []*read.Step, complete bool) resource {
	current, certain := read.Current(steps)
	r := resource{Current: slices.Index(steps, current), Certain: certain, Complete: complete}
	for _, s := range steps {
		shown := step{rowOf(s.Delivery), s.At(), s.Event.Ordered(), s.Topics, s.Late, s.UnknownOrder, s.Copies}
		shown.Failures = nil
		for _, letter := range s.Failures {
			shown.Failures = append(shown.Failures, failure(letter))
		}
		r.Steps = append(r.Steps, shown)
	}
	return r
}
