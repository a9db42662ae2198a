// Package groups reads and resets the offsets of consumer groups.
package groups

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// NoOffset stands for an offset that a group has never committed.
const NoOffset = -1

// Offsets reads and resets those of a cluster's groups.
type Offsets struct{ *read.Reader }

// Position is where a group stands in a partition.
type Position struct {
	kafka.TopicPartition
	Committed int64 `json:"committed"`
	// Start is the oldest offset that retention has left, and End the next to be written.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// next is the offset that the group would read next, if it starts from the
// earliest wherever it has no offset that the partition holds.
func (p Position) next() int64 {
	if p.Committed > p.End {
		return p.Start
	}
	return max(p.Committed, p.Start)
}

// Lag is how far a group is behind in a topic.
type Lag struct {
	Group string `json:"group"`
	Topic string `json:"topic"`
	// Members counts the group's consumers that are connected.
	Members int `json:"members"`
	// Committed is false if the group reads the topic but has never committed in it.
	Committed bool `json:"committed"`
	// Lag counts the records that it has yet to commit, at most.
	Lag int64 `json:"lag"`
	// Uncommitted is the part of Lag in partitions where it has no commit. Kafka
	// cannot tell whether it will read those records, or started after them.
	Uncommitted int64 `json:"uncommitted"`
	// Expired counts those that retention removed before it read them.
	Expired int64 `json:"expired"`
	// Overdue is the part of Lag that was published more than OverdueAfter ago.
	Overdue int64 `json:"overdue"`
	State   State `json:"state"`
	// DeadLetters is the group's dead-letter topic, if its commits name one.
	DeadLetters string     `json:"dead_letters,omitempty"`
	Partitions  []Position `json:"partitions"`
}

// OverdueAfter is how long a record may wait for a group that is reading.
const OverdueAfter = time.Minute

// State is how a group is doing in a topic. It follows from what Kafka says now, so everyone who asks agrees on it.
type State string

// The states.
const (
	CaughtUp State = "caught up"
	Reading  State = "reading"
	// Behind has overdue records after a commit. The group is stalled, slow, or replaying.
	Behind State = "behind"
	// NotCommitted has records where it has no commit. It is stuck at the first, or else started after them.
	NotCommitted State = "has not committed"
	NotRunning   State = "not running"
)

// judge sums the partitions up, given each one's first offset that is not overdue.
func (l *Lag) judge(recent map[kafka.TopicPartition]int64) {
	behind := false
	for _, p := range l.Partitions {
		overdue := max(min(recent[p.TopicPartition], p.End)-p.next(), 0)
		if l.Lag, l.Overdue = l.Lag+p.End-p.next(), l.Overdue+overdue; p.Committed == NoOffset {
			l.Uncommitted += p.End - p.Start
		} else {
			l.Committed, l.Expired, behind = true, l.Expired+max(p.Start-p.Committed, 0), behind || overdue > 0
		}
	}
	switch {
	case l.Members == 0:
		l.State = NotRunning
	case l.Lag == 0:
		l.State = CaughtUp
	case behind:
		l.State = Behind
	case l.Overdue > 0 || !l.Committed:
		l.State = NotCommitted
	default:
		l.State = Reading
	}
}

// recentOffsets returns each partition's first offset that is not overdue, in the topics where any record waits.
func (g Offsets) recentOffsets(ctx context.Context, lags []Lag) (map[kafka.TopicPartition]int64, error) {
	var topics []string
	for _, lag := range lags {
		if slices.ContainsFunc(lag.Partitions, func(p Position) bool { return p.next() < p.End }) && !slices.Contains(topics, lag.Topic) {
			topics = append(topics, lag.Topic)
		}
	}
	spans, _, err := g.Existing(ctx, topics, kafka.At(time.Now().Add(-OverdueAfter)), kafka.Latest)
	recent := map[kafka.TopicPartition]int64{}
	for _, span := range spans {
		recent[span.TopicPartition] = span.From
	}
	return recent, err
}

// Lag reports on each group, or on the named ones, in those of the topics that
// it has committed in or subscribes to.
func (g Offsets) Lag(ctx context.Context, topics []string, names ...string) ([]Lag, error) {
	groups, err := g.describe(ctx, names)
	if err != nil {
		return nil, err
	}
	// After the commits, so that none of them is past the end.
	spans, err := g.Spans(ctx, topics, kafka.Earliest, kafka.Latest)
	if err != nil {
		return nil, err
	}
	lags := []Lag{}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		group := groups[name]
		for _, span := range spans {
			if !group.hasCommitted(span.Topic) && !slices.Contains(group.subscribed, span.Topic) {
				continue
			}
			if span.Partition == 0 {
				lags = append(lags, Lag{Group: name, Topic: span.Topic, Members: group.members, DeadLetters: group.deadLetters(span.Topic)})
			}
			last := &lags[len(lags)-1]
			last.Partitions = append(last.Partitions, group.position(span))
		}
	}
	recent, err := g.recentOffsets(ctx, lags)
	for i := range lags {
		lags[i].judge(recent)
	}
	return lags, err
}
