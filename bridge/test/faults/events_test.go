package faults

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/schema"
)

var (
	topicNames = []string{"payment", "rest", "quarantine", "expendable", "batches"}
	topicsYAML = strings.Replace(harness.FewTopics, "[yuno.payment]", "[yuno.payment], endpoints: [yuno]", 1) + `  - {name: shop, families: [yuno.payment], endpoints: [shop], partitions: 2}
  - {name: expendable, families: [yuno.report], partitions: 1}
  - {name: batches, families: [gocardless.other], partitions: 2}
  - {name: dead, partitions: 1}
payments: {partitions: 2}
`
)

// endpointsYAML has a secret for the endpoints of the senders that soon give up.
func endpointsYAML(secret, shopAPI string) string {
	return fmt.Sprintf(`endpoints: [
		{name: yuno, provider: yuno, hmac: {secrets: %[1]q}}, {name: paylead, provider: paylead, hmac: {secrets: %[1]q}},
		{name: once, provider: paylead, hmac: {secrets: %[2]q}}, {name: batches, provider: gocardless, hmac: {secrets: %[1]q}},
		{name: shop, provider: yuno, hmac: {secrets: %[2]q}, api: %[3]s}]`, harness.Secret, secret, shopAPI)
}

// kind is a sort of event that the providers send.
type kind struct {
	// provider gives the body and the schedule of retries.
	provider *provider.Provider
	name     string
	topic    string
	share    int
	habit    habit
}

type habit int

const (
	usual habit = iota
	// ambiguous events get an id of their own at each delivery.
	ambiguous
	// neverRetried events are sent once, whatever the answer.
	neverRetried
	// batched events are GoCardless's, several to a delivery.
	batched
)

var kinds = []kind{
	{yuno.Provider, "payment.purchase", "payment", 10, usual},
	{yuno.Provider, "payment.refund", "payment", 5, usual},
	{yuno.Provider, "subscription.pause", "rest", 30, usual},
	{yuno.Provider, "report.update", "expendable", 10, usual},
	{yuno.Provider, "", "quarantine", 1, ambiguous},
	{paylead.Provider, "reward_created", "rest", 25, usual},
	{paylead.Provider, "offer_ending_soon_date", "rest", 3, ambiguous},
	{paylead.Provider, "new_offer_available", "rest", 1, ambiguous},
	{paylead.Provider, "reward_created", "rest", 10, neverRetried},
	{paylead.Provider, "payments.confirmed", "batches", 5, batched},
}

func (k *kind) endpoint() string {
	return cmp.Or(map[habit]string{neverRetried: "once", batched: "batches"}[k.habit], k.provider.Name)
}

// event is one thing that happened at a provider, and what became of it. All
// new offers, having one body, are one event here, which must land for each 200.
type event struct {
	*kind
	round *round
	sent  time.Time

	// accepted is set by a 200, and buffered by a 503 that says so, or by a 401, as the request is then kept.
	accepted, buffered, gaveUp bool
	answered                   []string // the id in each 200 that has one
	landed                     []string // the id of each record
	places                     []place  // and where it is
	handled                    [groupCount][]string
}

type place struct {
	partition int
	offset    int64
}

// exempt reports whether the event went to a topic that was then deleted.
func (e *event) exempt() bool { return e.topic == "expendable" && e.sent.Before(e.round.exemptUntil) }

// owed reports whether a promise covers the event. The buffer's holds only while Redis keeps its data.
func (e *event) owed() bool {
	return !e.exempt() && (e.habit != neverRetried || e.accepted || e.buffered && !e.round.losesRedis)
}

// missingFrom reports whether ids lacks the event, or one of the ids that a 200 gave it.
func (e *event) missingFrom(ids []string) bool {
	return len(ids) == 0 || slices.ContainsFunc(e.answered, func(id string) bool { return !slices.Contains(ids, id) })
}

// delivery is a body, and the events in it.
type delivery struct {
	*kind
	body   []byte
	events []*event
}

var epoch = time.Now().UTC().Truncate(time.Second)

func stamp(t time.Time) []byte { return []byte(t.Format("2006-01-02T15:04:05.000000Z")) }

func (k *kind) template() []byte {
	switch {
	case k.habit == batched:
		return fmt.Appendf(nil, `{"id":"EV%[1]s","created_at":"%[1]s","resource_type":"payments","action":"confirmed","links":{"payment":"RESOURCE"}}`, stamp(epoch))
	case k.name == "":
		return fmt.Appendf(nil, "not JSON: RESOURCE %s", stamp(epoch))
	}
	sample := provider.Sample{Name: k.name, Resource: "RESOURCE", Time: epoch}
	if k.topic != "payment" {
		return k.provider.Sample(sample).Body
	}
	sample.Status = "SUCCEEDED" // A refund is then of a part.
	request := k.provider.Sample(sample)
	transaction := (&bridge.Endpoint{Provider: k.provider}).Events(request)[0].TransactionID
	return bytes.ReplaceAll(request.Body, []byte(transaction), stamp(epoch)) // Each event gets a transaction of its own.
}

// create makes up an event. Several timed ones share a resource, and all of Yuno's an idempotency key.
func (p *providers) create(r *round, k *kind, resource string) delivery {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.templates[k] == nil {
		p.templates[k] = k.template()
	}
	if p.count++; resource == "" {
		resource = fmt.Sprint("r", p.count)
		if k.provider == yuno.Provider || k.habit == batched {
			resource = fmt.Sprint("r", p.count/16)
		}
	}
	body := bytes.ReplaceAll(p.templates[k], []byte("RESOURCE"), []byte(resource))
	p.happened = slices.MaxFunc([]time.Time{time.Now().UTC(), p.happened.Add(time.Microsecond)}, time.Time.Compare)
	body = bytes.ReplaceAll(body, stamp(epoch), stamp(p.happened))
	e := p.bodies[sha256.Sum256(body)]
	if e == nil {
		e = &event{kind: k, round: r, sent: time.Now()}
		r.events, p.bodies[sha256.Sum256(body)] = append(r.events, e), e
		p.events++
	}
	if books := p.books[resource]; k.name == "payment.purchase" {
		p.books[resource] = account{books.captures + 1, books.refunds}
	} else if k.name == "payment.refund" {
		p.books[resource] = account{books.captures, books.refunds + 1}
	}
	return delivery{k, body, []*event{e}}
}

// batch puts events into one delivery.
func batch(items []delivery) delivery {
	all := delivery{kind: items[0].kind}
	var bodies [][]byte
	for _, item := range items {
		bodies, all.events = append(bodies, item.body), append(all.events, item.events...)
	}
	all.body = fmt.Appendf(nil, `{"events":[%s],"meta":{"webhook_id":"WB1"}}`, bytes.Join(bodies, []byte(",")))
	return all
}

// find returns the event whose bytes an envelope holds, or nil. The caller holds p.mu.
func (p *providers) find(envelope *schema.Event) *event {
	return p.bodies[sha256.Sum256(slices.Concat(envelope.DataBase64, envelope.Data))]
}
