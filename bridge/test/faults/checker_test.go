package faults

import (
	"context"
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

// checker holds what Kafka and the handlers have against what the providers were told.
type checker struct {
	*providers
	deployment *harness.Deployment
	ledgers    []*ledger
	// mayDoubt has the times at which an event can have happened that a group's memory may lack.
	mayDoubt []period
	// addedPartitions counts those that the payment topic has gained.
	addedPartitions int
	breaches        []string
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
		if string(record.Key) == abortedKey || string(record.Key) == abortMarker {
			return
		}
		envelope, err := schema.Decode(record.Value)
		c.mu.Lock()
		defer c.mu.Unlock()
		e := c.find(&envelope)
		placed := record.Partition == kafka.Partition(record.Key, partitions)
		for fewer := 1; topic == "payment" && fewer <= c.addedPartitions; fewer++ {
			placed = placed || record.Partition == kafka.Partition(record.Key, partitions-fewer)
		}
		switch err = errors.Join(err, contract.Validate(record.Value)); {
		case err != nil || e == nil:
			c.breach("%s/%d at %d was never sent: %v", topic, record.Partition, record.Offset, err)
		case e.topic != topic || string(record.Key) != envelope.Key() || !placed:
			c.breach("%s is in the wrong place, %s/%d", envelope.ID, topic, record.Partition)
		default:
			e.landed, e.places = append(e.landed, envelope.ID), append(e.places, place{record.Partition, record.Offset})
		}
	})
}

type tally struct{ events, rescued, lost, repeated int }

// judge reads every topic, and returns what became of each round's events.
func (c *checker) judge(rounds ...*round) map[*round]tally {
	for _, topic := range topicNames {
		c.read(topic)
	}
	for _, l := range c.ledgers {
		l.audit()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tallies := map[*round]tally{}
	for _, r := range rounds {
		var t tally
		for _, e := range r.events {
			if e.owed() {
				c.judgeEvent(e, &t)
			}
		}
		tallies[r] = t
	}
	return tallies
}

func (c *checker) judgeEvent(e *event, t *tally) {
	if t.events++; e.missingFrom(e.landed) {
		t.lost++
		c.breach("lost in %v: a %s to %s that was answered 200 as %v (buffered: %v), and landed as %v", e.round.faults, e.name, e.endpoint(), e.answered, e.buffered, e.landed)
	} else if e.habit == neverRetried && !e.accepted {
		t.rescued++
	}
	for _, l := range c.ledgers {
		if e.missingFrom(e.handled[l.group]) {
			c.breach("in %v, %v did not handle a %s that landed as %v", e.round.faults, l.group, e.name, e.landed)
		}
	}
	if e.gaveUp {
		c.breach("in %v, %s gave up on a %s", e.round.faults, e.endpoint(), e.name)
	}
	distinct := func(ids []string) int { return len(slices.Compact(slices.Sorted(slices.Values(ids)))) }
	switch {
	case e.habit == ambiguous:
		if distinct(e.answered) < len(e.answered) {
			c.breach("an ambiguous %s was taken for a duplicate", e.name)
		}
	case distinct(e.landed) > 1:
		c.breach("the copies of a %s have different ids: %v", e.name, e.landed)
	case len(e.landed) > 1:
		if t.repeated++; len(e.round.faults) == 0 {
			c.breach("with no fault, %s landed %d times", e.landed[0], len(e.landed))
		}
	}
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
		d := harness.New(t, "{"+endpointsYAML(harness.Secret, servers.StartYuno(t).API)+"}")
		d.Write("topics.yaml", topicsYAML)
		replica := d.Start(func(p *bridge.Pipeline) {
			p.Buffer = nil // The checker would have to wait for it to drain.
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
		require.Equal(t, wrong, c.judge(r)[r].lost > 0)
		require.Equal(t, wrong, len(c.breaches) > 0, c.breaches)
	}
}
