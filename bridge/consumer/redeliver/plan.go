// Package redeliver has one consumer group handle chosen events again, without
// changing its offsets. It appends a copy of each to the original's topic,
// with a header that names the group.
package redeliver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/groups"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// Selection chooses events. An event must match every field that is set, and
// any one value of a list.
type Selection struct {
	Group string
	// Topics are where the originals are. Those that the group does not read are left out.
	Topics []string
	// DeadLetters, if set, is the topic from which to take the group's dead letters instead.
	DeadLetters string
	// From and Until are times of publishing, or of failing for dead letters.
	From, Until          kafka.Moment
	Subjects, Types, IDs []string
	// Reparse, if set, builds an envelope again from its data. The other fields choose among its results.
	Reparse func(*schema.Event) (schema.Event, error)
}

func (s *Selection) matches(e *schema.Event) bool {
	return (len(s.Subjects) == 0 || slices.Contains(s.Subjects, e.Subject) || slices.Contains(s.Subjects, e.Key())) &&
		(len(s.IDs) == 0 || slices.ContainsFunc(s.IDs, func(id string) bool { return strings.EqualFold(id, e.ID) })) &&
		schema.Types(s.Types).Match(e.Type)
}

// Copy is an event to redeliver.
type Copy struct {
	// TopicPartition and Offset are the original's.
	kafka.TopicPartition
	Offset  int64  `json:"offset"`
	ID      string `json:"id"`
	Type    string `json:"type"`
	Subject string `json:"subject,omitempty"`
	Status  string `json:"status,omitempty"`
	// Stale and UnknownOrder place it among its resource's other events in the topic.
	Stale        bool `json:"stale"`
	UnknownOrder bool `json:"unknownorder"`

	// source is where it is read from: the original, or its dead letter.
	source      location
	key         string
	destination int
	resource    schema.Resource
	stateless   bool
	// unscoped is set on an event of an earlier release, whose resource may have another key by now.
	unscoped bool
	position schema.Position
	// idExpires tells it from namesake, the next of the chosen events that have its id.
	idExpires time.Time
	namesake  *Copy
	// inLog says that the original is still in its topic, and waiting that so is a
	// copy which the group has yet to reach.
	inLog, waiting bool
	// It is outdated if the group has had a copy that was parsed again after reparsed.
	reparsed time.Time
	outdated bool
}

type location struct {
	kafka.TopicPartition
	offset int64
}

// named is an event's id within a topic.
type named struct{ topic, name string }

// Plan is what a redelivery would do.
type Plan struct {
	Group string `json:"group"`
	// Members counts the group's consumers that are running.
	Members int     `json:"members"`
	Copies  []*Copy `json:"events"`
	// Waiting counts the events left out because a copy is on its way to the group already.
	Waiting int `json:"waiting"`
	// Outdated counts those left out because the group has had them parsed again, which this would undo.
	Outdated int `json:"outdated"`
	// Unreadable counts the records that are not envelopes or cannot be parsed again, and Problem says why the first is not.
	Unreadable int    `json:"unreadable"`
	Problem    string `json:"problem,omitempty"`
	// Misplaced counts the dead letters from a partition that is gone, or from a
	// topic that was not chosen or that the group does not read.
	Misplaced int `json:"misplaced"`
	// Sent counts the copies that Kafka has acknowledged.
	Sent int `json:"sent"`

	made      time.Time
	selection Selection
	scanner   history.Scanner
	positions map[kafka.TopicPartition]groups.Position
	topics    []string
	sources   []read.Span
	byID      map[named]*Copy
}

// NewPlan reads the chosen range, and then the whole of the partitions concerned
// to see what came after each event. It changes nothing.
func NewPlan(ctx context.Context, scanner history.Scanner, selection Selection) (*Plan, error) {
	p := &Plan{
		Group: selection.Group, Copies: []*Copy{}, made: time.Now(), selection: selection, scanner: scanner,
		positions: map[kafka.TopicPartition]groups.Position{}, byID: map[named]*Copy{},
	}
	for _, step := range []func(context.Context) error{p.findGroup, p.choose, p.judge} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) findGroup(ctx context.Context) error {
	lags, err := groups.Offsets{Reader: p.scanner.Reader}.Lag(ctx, p.selection.Topics, p.Group)
	if err != nil {
		return err
	}
	if len(lags) == 0 {
		return fmt.Errorf("group %q reads none of these topics; give the deployment's --config, or name each --topic in full", p.Group)
	}
	for _, lag := range lags {
		p.Members, p.topics = lag.Members, append(p.topics, lag.Topic)
		for _, position := range lag.Partitions {
			p.positions[position.TopicPartition] = position
		}
	}
	return nil
}

func (p *Plan) choose(ctx context.Context) (err error) {
	s, topics, scanner := &p.selection, p.topics, p.scanner
	if s.DeadLetters != "" {
		topics = []string{s.DeadLetters}
	}
	if p.sources, err = scanner.Spans(ctx, topics, s.From, s.Until); err != nil {
		return err
	}
	if len(s.Subjects) > 0 && s.Reparse == nil {
		ids := map[string]bool{}
		for _, id := range s.Subjects {
			ids[id] = true
		}
		scanner.Keep = history.About(ids)
	}
	return scanner.Scan(ctx, p.sources, func(record read.Record) error {
		p.consider(record)
		return nil
	})
}

// read returns a record's event as its copy would have it. Unless it was parsed again, it has no payload.
func (p *Plan) read(record read.Record) (schema.Event, error) {
	if p.selection.Reparse == nil {
		return record.Attributes()
	}
	e, err := record.Event()
	if err != nil {
		return e, err
	}
	e, err = p.selection.Reparse(&e)
	e.Reparsed = p.made
	return e, err
}

func (p *Plan) consider(record read.Record) {
	source := location{record.TopicPartition, record.Offset}
	original := source
	if p.selection.DeadLetters != "" {
		letter := headers.ReadDeadLetter(record.Headers)
		if letter == nil || letter.Group != p.Group {
			return
		}
		original = location{kafka.TopicPartition{Topic: letter.Topic, Partition: letter.Partition}, letter.Offset}
	} else if headers.ReadRedelivery(record.Headers) != nil {
		return
	}
	e, err := p.read(record)
	_, groupReads := p.positions[original.TopicPartition]
	switch {
	case err != nil:
		p.Unreadable++
		p.Problem = cmp.Or(p.Problem, err.Error())
	case !p.selection.matches(&e), p.chosen(original.Topic, &e) != nil:
	case !groupReads:
		p.Misplaced++
	default:
		c := &Copy{
			TopicPartition: original.TopicPartition, Offset: original.offset, ID: e.ID, Type: e.Type, Subject: e.Subject, Status: e.Status,
			source: source, key: e.Key(), resource: e.Resource(), stateless: e.Stateless, unscoped: e.Unscoped(),
			position: e.Position(), reparsed: e.Reparsed, idExpires: e.IDExpires, namesake: p.byID[named{original.Topic, e.ID}],
		}
		p.Copies, p.byID[named{c.Topic, c.ID}] = append(p.Copies, c), c
	}
}

// chosen returns the chosen event of which one in a topic is a copy, or nil.
func (p *Plan) chosen(topic string, e *schema.Event) *Copy {
	c := p.byID[named{topic, e.ID}]
	for c != nil && !e.IsCopy(c.idExpires) {
		c = c.namesake
	}
	return c
}
