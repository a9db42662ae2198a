package bench

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
)

// mark stands in a body for the id that makes each delivery unique.
const mark = "00000000-0000-4000-8000-000000000000"

// body is a template of a delivery.
type body struct {
	provider *provider.Provider
	text     []byte
}

// workload is what is sent, and how the bridge is set up for it.
type workload struct {
	name   string
	bodies func() []body
	// peers is set where the plain baseline and Bento can do the same work.
	peers bool
	// twoReplicas shares the connections between two bridges on one Redis.
	twoReplicas bool
	// items, if set, is the number of events in each delivery.
	items int64
	// repeats, if set, is the number of events that are sent over and over.
	repeats                                     int64
	wrongSecret, tls, oauth2, redact, reconnect bool
	// delay is added to each round trip to Kafka and to Redis.
	delay time.Duration
	// bufferMax, if set, is the buffer's size, and brings in a relay that can stall Kafka.
	bufferMax string
	// keepsNoRejected turns the keeping of rejected requests off.
	keepsNoRejected bool
}

var workloads = []workload{
	{name: "payment", bodies: payments, peers: true},
	{name: "paylead", bodies: func() []body { return []body{sample(paylead.Provider, "reward_created")} }},
	{name: "chargeback", bodies: chargebacks(50_000), peers: true},
	{name: "limit", bodies: chargebacks(512 << 10), peers: true},
	{name: "mix", bodies: everyEvent},
	{name: "replicas", bodies: payments, twoReplicas: true},
	{name: "stripe", bodies: stripePayments},
	{name: "batch", bodies: batches, items: batchSize},
	{name: "duplicates", bodies: payments, peers: true, repeats: 1000},
	{name: "rejected", bodies: payments, wrongSecret: true},
	{name: "tls", bodies: payments, tls: true},
	{name: "oauth2", bodies: payments, oauth2: true},
	{name: "redaction", bodies: payments, redact: true},
	{name: "reconnect", bodies: payments, peers: true, reconnect: true},
	{name: "delay", bodies: payments, peers: true, delay: 5 * time.Millisecond},
}

// Workloads lists the workloads' names.
func Workloads() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

func findWorkload(name string) (workload, error) {
	if i := slices.Index(Workloads(), name); i >= 0 {
		return workloads[i], nil
	}
	return workload{}, fmt.Errorf("unknown workload %q; use %s", name, strings.Join(Workloads(), ", "))
}

// events is the number of events in a delivery.
func (w workload) events() int64 { return max(w.items, 1) }

// providers lists those that get an endpoint.
func (w workload) providers() registry.List {
	if own := w.bodies()[0].provider; !slices.Contains(registry.Native, own) {
		return append(slices.Clip(registry.Native), own)
	}
	return registry.Native
}

// copies is the number of records that an event becomes.
func (w workload) copies() int64 {
	if w.redact {
		return 2
	}
	return 1
}

// The baselines tell events apart by this key, as Yuno's guide advises.
var idempotencyKey = regexp.MustCompile(`"idempotency_key":"[^"]*"`)

func sample(p *provider.Provider, name string) body {
	text := p.Sample(provider.Sample{Name: name, Resource: mark, Time: time.Now()}).Body
	return body{p, idempotencyKey.ReplaceAll(text, []byte(`"idempotency_key":"`+mark+`"`))}
}

func payments() []body { return []body{sample(yuno.Provider, "payment.purchase")} }

// chargebacks lengthens the history of transactions to come just under a size.
func chargebacks(size int) func() []body {
	return func() []body {
		b := sample(yuno.Provider, "payment.chargeback")
		const history = `"transactions_history":[`
		before, after, _ := bytes.Cut(b.text, []byte(history))
		entry, _, _ := bytes.Cut(after, []byte(`],"fraud_screening"`))
		more := bytes.Repeat(slices.Concat(entry, []byte(",")), (size-len(b.text))/(len(entry)+1))
		b.text = slices.Concat(before, []byte(history), more, after)
		return []body{b}
	}
}

func everyEvent() (bodies []body) {
	for _, provider := range registry.Native {
		for _, kind := range provider.Catalog {
			bodies = append(bodies, sample(provider, kind.Name))
		}
	}
	return bodies
}

// resourceID is the id of the nth event. It is as long as mark.
func resourceID(n int64) string { return fmt.Sprintf("%s%012x", mark[:len(mark)-12], n) }
