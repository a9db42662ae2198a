package search

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/topics"
	"github.com/hookbus/hookbus/schema"
)

// pass is one reading of some partitions for a search, from the newest record back.
type pass struct {
	mayMatch func(read.Record) bool
	matches  func(*history.Delivery) bool

	// ends has, for each partition, where it ended when the pass last looked.
	ends map[kafka.TopicPartition]int64
	// fresh was published after the pass began, and older before. Both are unread.
	fresh, older []read.Span
	done         int64
}

func newPass(spans []read.Span) *pass {
	p := &pass{ends: map[kafka.TopicPartition]int64{}, older: withoutEmpty(slices.Clone(spans))}
	for _, span := range spans {
		p.ends[span.TopicPartition] = span.To
	}
	return p
}

var quarantined = []byte(schema.TypeQuarantined)

// newPassByMention finds the events that have an id among their attributes or in their payload, in any partition.
func newPassByMention(spans []read.Span, id string) *pass {
	p, needle, escaped := newPass(spans), []byte(id), strings.ContainsAny(id, `"\`)
	p.mayMatch = func(record read.Record) bool { // A quarantined body is in base64.
		return escaped || bytes.Contains(record.Value, needle) || bytes.Contains(record.Head(), quarantined)
	}
	p.matches = func(d *history.Delivery) bool {
		return history.RefersTo(&d.Event, id) || slices.Contains(d.PayloadIDs, id)
	}
	return p
}

// newPassByKey finds the events of some resources, in the partitions that hold
// their keys. Consumers write the dead-letter topics, so those are read whole.
func newPassByKey(declared topics.Set, spans []read.Span, keys []string) *pass {
	wanted, holds := map[string]bool{}, map[kafka.TopicPartition]bool{}
	for _, key := range keys {
		wanted[key] = true
		for _, span := range read.Holding(spans, []byte(key)) {
			holds[span.TopicPartition] = true
		}
	}
	p := newPass(slices.DeleteFunc(slices.Clone(spans), func(span read.Span) bool {
		return !holds[span.TopicPartition] && len(declared.Named(span.Topic).Families) > 0
	}))
	p.mayMatch = func(record read.Record) bool { return wanted[string(record.Key)] }
	p.matches = func(d *history.Delivery) bool { return d.Event.ID != "" && wanted[string(d.Record.Key)] }
	return p
}

// update notes what has been published since, once the last such news is read.
func (p *pass) update(r *Recent) {
	if len(p.fresh) > 0 {
		return
	}
	for _, span := range r.Spans {
		if end, covered := p.ends[span.TopicPartition]; covered && end < span.To {
			span.From, p.ends[span.TopicPartition] = end, span.To
			p.fresh = append(p.fresh, span)
		}
	}
}

// read shortens unread, which is p.fresh or p.older, by the parts that scan has read.
func (p *pass) read(unread []read.Span, scan func(visitor) ([]read.Span, error), found func(history.Delivery)) error {
	chunks, err := scan(visitor{p.mayMatch, func(d history.Delivery) {
		if p.matches(&d) {
			found(d)
		}
	}})
	if err != nil {
		return err
	}
	for i, chunk := range chunks {
		unread[i].To, p.done = chunk.From, p.done+chunk.To-chunk.From
	}
	p.fresh, p.older = withoutEmpty(p.fresh), withoutEmpty(p.older)
	return nil
}

func (p *pass) left() (records int64) {
	for _, span := range slices.Concat(p.fresh, p.older) {
		records += span.To - span.From
	}
	return records
}

func withoutEmpty(spans []read.Span) []read.Span {
	return slices.DeleteFunc(spans, func(span read.Span) bool { return span.From >= span.To })
}
