package console

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/console/activity"
	"github.com/hookbus/hookbus/bridge/history/search"
	"github.com/hookbus/hookbus/bridge/internal/cached"
	"github.com/hookbus/hookbus/schema"
)

const (
	// statusWait bounds the wait for Kafka and Redis, as the page takes silence for a lost bridge.
	statusWait = 800 * time.Millisecond
	// outdatedAfter is the age at which a figure is no longer shown.
	outdatedAfter  = 12 * time.Second
	maxSuggestions = 100
)

// status is all that the page shows without being asked for an event.
type status struct {
	Now time.Time `json:"now"`
	// Replicas has those that are running. The first is the one that answers.
	Replicas []activity.Replica `json:"replicas"`
	// Alone says why the endpoints' figures are that replica's only.
	Alone        string         `json:"alone,omitempty"`
	Endpoints    []*endpoint    `json:"endpoints"`
	UnknownPaths *endpoint      `json:"unknownPaths"`
	Buffer       *buffer.Status `json:"buffer"`

	// Topics and Groups are null while they are not known, for the reason given if there is one.
	Topics      []topicStatus `json:"topics"`
	TopicsError string        `json:"topicsError,omitempty"`
	Groups      []group       `json:"groups"`
	GroupsError string        `json:"groupsError,omitempty"`
	// Types and Statuses are those of recent events, for the filter to suggest.
	Types    []string `json:"types"`
	Statuses []string `json:"statuses"`
}

type topicStatus struct {
	Name string `json:"name"`
	// Role is events, quarantine or dead-letters.
	Role    string    `json:"role"`
	Missing bool      `json:"missing,omitempty"`
	Records int64     `json:"records"`
	Newest  time.Time `json:"newest,omitzero"`
}

func (c *Console) status(ctx context.Context, s *session, _ url.Values) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	var result status
	var r *search.Recent
	var posted []activity.Replica
	var loading sync.WaitGroup
	loading.Go(func() { r, result.TopicsError = presentable(ctx, &s.search.Recent) })
	loading.Go(func() { result.Groups, result.GroupsError = presentable(ctx, &s.groups) })
	loading.Go(func() { posted, result.Alone = presentable(ctx, &s.replicas) })
	loading.Wait()

	self := c.self()
	if result.Alone = cmp.Or(result.Alone, describeError(*s.postFailure.Load())); result.Alone != "" {
		posted = nil
	}
	replicas := append([]activity.Replica{self}, slices.DeleteFunc(slices.Clone(posted), func(other activity.Replica) bool { return other.ID == self.ID })...)
	result.Now, result.Buffer = self.Posted, c.Buffer()
	for _, replica := range replicas {
		if replica.Series = nil; replica.Running(result.Now) {
			result.Replicas = append(result.Replicas, replica)
		}
	}
	var lastEvents map[string]time.Time
	if r != nil {
		result.Topics = s.describeTopics(r)
		lastEvents, result.Types, result.Statuses = survey(r)
	}
	result.Endpoints, result.UnknownPaths = describeEndpoints(s.Endpoints, activity.Sum(replicas), lastEvents, result.Now)
	return result, nil
}

// presentable returns the value if it may be shown as current, and otherwise why not.
func presentable[T any](ctx context.Context, figure *cached.Value[T]) (value T, reason string) {
	last, _ := figure.Get(ctx)
	switch {
	case last.Err != nil:
		return value, describeError(last.Err)
	case time.Since(last.At) > outdatedAfter:
		return value, "no answer yet"
	}
	return last.Value, ""
}

func (s *session) describeTopics(r *search.Recent) (all []topicStatus) {
	for _, topic := range s.Topics {
		t := topicStatus{Name: topic.Name, Role: "events", Missing: true}
		if topic.Name == s.Topics.Quarantine() {
			t.Role = "quarantine"
		} else if len(topic.Families) == 0 {
			t.Role = "dead-letters"
		}
		for _, span := range r.Spans {
			if span.Topic != topic.Name {
				continue
			}
			t.Missing, t.Records = false, t.Records+span.To-span.From
			if newest := r.Newest(span); len(newest) > 0 {
				t.Newest = later(t.Newest, newest[len(newest)-1].Record.Published)
			}
		}
		all = append(all, t)
	}
	return all
}

// survey returns when each source's last recent event was received, and the types and statuses seen.
func survey(r *search.Recent) (lastEvents map[string]time.Time, types, statuses []string) {
	lastEvents = map[string]time.Time{}
	seenTypes, seenStatuses := map[string]bool{}, map[string]bool{}
	for _, span := range r.Spans {
		newest := r.Newest(span)
		for i := range newest {
			if e := &newest[i].Event; e.Type != schema.TypeQuarantined {
				lastEvents[e.Source], seenTypes[e.Type], seenStatuses[e.Status] = later(lastEvents[e.Source], e.RecordedTime), true, true
			}
		}
	}
	suggest := func(seen map[string]bool) []string {
		delete(seen, "")
		return slices.Sorted(maps.Keys(seen))[:min(len(seen), maxSuggestions)]
	}
	return lastEvents, suggest(seenTypes), suggest(seenStatuses)
}
