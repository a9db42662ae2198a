package bridge

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/internal/buffers"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/schema"
)

// MaxRecord returns the size of the largest record batch that one body of the
// given size can become: its base64 copy, the longest envelope, and framing.
func MaxRecord(body int) int { return base64.StdEncoding.EncodedLen(body) + 16<<10 }

// route looks up where the event goes, and makes the redacted copies of its data.
func (d *Delivery) route(doc *jsonpass.Document) {
	d.Routes = d.Endpoint.Families[d.Event.Family]
	d.redacted = make([][]byte, len(d.Routes))
	for i, route := range d.Routes {
		if route.Redact != nil {
			d.redacted[i] = route.Redact.Append(make([]byte, 0, 1<<10), doc)
		}
	}
}

// publish sends a record on each route, and waits for all of them.
func (p *Pipeline) publish(ctx context.Context, d *Delivery) error {
	switch len(d.Routes) {
	case 0:
		return fmt.Errorf("the family %q has no topic", d.Event.Family)
	case 1:
		return p.send(ctx, d, 0)
	}
	var copies errgroup.Group
	for route := range d.Routes {
		copies.Go(func() error { return p.send(ctx, d, route) })
	}
	return copies.Wait()
}

func (p *Pipeline) send(ctx context.Context, d *Delivery, route int) error {
	event := &d.Event
	if d.Routes[route].Redact != nil {
		event = redact(d.Event, d.redacted[route])
	}
	head := buffers.Get(base64.StdEncoding.EncodedLen(len(event.DataBase64)))
	head.B = event.AppendHead(head.B)
	err := p.Publisher.Publish(ctx, Record{
		Topic: d.Routes[route].Topic, Key: []byte(event.Key()), Value: [...][]byte{head.B, event.Data, closingBrace}, TraceParent: d.TraceParent,
	})
	if err == nil { // Otherwise a write may still be reading it.
		head.Release()
	}
	return err
}

var closingBrace = []byte("}")

// redact replaces an event's data, and clears the attributes that would give
// away what is no longer in it. The subject stays, as it is the record's key.
func redact(event schema.Event, data []byte) *schema.Event {
	event.Data, event.Redacted = data, true
	for _, attribute := range [...]*string{
		&event.Account, &event.Status, &event.SubStatus, &event.TransactionID,
		&event.OrderID, &event.SubscriptionID, &event.ConsumerID,
	} {
		if !holds(data, *attribute) {
			*attribute = ""
		}
	}
	return &event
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
