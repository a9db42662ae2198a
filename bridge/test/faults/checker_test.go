package faults

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

// checker holds what Kafka has against what the providers were told.
type checker struct {
	*providers
	deployment *harness.Deployment
	breaches   []string
}

func (c *checker) breach(format string, args ...any) {
	c.breaches = append(c.breaches, fmt.Sprintf(format, args...))
}

// read credits each of a topic's records to the event whose bytes it holds.
func (c *checker) read(topic string) {
	d := c.deployment
	declared := d.Setup().Topics
	partitions := declared[slices.Index(declared.Names(), d.Prefix+topic)].Partitions
	servers.EachRecord(d.T, d.Kafka, d.Prefix+topic, func(record kafkago.Message) {
		envelope, err := schema.Decode(record.Value)
		c.mu.Lock()
		defer c.mu.Unlock()
		e := c.bodies[sha256.Sum256(append(envelope.DataBase64, envelope.Data...))]
		switch err = errors.Join(err, contract.Validate(record.Value)); {
		case err != nil || e == nil:
			c.breach("%s/%d at %d was never sent: %v", topic, record.Partition, record.Offset, err)
		case e.topic != topic || string(record.Key) != envelope.Key() || record.Partition != kafka.Partition(record.Key, partitions):
			c.breach("%s is in the wrong place, %s/%d", envelope.ID, topic, record.Partition)
		default:
			e.landed = append(e.landed, envelope.ID)
		}
	})
}

type tally struct{ events, lost, repeated int }

// judge reads every topic, and returns what became of each round's events.
func (c *checker) judge() map[*round]tally {
	for _, topic := range []string{"payment", "rest", "quarantine", "expendable"} {
		c.read(topic)
	}
	tallies := map[*round]tally{}
	for _, e := range c.events {
		if e.topic == "expendable" && e.sent.Before(e.round.exemptUntil) {
			continue
		}
		t := tallies[e.round]
		t.events++
		if len(e.landed) == 0 || slices.ContainsFunc(e.accepted, func(id string) bool { return !slices.Contains(e.landed, id) }) {
			t.lost++
			c.breach("lost in %v: a %s that was answered 200 as %v, and landed as %v", e.round.faults, e.name, e.accepted, e.landed)
		}
		if e.gaveUp {
			c.breach("in %v, %s gave up on a %s", e.round.faults, e.provider.Name, e.name)
		}
		switch ids := len(slices.Compact(slices.Sorted(slices.Values(e.landed)))); {
		case e.fresh && len(slices.Compact(slices.Sorted(slices.Values(e.accepted)))) < len(e.accepted):
			c.breach("an ambiguous %s was taken for a duplicate", e.name)
		case !e.fresh && ids > 1:
			c.breach("the copies of a %s have different ids: %v", e.name, e.landed)
		case !e.fresh && len(e.landed) > 1:
			if t.repeated++; len(e.round.faults) == 0 {
				c.breach("with no fault, %s landed %d times", e.landed[0], len(e.landed))
			}
		}
		tallies[e.round] = t
	}
	return tallies
}

// eager is the usual mistake: it sets the key for the whole window before Kafka has the event.
type eager struct{ bridge.Deduper }

func (e eager) Claim(ctx context.Context, key bridge.Key) (bridge.Claim, error) {
	claim, err := e.Deduper.Claim(ctx, key)
	if err == nil {
		claim.Confirm()
	}
	return nil, err
}

// flaky fails one publish in twenty.
type flaky struct {
	bridge.Publisher
	calls atomic.Int64
}

func (f *flaky) Publish(ctx context.Context, record bridge.Record) error {
	if f.calls.Add(1)%20 == 0 {
		return errors.New("injected")
	}
	return f.Publisher.Publish(ctx, record)
}

func TestTheCheckerReportsLossInAPipelineThatSetsItsKeyTooEarly(t *testing.T) {
	for _, wrong := range []bool{false, true} {
		d := harness.New(t, "")
		d.Write("topics.yaml", topicsYAML)
		replica := d.Start(func(p *bridge.Pipeline) {
			if p.Publisher = (&flaky{Publisher: p.Publisher}); wrong {
				p.Dedupe = eager{p.Dedupe}
			}
		})
		c := &checker{deployment: d, providers: newProviders(1, func() (*harness.Replica, func() bool) { return replica, never })}
		r := &round{faults: []string{"failed publishes"}, thaw: make(chan struct{})}
		close(r.thaw)
		for range 300 {
			c.emit(r)
		}
		c.pending.Wait()
		require.Equal(t, wrong, c.judge()[r].lost > 0)
		require.Equal(t, wrong, len(c.breaches) > 0, c.breaches)
	}
}
