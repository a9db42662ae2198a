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
	"github.com/hookbus/hookbus/bridge/kafka/groups"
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
	// Concerns has the most harmful first.
	Concerns []concern `json:"concerns"`
	// Database is set where there is one, and so a view of payments.
	Database bool `json:"database"`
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
	Groups      []groups.Lag  `json:"groups"`
	GroupsError string        `json:"groupsError,omitempty"`
	// Types and Statuses are those of recent events, for the filter to suggest.
	Types    []string `json:"types"`
	Statuses []string `json:"statuses"`

	silent []activity.Replica
	// asking has the counts of the sync processes.
	asking                   map[activity.Labels]*activity.Series
	syncGroup, databaseError string
}

// The roles of a topic.
const roleEvents, roleQuarantine, roleDeadLetters = "events", "quarantine", "dead-letters"

type topicStatus struct {
	Name    string `json:"name"`
	Role    string `json:"role"`
	Missing bool   `json:"missing,omitempty"`
	// Forbidden is set on a dead-letter topic that the console cannot read. Groups are those that name it.
	Forbidden bool      `json:"forbidden,omitempty"`
	Groups    []string  `json:"groups,omitempty"`
	Records   int64     `json:"records"`
	Newest    time.Time `json:"newest,omitzero"`

	// unread is set on a dead-letter topic that has only just been found.
	unread bool
}

func (c *Console) status(ctx context.Context, s *session, _ url.Values) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	result := status{Database: s.tables.configured(), syncGroup: s.SyncGroup}
	var r *search.Recent
	var reading consumers
	var posted, syncs []activity.Replica
	var loading sync.WaitGroup
	loading.Go(func() { r, result.TopicsError = presentable(ctx, &s.search.Recent) })
	loading.Go(func() { reading, result.GroupsError = presentable(ctx, &s.groups) })
	loading.Go(func() { posted, result.Alone = presentable(ctx, &s.replicas) })
	loading.Go(func() { syncs, _ = presentable(ctx, &s.syncs) }) // It fails as the replicas' board does.
	if result.Database {
		loading.Go(func() { _, result.databaseError = presentable(ctx, &s.tables.probe) })
	}
	loading.Wait()

	self := c.self()
	if result.Alone = cmp.Or(result.Alone, describeError(*s.postFailure.Load())); result.Alone != "" {
		posted = nil
	}
	replicas := append([]activity.Replica{self}, slices.DeleteFunc(slices.Clone(posted), func(other activity.Replica) bool { return other.ID == self.ID })...)
	result.Now, result.Buffer, result.Groups = self.Posted, c.Buffer(), reading.lags
	result.silent, result.asking = activity.Silent(replicas, result.Now), activity.Sum(syncs)
	around := circumstances{now: result.Now, configured: self.Configured, buffer: result.Buffer}
	for _, replica := range replicas {
		if replica.Series = nil; replica.Running(result.Now) {
			result.Replicas = append(result.Replicas, replica)
			around.configured = slices.MinFunc([]time.Time{around.configured, replica.Configured}, time.Time.Compare)
		}
	}
	if around.kafkaUp = result.kafkaDown() == ""; r != nil {
		result.Topics = s.describeTopics(r, reading)
		around.lastEvents, result.Types, result.Statuses = survey(r)
	}
	result.Endpoints, result.UnknownPaths = describeEndpoints(s.Endpoints, activity.Sum(replicas), around)
	result.Concerns = result.concerns()
	return result, nil
}

// noAnswerYet is the reason for a figure that is still being loaded.
const noAnswerYet = "no answer yet"

// presentable returns the value if it may be shown as current, and otherwise why not.
func presentable[T any](ctx context.Context, figure *cached.Value[T]) (value T, reason string) {
	last, _ := figure.Get(ctx)
	switch {
	case last.Err != nil:
		return value, describeError(last.Err)
	case time.Since(last.At) > outdatedAfter:
		return value, noAnswerYet
	}
	return last.Value, ""
}

func (s *session) describeTopics(r *search.Recent, reading consumers) (all []topicStatus) {
	for _, name := range append(s.Topics.Names(), slices.Sorted(maps.Keys(reading.undeclared))...) {
		readable, undeclared := reading.undeclared[name]
		t := topicStatus{Name: name, Role: roleEvents, Missing: !undeclared, Forbidden: undeclared && !readable, unread: readable}
		if name == s.Topics.Quarantine() {
			t.Role = roleQuarantine
		} else if len(s.Topics.Named(name).Families) == 0 {
			t.Role = roleDeadLetters
		}
		for _, lag := range reading.lags {
			if lag.DeadLetters == name && !slices.Contains(t.Groups, lag.Group) {
				t.Groups = append(t.Groups, lag.Group)
			}
		}
		for _, span := range r.Spans {
			if span.Topic != name {
				continue
			}
			t.Missing, t.unread, t.Records = false, false, t.Records+span.To-span.From
			if newest := r.Newest(span); len(newest) > 0 {
				t.Newest = later(t.Newest, newest[len(newest)-1].Record.Published)
			}
		}
		all = append(all, t)
	}
	return all
}

// survey returns when each source's last recent webhook was received, and the types and statuses seen.
func survey(r *search.Recent) (lastEvents map[string]time.Time, types, statuses []string) {
	lastEvents = map[string]time.Time{}
	seenTypes, seenStatuses := map[string]bool{}, map[string]bool{}
	for _, span := range r.Spans {
		newest := r.Newest(span)
		for i := range newest {
			e := &newest[i].Event
			if e.Type == schema.TypeQuarantined {
				continue
			}
			if seenTypes[e.Type], seenStatuses[e.Status] = true, true; e.Origin == "" {
				lastEvents[e.Source] = later(lastEvents[e.Source], e.RecordedTime)
			}
		}
	}
	suggest := func(seen map[string]bool) []string {
		delete(seen, "")
		return slices.Sorted(maps.Keys(seen))[:min(len(seen), maxSuggestions)]
	}
	return lastEvents, suggest(seenTypes), suggest(seenStatuses)
}
