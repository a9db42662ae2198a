package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/history/search"
	"github.com/hookbus/hookbus/bridge/internal/input"
)

const maxIDLength = 1024

// found is a search.Found.
type found struct {
	Resources []resource      `json:"resources"`
	Truncated bool            `json:"truncated"`
	Progress  search.Progress `json:"progress"`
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

func findResources(ctx context.Context, s *session, query url.Values) (any, error) {
	id := input.Text(query.Get("id"))
	if id == "" || len(id) > maxIDLength {
		return nil, echo.NewHTTPError(http.StatusBadRequest, "give an id of at most 1024 bytes")
	}
	state, err := s.search.Find(ctx, id, query.Has("related"))
	result := found{[]resource{}, state.Truncated, state.Progress}
	for _, r := range state.Resources {
		result.Resources = append(result.Resources, resourceOf(r.Steps, r.Complete))
	}
	return result, err
}

func resourceOf(steps []*history.Step, complete bool) resource {
	current, certain := history.Current(steps)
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
