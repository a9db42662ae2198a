package produce

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	refreshEvery = 5 * time.Second
	// refreshGap spaces out the refreshes that failures ask for.
	refreshGap = 50 * time.Millisecond
)

// routing is an immutable view of the cluster.
type routing struct {
	*kafka.Metadata
	// leaders has, for each topic, the leader of each partition, or nil.
	leaders map[string][]*broker
}

// watch is the state of the refreshes.
type watch struct {
	mu sync.Mutex
	// topics are in use, and retired were until the last reload: a delivery may still be on its way to one.
	topics, retired []string
	brokers         map[string]*broker
	changed         chan struct{}
}

// Changed signals that a topic is gone, or that another cluster is answering.
func (p *Publisher) Changed() <-chan struct{} { return p.changed }

// Refresh learns who leads the given topics or, without any, the last that were given.
func (p *Publisher) Refresh(ctx context.Context, topics ...string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(topics) > 0 && !slices.Equal(topics, p.topics) {
		p.topics, p.retired = topics, p.topics
	}
	layout, err := p.pool.Metadata(ctx, slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.topics, p.retired)))))
	if ctx.Err() == nil {
		p.observer.Exchanged(bridge.Kafka, 0, err)
	}
	if err != nil {
		return err
	}

	next, brokers := &routing{layout, map[string][]*broker{}}, map[string]*broker{}
	for _, address := range layout.Brokers {
		if brokers[address] = p.brokers[address]; brokers[address] == nil {
			brokers[address] = newBroker(p, address)
		}
	}
	for name, topic := range layout.Topics {
		if errors.Is(topic.Err, kafkago.UnknownTopicOrPartition) && slices.Contains(p.topics, name) {
			notify(p.changed)
		}
		for _, partition := range topic.Partitions {
			next.leaders[name] = append(next.leaders[name], brokers[layout.Brokers[partition.LeaderID]])
		}
	}
	p.brokers = brokers
	if last := p.routing.Swap(next); last != nil && last.ClusterID != next.ClusterID {
		notify(p.changed)
	}
	return nil
}

// Run refreshes now and then, and soon after any failure, until ctx ends.
func (p *Publisher) Run(ctx context.Context) {
	for pause.For(ctx, refreshGap) {
		select {
		case <-p.stale:
		case <-time.After(refreshEvery):
		case <-ctx.Done():
			return
		}
		_ = p.Refresh(ctx) // The observer is told, and the last view stays in use.
	}
}
