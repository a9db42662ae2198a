package bridge

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/schema"
)

// ErrOverloaded refuses a delivery for which there is no memory to spare.
var ErrOverloaded = errors.New("too many bytes are in flight")

// MaxRecord returns the size of the largest record batch that one body of the
// given size can become: its base64 copy, the longest envelope, and framing.
func MaxRecord(body int) int { return base64.StdEncoding.EncodedLen(body) + 16<<10 }

// Ingest publishes the events that Kafka does not have yet, side by side, and
// returns a result for each. It settles their Dedupe attribute, and uses none of
// their bytes after it has returned. ctx must have a deadline.
func (p *Pipeline) Ingest(ctx context.Context, events []Event) []Result {
	results := make([]Result, len(events))
	if len(events) <= 1 {
		for i := range events {
			results[i] = p.ingest(ctx, &events[i])
		}
		return results
	}
	workers, sideBySide := int64(min(len(events), maxSideBySide)), p.limits().sideBySide
	if sideBySide.Acquire(ctx, workers) != nil {
		for i := range events {
			results[i] = Result{Event: &events[i]}.with(Unavailable, ErrOverloaded)
		}
		return results
	}
	defer sideBySide.Release(workers)
	var all sync.WaitGroup
	var taken atomic.Int64
	for range workers {
		all.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(events)); i = taken.Add(1) - 1 {
				results[i] = p.ingest(ctx, &events[i])
			}
		})
	}
	all.Wait()
	return results
}

func (p *Pipeline) ingest(ctx context.Context, event *Event) Result {
	result := Result{Event: event}

	// Overload is judged only now, so that the log can name what was refused.
	size := int64(buffers.Size(len(event.Data) + len(event.DataBase64)))
	defer p.waiting.Add(-size)
	if p.waiting.Add(size) > p.MaxWaiting || ctx.Err() != nil { // It spent its time waiting in line.
		return result.with(Unavailable, ErrOverloaded)
	}

	var claim Claim
	if event.Repeatable {
		var err error
		claim, err = p.claim(ctx, event)
		result.Claimed = time.Now()
		if errors.Is(err, ErrDuplicate) {
			return result.with(Duplicate, nil)
		} else if err != nil {
			return result.with(Unavailable, err)
		}
	}

	err := p.publish(ctx, event)
	result.Published = time.Now()
	if err != nil {
		if claim != nil {
			claim.Release()
		}
		return result.with(Unavailable, err)
	}

	if claim != nil {
		claim.Confirm()
	}
	if event.Type == schema.TypeQuarantined {
		return result.with(Quarantined, nil)
	}
	return result.with(Published, nil)
}

// claim takes the event's key. Redis knows only that Kafka once had an event, so
// it is a duplicate only if Kafka says that its topics are still the same ones.
// Where Redis does not answer, the claim may be nil.
func (p *Pipeline) claim(ctx context.Context, event *Event) (Claim, error) {
	key := event.key()
	destination, err := p.Publisher.Locate(ctx, event.Routes)
	for err == nil {
		var claim Claim
		key.Cluster, key.TopicIDs = destination.ClusterID, destination.TopicIDs
		switch claim, err = p.Dedupe.Claim(ctx, key); {
		case errors.Is(err, ErrDuplicate):
			if destination, err = p.Publisher.Relocate(ctx, event.Routes); err == nil && key.leadsTo(destination) {
				return nil, ErrDuplicate
			}
			continue
		case errors.Is(err, ErrContested):
			return nil, err
		case err != nil: // In doubt, publish.
			event.Dedupe = schema.DedupeUnchecked
		case event.RecordedTime.Sub(event.Time) > max(p.Window, key.Window):
			event.Dedupe = schema.DedupeAged
		}
		return claim, nil
	}
	return nil, err
}

// key is the event's Key, but for its destination.
func (e *Event) key() Key {
	key := Key{Routes: e.Routes, ID: e.ID, Window: e.Payload.Endpoint.Provider.RetryWindow(), Expires: e.IDExpires}
	if !key.Expires.IsZero() && time.Now().After(key.Expires) { // It was stored, and its id may be a later event's by now.
		key.ID, key.Expires = key.ID+"\n"+strconv.FormatInt(key.Expires.UnixNano(), 10), time.Time{}
	}
	return key
}

func (k Key) leadsTo(d Destination) bool {
	return k.Cluster == d.ClusterID && !slices.ContainsFunc(k.Routes, func(r Route) bool { return k.TopicIDs[r.Topic] != d.TopicIDs[r.Topic] })
}

// publish sends a record on each route, and waits for all of them.
func (p *Pipeline) publish(ctx context.Context, event *Event) error {
	switch len(event.Routes) {
	case 0:
		return fmt.Errorf("the family %q has no topic", event.Family)
	case 1:
		return p.send(ctx, event, 0)
	}
	var copies errgroup.Group
	reached := make([]string, len(event.Routes))
	for i, route := range event.Routes {
		copies.Go(func() (err error) {
			if !slices.Contains(event.Reached, route.Topic) {
				err = p.send(ctx, event, i)
			}
			if err == nil {
				reached[i] = route.Topic
			}
			return err
		})
	}
	err := copies.Wait()
	event.Reached = slices.DeleteFunc(reached, func(topic string) bool { return topic == "" })
	return err
}

func (p *Pipeline) send(ctx context.Context, event *Event, route int) error {
	envelope := event.Copy(route)
	head := buffers.Get(base64.StdEncoding.EncodedLen(len(envelope.DataBase64)))
	defer head.Release()
	head.B = envelope.AppendHead(head.B)
	return p.Publisher.Publish(ctx, Record{
		Topic: event.Routes[route].Topic, Key: envelope.Key(), TraceParent: event.Payload.TraceParent,
		Value: [...][]byte{head.B, envelope.Data, closingBrace},
	})
}

var closingBrace = []byte("}")
