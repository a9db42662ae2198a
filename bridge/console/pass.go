package console

import (
	"slices"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// pass is one reading of some partitions for a search, from the newest record back.
type pass struct {
	mayMatch func(read.Record) bool
	matches  func(*read.Delivery) bool

	// ends has, for each partition, where it ended when the pass last looked.
	ends map[kafka.TopicPartition]int64
	// fresh was published after the pass began, and history before. Both are unread.
	fresh, history []read.Span
	done           int64
}

func newPass(spans []read.Span) *pass {
	p := &pass{ends: map[kafka.TopicPartition]int64{}, history: withoutEmpty(slices.Clone(spans))}
	for _, span := range spans {
		p.ends[span.TopicPartition] = span.To
	}
	return p
}

// newPassByMention finds the events that refer to an id, in any partition.
func newPassByMention(spans []read.Span, id string) *pass {
	p, mentions := newPass(spans), read.Mentioning(id)
	p.mayMatch = func(record read.Record) bool { return mentions(record.Key, record.Value) }
	p.matches = func(d *read.Delivery) bool { return read.RefersTo(&d.Event, id) }
	return p
}

// newPassByKey finds the events of some resources, in the partitions that hold
// their keys. Consumers write the dead-letter topics, so those are read whole.
func newPassByKey(d *Deployment, spans []read.Span, keys []string) *pass {
	wanted, holds := map[string]bool{}, map[kafka.TopicPartition]bool{}
	for _, key := range keys {
		wanted[key] = true
		for _, span := range read.Holding(spans, []byte(key)) {
			holds[span.TopicPartition] = true
		}
	}
	p := newPass(slices.DeleteFunc(slices.Clone(spans), func(span read.Span) bool {
		return !holds[span.TopicPartition] && len(d.declared(span.Topic).Families) > 0
	}))
	p.mayMatch = func(record read.Record) bool { return wanted[string(record.Key)] }
	p.matches = func(d *read.Delivery) bool { return d.Event.ID != "" && wanted[string(d.Record.Key)] }
	return p
}

// update notes what has been published since, once the last such news is read.
func (p *pass) update(r *recent) {
	if len(p.fresh) > 0 {
		return
	}
	for _, span := range r.spans {
		if end, covered := p.ends[span.TopicPartition]; covered && end < span.To {
			span.From, p.ends[span.TopicPartition] = end, span.To
			p.fresh = append(p.fresh, span)
		}
	}
}

// read shortens unread, which is p.fresh or p.history, by the parts that scan has read.
func (p *pass) read(unread []read.Span, scan func(visitor) ([]read.Span, error), found func(read.Delivery)) error {
	chunks, err := scan(visitor{p.mayMatch, func(d read.Delivery) {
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
	p.fresh, p.history = withoutEmpty(p.fresh), withoutEmpty(p.history)
	return nil
}

func (p *pass) left() (records int64) {
	for _, span := range slices.Concat(p.fresh, p.history) {
		records += span.To - span.From
	}
	return records
}

func withoutEmpty(spans []read.Span) []read.Span {
	return slices.DeleteFunc(spans, func(span read.Span) bool { return span.From >= span.To })
}
