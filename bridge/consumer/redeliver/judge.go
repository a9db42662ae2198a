package redeliver

import (
	"context"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/history"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// judge marks each copy by all that its topic holds of the resource. The group's
// own memory would do, but a group without Redis loses it at the very restart
// that deploys a fix.
func (p *Plan) judge(ctx context.Context) error {
	if len(p.Copies) == 0 {
		return nil
	}
	latest, keys := make(map[located]*schema.Latest, len(p.Copies)), make(map[string]bool, len(p.Copies))
	for _, c := range p.Copies {
		latest[located{c.Topic, c.resource}], keys[c.key], keys[c.resource.Subject] = new(schema.Latest), true, true
	}
	spans, err := p.histories(ctx)
	if err != nil {
		return err
	}
	scanner := p.scanner
	if p.selection.Reparse == nil {
		scanner.Keep = history.About(keys)
	}
	firstExpiry := map[named]time.Time{}
	repeats := func(id named, e *schema.Event) bool {
		expires, seen := firstExpiry[id]
		if !seen && !e.IDExpires.IsZero() {
			firstExpiry[id] = e.IDExpires
		}
		return seen && !e.IsCopy(expires)
	}
	err = scanner.Scan(ctx, spans, func(record read.Record) error {
		if e, err := p.read(record); err == nil {
			if seen := latest[located{record.Topic, e.Resource()}]; seen != nil {
				*seen = seen.With(&e)
				seen.Repeated = repeats(named{record.Topic, e.ID}, &e) || seen.Repeated
			}
			p.recognise(record, &e)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, c := range p.Copies {
		c.Stale, c.UnknownOrder = latest[located{c.Topic, c.resource}].Judge(c.event())
		// Where the original has expired, so may have what came after it.
		c.UnknownOrder = c.UnknownOrder || !c.Stale && !c.inLog && !c.stateless
	}
	p.Waiting = p.leaveOut(func(c *Copy) bool { return c.waiting })
	p.Outdated = p.leaveOut(func(c *Copy) bool { return c.outdated })
	p.byID = nil
	return nil
}

func (p *Plan) leaveOut(chosen func(*Copy) bool) (count int) {
	before := len(p.Copies)
	p.Copies = slices.DeleteFunc(p.Copies, chosen)
	return before - len(p.Copies)
}

// located is a resource within a topic.
type located struct {
	topic string
	schema.Resource
}

// histories returns the partitions of the originals, those to which their keys go now, in case partitions
// were added, and those of their subjects, which were once the keys. It sends each copy to the second.
func (p *Plan) histories(ctx context.Context) ([]read.Span, error) {
	spans, err := p.scanner.Spans(ctx, p.topics, kafka.Earliest, kafka.Latest)
	partitions, wanted := map[string]int{}, map[kafka.TopicPartition]bool{}
	for _, span := range spans {
		partitions[span.Topic]++
	}
	anywhere := p.selection.Reparse != nil
	for _, c := range p.Copies {
		holding := func(key string) kafka.TopicPartition {
			return kafka.TopicPartition{Topic: c.Topic, Partition: kafka.Partition([]byte(key), max(partitions[c.Topic], 1))}
		}
		c.destination, anywhere = holding(c.key).Partition, anywhere || c.unscoped
		wanted[c.TopicPartition], wanted[holding(c.key)], wanted[holding(c.resource.Subject)] = true, true, true
	}
	return slices.DeleteFunc(spans, func(span read.Span) bool { return !wanted[span.TopicPartition] && !anywhere }), err
}

// recognise notes a record that is a chosen event's original, or an earlier copy of it.
func (p *Plan) recognise(record read.Record, e *schema.Event) {
	c := p.chosen(record.Topic, e)
	if c == nil {
		return
	}
	if earlier := headers.ReadRedelivery(record.Headers); earlier == nil {
		c.inLog = true
	} else if earlier.Group == p.Group {
		c.waiting = record.Offset >= p.positions[record.TopicPartition].Committed
		c.outdated = c.outdated || e.Reparsed.After(c.reparsed)
	}
}

// event has what the ordering rule needs. A plan may hold millions of copies, and keeps no more.
func (c *Copy) event() *schema.Event {
	e := &schema.Event{ID: c.ID, Status: c.Status, Stateless: c.stateless, Stage: c.position.Stage, Time: c.position.Time}
	if !e.Time.IsZero() {
		e.TimeSource = schema.TimeFromPayload
	}
	return e
}
