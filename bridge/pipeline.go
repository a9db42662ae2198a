// Package bridge is the path of a delivery, and the small interfaces it needs:
//
//	receive → verify → normalize → claim → publish → confirm → 200
package bridge

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// ErrOverloaded refuses a delivery for which there is no memory to spare.
var ErrOverloaded = errors.New("too many bytes are in flight")

// Pipeline turns deliveries into Kafka records. It is safe for concurrent use.
type Pipeline struct {
	Dedupe    Deduper
	Publisher Publisher
	Observer  Observer

	// Timeout is how long after its receipt a delivery is answered at the latest.
	Timeout time.Duration
	// Window is how long Dedupe remembers an event.
	Window time.Duration
	// MaxWaiting bounds the memory of the bodies that wait for Redis or Kafka.
	MaxWaiting int64

	waiting atomic.Int64
}

// Deliver takes one delivery to its outcome, which it leaves in d. It does not
// end early when the sender hangs up: a record half sent is best finished.
// If the outcome is Unavailable, a write may still be reading d.Body.
func (p *Pipeline) Deliver(d *Delivery) {
	// The margin is for writing the answer.
	ctx, cancel := context.WithTimeout(context.Background(), p.Timeout-p.Timeout/50)
	defer cancel()
	d.Outcome, d.Err = p.deliver(ctx, d)
	p.Observer.Ended(d)
}

func (p *Pipeline) deliver(ctx context.Context, d *Delivery) (Outcome, error) {
	err := d.Endpoint.Auth.Verify(ctx, d)
	d.finish(StageVerify)
	if err != nil {
		return OutcomeOf(err), err
	}

	d.Normalize()
	d.finish(StageNormalize)
	p.Observer.Accepted(d)

	// Overload is judged only now, so that the log can name what was refused.
	size := int64(cap(d.Body))
	defer p.waiting.Add(-size)
	if p.waiting.Add(size) > p.MaxWaiting {
		return Unavailable, ErrOverloaded
	}

	var claim Claim
	if d.Event.Dedupe == schema.DedupeFirst || d.Origin != nil { // Its id is one that can come again.
		cluster, err := p.Publisher.ClusterID()
		if err != nil {
			return Unavailable, err
		}
		claim, err = p.Dedupe.Claim(ctx, Key{Cluster: cluster, Routes: d.Routes, ID: d.Event.ID})
		d.finish(StageClaim)
		switch {
		case errors.Is(err, ErrDuplicate):
			return Duplicate, nil
		case errors.Is(err, ErrContested):
			return Unavailable, err
		case err != nil: // In doubt, publish.
			d.Event.Dedupe = schema.DedupeUnchecked
		case d.Event.RecordedTime.Sub(d.Event.Time) > p.Window:
			d.Event.Dedupe = schema.DedupeAged
		}
	}

	err = p.publish(ctx, d)
	d.finish(StagePublish)
	if err != nil {
		if claim != nil {
			claim.Release()
		}
		return Unavailable, err
	}

	if claim != nil {
		claim.Confirm(ctx)
		d.finish(StageConfirm)
	}
	if d.Event.Type == schema.TypeQuarantined {
		return Quarantined, nil
	}
	return Published, nil
}
