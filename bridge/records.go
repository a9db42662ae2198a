package bridge

import (
	"bytes"
	"context"
	"encoding/base64"

	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/schema"
)

// MaxRecord returns the size of the largest record batch that one body of the
// given size can become: its base64 copy, the longest envelope, and framing.
func MaxRecord(body int) int { return base64.StdEncoding.EncodedLen(body) + 16<<10 }

// publish sends a record on each route, and waits for all of them.
func (p *Pipeline) publish(ctx context.Context, d *Delivery, payload Payload, routes []Route) error {
	if len(routes) == 1 {
		return p.send(ctx, d, routes[0], payload.encode(d.Event, routes[0]))
	}
	var copies errgroup.Group
	for _, route := range routes {
		value := payload.encode(d.Event, route)
		copies.Go(func() error { return p.send(ctx, d, route, value) })
	}
	return copies.Wait()
}

func (p *Pipeline) send(ctx context.Context, d *Delivery, route Route, value *buffers.Buffer) error {
	err := p.Publisher.Publish(ctx, Record{Topic: route.Topic, Key: []byte(d.Event.Key()), Value: value.B, TraceParent: d.TraceParent})
	if err == nil { // Otherwise a write may still be reading it.
		value.Release()
	}
	return err
}

func (p Payload) encode(event schema.Event, route Route) *buffers.Buffer {
	if route.Redact != nil {
		data := buffers.Get(len(event.Data))
		defer data.Release()
		data.B = route.Redact.Append(data.B, p.doc)
		redact(&event, data.B)
	}
	const usualEnvelope = 900
	value := buffers.Get(usualEnvelope + len(event.Data) + base64.StdEncoding.EncodedLen(len(event.DataBase64)))
	value.B = event.AppendJSON(value.B)
	return value
}

// redact replaces an event's data, and clears the attributes that would give
// away what is no longer in it. The subject stays, as it is the record's key.
func redact(event *schema.Event, data []byte) {
	event.Data, event.Redacted = data, true
	for _, attribute := range [...]*string{
		&event.Account, &event.Status, &event.SubStatus, &event.TransactionID,
		&event.OrderID, &event.SubscriptionID, &event.ConsumerID,
	} {
		if !holds(data, *attribute) {
			*attribute = ""
		}
	}
}

// holds reports whether a member of the JSON text has the value, as a string or a number.
func holds(data []byte, value string) bool {
	for _, form := range [...][2]string{{`"`, `"`}, {`:`, `,`}, {`:`, `}`}} {
		if value != "" && bytes.Contains(data, []byte(form[0]+value+form[1])) {
			return true
		}
	}
	return false
}
