package declared

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"math/big"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// sample is a declaration's example of an event.
type sample struct {
	reader *reader
	batch  *provider.Batch
	header http.Header
	body   []byte
	// event is what the example gives.
	event schema.Event
}

// samples makes the catalog and the scenarios from the examples, which it thereby tests.
func (c *compiler) samples(d *Declaration) {
	p, byName, bySteps := c.provider, map[string]*sample{}, map[string]*sample{}
	for i, given := range d.Samples {
		key := mistake.Index("samples", i)
		if s, name := c.sample(key, given); byName[name] != nil {
			c.fail(key+".body", "is a second sample of %s; keep one", name)
		} else if s != nil {
			byName[name], p.Catalog = s, append(p.Catalog, provider.EventType{Name: name, Status: s.event.Status, Summary: given.Summary})
		}
	}
	p.Scenarios = map[string][]provider.Sample{}
	for _, scenario := range slices.Sorted(maps.Keys(d.Scenarios)) {
		if len(d.Scenarios[scenario]) < provider.MinScenario {
			c.fail("scenarios."+scenario, "needs at least %d samples, so that one can come late", provider.MinScenario)
		}
		for i, given := range d.Scenarios[scenario] {
			key := mistake.Index("scenarios."+scenario, i)
			s, name := c.sample(key, given)
			bySteps[key], p.Scenarios[scenario] = s, append(p.Scenarios[scenario], provider.Sample{Name: name, Step: key})
		}
	}
	p.Sample = func(wanted provider.Sample) provider.Request {
		if step := bySteps[wanted.Step]; step != nil {
			return step.play(wanted)
		}
		return byName[wanted.Name].vary(wanted)
	}
}

// sample returns nil after a mistake.
func (c *compiler) sample(key string, given Sample) (_ *sample, name string) {
	p := c.provider
	s := &sample{reader: c.reader, batch: p.Batch, header: http.Header{}, body: []byte(given.Body)}
	for name, value := range given.Headers {
		s.header.Set(name, value)
	}
	if compact, err := jsontext.AppendFormat(nil, s.body, jsontext.PreserveRawStrings(true)); err == nil {
		s.body = compact
	}
	events := bridge.Parse(bridge.Payload{Endpoint: &bridge.Endpoint{Name: p.Name, Provider: p}, Body: s.body, Kept: p.Keep(s.header), Received: endOfTime})
	switch {
	case len(events) != 1:
		c.fail(key+".body", "gives %d events; a sample has exactly one", len(events))
	case events[0].Type == schema.TypeQuarantined:
		c.fail(key+".body", "would be quarantined, as %s; correct it, or event.type", events[0].Reason)
	default:
		s.event = events[0].Event
		return s, strings.TrimPrefix(s.event.Type, p.Name+".")
	}
	return nil, ""
}

// play returns a scenario's step for a resource. Its amounts stay, as they add up with those of the other steps.
func (s *sample) play(wanted provider.Sample) provider.Request {
	id, _ := json.Marshal(wanted.Resource) // Strings always marshal.
	own := *s
	own.body = bytes.ReplaceAll(s.body, []byte("$id"), id[1:len(id)-1])
	return own.vary(provider.Sample{Name: wanted.Step + wanted.Resource, Account: wanted.Account, Time: wanted.Time})
}

// variation gathers the changes to a sample.
type variation struct {
	source
	header http.Header
	edits  []jsonpass.Edit
}

// vary returns the example with the wanted values in the places that the declaration
// reads them from, and with an id that follows from them.
func (s *sample) vary(wanted provider.Sample) provider.Request {
	doc, _ := jsonpass.ParseBatch(s.body) // It was parsed when it was loaded.
	defer doc.Release()
	v := &variation{source: source{doc.Root(), &provider.Draft{Event: schema.Event{Headers: s.event.Headers}}}, header: s.header.Clone()}
	for v.body = range s.batch.Payloads(doc.Root()) {
		break
	}
	_, rule := s.reader.rule(v.source)

	v.put(rule.subject, wanted.Resource)
	if s.event.PaymentID == s.event.Subject {
		v.put(rule.paymentID, wanted.Resource)
	}
	v.put(rule.account, wanted.Account)
	v.put(rule.status, wanted.Status)
	id, _ := rule.id.find(v.source)
	sum := sha256.Sum256(fmt.Append(nil, wanted.Name, wanted.Resource, wanted.Time.UnixNano()))
	v.put(rule.id, id[:strings.LastIndex(id, "_")+1]+hex.EncodeToString(sum[:12]))
	if old, at := rule.findTime(v.source); !wanted.Time.IsZero() {
		spelled := wanted.Time.UTC().Format("2006-01-02T15:04:05.000Z")
		if unit := input.UnixUnit(old); unit != 0 {
			spelled = strconv.FormatInt(wanted.Time.UnixNano()/int64(unit), 10)
		}
		v.put(choice{at}, spelled)
	}
	v.put(rule.currency, wanted.Currency)
	if wanted.Amount != "" { // It replaces the amount wherever the sample repeats that.
		whole, _ := slices.Concat(rule.amount, rule.transactionAmount).find(v.source)
		for _, amount := range []choice{rule.amount, rule.transactionAmount, rule.totalCaptured} {
			if text, _ := amount.find(v.source); text == whole {
				v.put(amount, s.spell(wanted, rule))
			}
		}
	}
	return provider.Request{Header: v.header, Body: doc.Edited(v.edits...)}
}

// spell writes an amount in the sender's units.
func (s *sample) spell(wanted provider.Sample, rule *rule) string {
	amount, ok := new(big.Rat).SetString(wanted.Amount)
	if rule.units != "minor" || !ok {
		return wanted.Amount
	}
	currency := strings.ToUpper(cmp.Or(wanted.Currency, s.event.Currency))
	digits, odd := s.reader.digits[currency]
	if !odd {
		digits, _ = schema.CurrencyDigits(currency)
	}
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
	return amount.Mul(amount, new(big.Rat).SetInt(scale)).FloatString(0)
}

// put replaces the value that a choice finds, if that is one header or member.
func (v *variation) put(c choice, text string) {
	_, t := c.find(v.source)
	if len(t) != 1 || text == "" {
		return
	}
	if t[0].header != nil {
		v.header.Set(t[0].header[0], text)
	} else if t[0].path != nil {
		old := v.body.At(t[0].path)
		if wasNumber := old.Raw()[0] != '"'; !wasNumber || jsontext.Value(text).Kind() != '0' || !json.Valid([]byte(text)) {
			quoted, _ := json.Marshal(text) // Strings always marshal.
			text = string(quoted)
		}
		v.edits = append(v.edits, jsonpass.Edit{Value: old, Raw: text})
	}
}

// endOfTime is when samples are taken to arrive, so that none has a time in the future.
var endOfTime = time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC)
