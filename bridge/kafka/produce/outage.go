package produce

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	// refreshInOutage is how soon the cluster's return is noticed.
	refreshInOutage = 200 * time.Millisecond
	// probeGrace is how long records wait for the one that is trying their
	// partition. If the partition is back, that is time enough to find out.
	probeGrace = 100 * time.Millisecond
)

// outages remembers what keeps failing, so that records need not wait for it.
// While nothing fails, it costs one atomic load.
type outages struct {
	after   time.Duration
	allowed func() bool

	any        atomic.Bool
	mu         sync.Mutex
	cluster    *outage
	partitions map[kafka.TopicPartition]*outage
}

// outage is a run of failures with no success.
type outage struct {
	since time.Time
	err   error
	// probe is closed when the record that is trying a partition is done, or
	// has had its grace. It is nil while none is trying.
	probe <-chan struct{}
}

// FailFast makes the publisher fail at once, while allowed says so, where Kafka has
// been failing for a whole timeout. Refreshes find out when the cluster is back,
// and one record at a time when a partition is. It must be called before Run.
func (p *Publisher) FailFast(timeout time.Duration, allowed func() bool) {
	// A delivery has spent a little of its timeout before it gets here.
	p.outages.after, p.outages.allowed = timeout-timeout/10, allowed
}

// Outage returns an error while no broker answers.
func (p *Publisher) Outage() error {
	if len(p.routing.Load().topics) == 0 {
		return errNotReady
	}
	p.outages.mu.Lock()
	defer p.outages.mu.Unlock()
	if p.outages.cluster == nil {
		return nil
	}
	return p.outages.cluster.err
}

// wholeTopic stands for a partition in the outage of a topic that cannot be looked up.
const wholeTopic = -1

// guard does some work on a partition, unless that is known to be failing.
func (o *outages) guard(ctx context.Context, target func() kafka.TopicPartition, work func() error) error {
	if o.any.Load() {
		done, err := o.admit(target())
		if err != nil {
			return err
		}
		defer done()
	}
	began := time.Now()
	err := work()
	if err != nil && ctx.Err() != nil || err == nil && o.any.Load() {
		o.worked(target(), began, err)
	}
	return err
}

func (p *Publisher) partitionOf(record bridge.Record) kafka.TopicPartition {
	leaders, err := p.routing.Load().leaders(record.Topic)
	if err != nil {
		return kafka.TopicPartition{Topic: record.Topic, Partition: wholeTopic}
	}
	return kafka.TopicPartition{Topic: record.Topic, Partition: kafka.Partition([]byte(record.Key), len(leaders))}
}

// lookupOf is where a lookup of routes fails: all their topics together.
func lookupOf(routes []bridge.Route) kafka.TopicPartition {
	target := kafka.TopicPartition{Partition: wholeTopic}
	for _, route := range routes {
		target.Topic += route.Topic + " "
	}
	return target
}

// admit decides whether a record is to be tried. If so, done must follow.
func (o *outages) admit(target kafka.TopicPartition) (done func(), err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	partition := o.partitions[target]
	switch {
	case o.long(o.cluster):
		return nil, o.cluster.refusal()
	case !o.long(partition):
		return func() {}, nil
	case partition.probe == nil:
		grace, end := context.WithTimeout(context.Background(), probeGrace)
		partition.probe = grace.Done()
		return func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			partition.probe = nil
			end()
		}, nil
	}
	probe := partition.probe
	o.mu.Unlock()
	<-probe
	o.mu.Lock()
	if o.partitions[target] == partition {
		return nil, partition.refusal()
	}
	return func() {}, nil
}

func (o *outages) long(run *outage) bool {
	return run != nil && o.allowed != nil && time.Since(run.since) >= o.after && o.allowed()
}

func (run *outage) refusal() error {
	return fmt.Errorf("not tried, as kafka has been failing for %s: %w", time.Since(run.since).Round(time.Second), run.err)
}

// extend adds a failure to a run, which may be nil.
func (run *outage) extend(began time.Time, err error) *outage {
	if run == nil {
		run = &outage{since: began}
	}
	run.err = err
	return run
}

// worked notes that work succeeded, or ran out of time.
func (o *outages) worked(target kafka.TopicPartition, began time.Time, err error) {
	o.change(func() {
		if err != nil {
			o.partitions[target] = o.partitions[target].extend(began, err)
			return
		}
		delete(o.partitions, target)
		if target.Partition != wholeTopic { // A lookup may not have asked Kafka.
			o.cluster = nil
		}
	})
}

// refreshed notes the outcome of a request for metadata.
func (o *outages) refreshed(began time.Time, err error) {
	o.change(func() {
		if err != nil {
			o.cluster = o.cluster.extend(began, err)
		} else if o.cluster != nil {
			o.cluster = nil
			clear(o.partitions) // They failed because the cluster did.
		}
	})
}

func (o *outages) change(apply func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.partitions == nil {
		o.partitions = map[kafka.TopicPartition]*outage{}
	}
	apply()
	o.any.Store(o.cluster != nil || len(o.partitions) > 0)
}

// nextRefresh is how long Run waits if nothing asks for a refresh.
func (p *Publisher) nextRefresh() time.Duration {
	if p.Outage() != nil {
		return refreshInOutage
	}
	return refreshEvery
}
