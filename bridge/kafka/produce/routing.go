package produce

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/singleflight"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	refreshEvery = 5 * time.Second
	// refreshGap spaces out the refreshes that failures ask for.
	refreshGap = 50 * time.Millisecond
)

var (
	errNotReady   = refusal{errors.New("kafka has not been reached, or its topics are not verified yet")}
	errUnverified = errors.New("the topic is a new one of the same name, and is not verified yet")
)

// Verdict is what a check of one topic found.
type Verdict struct {
	// ClusterID and TopicID name the topic that was checked. The verdict says
	// nothing of a later topic of the same name.
	ClusterID, TopicID string
	// Fault says why nothing may be published to it, or is nil.
	Fault error
}

// routing is an immutable view of the cluster.
type routing struct {
	bridge.Destination
	topics map[string]route
	// asked is when the request for it began.
	asked time.Time
}

// route is the way to a topic, or why there is none.
type route struct {
	leaders []*broker
	err     error
}

// leaders returns the leader of each of a topic's partitions, or nil for one that has none.
func (r *routing) leaders(topic string) ([]*broker, error) {
	route, known := r.topics[topic]
	if !known {
		return nil, errNotReady
	}
	return route.leaders, route.err
}

// watch is the state of the refreshes.
type watch struct {
	shared singleflight.Group
	mu     sync.Mutex
	// verdicts are for the topics in use. retired were until the last reload: a
	// delivery may still be on its way to one.
	verdicts, retired map[string]Verdict
	brokers           map[string]*broker
	changed           chan struct{}
}

// Changed signals that a topic in use is no longer the one that was checked.
func (p *Publisher) Changed() <-chan struct{} { return p.changed }

// Admit names the topics in use, with the result of checking each. If it fails
// to reach Kafka, the verdicts take effect with the next refresh.
func (p *Publisher) Admit(ctx context.Context, verdicts map[string]Verdict) {
	p.mu.Lock()
	if !maps.EqualFunc(verdicts, p.verdicts, func(Verdict, Verdict) bool { return true }) {
		p.retired = p.verdicts
	}
	p.verdicts = verdicts
	p.mu.Unlock()
	if _, err := p.routingSince(ctx, time.Now()); err != nil {
		notify(p.stale)
	}
}

// Run refreshes now and then, and soon after any failure, until ctx ends.
func (p *Publisher) Run(ctx context.Context) {
	for pause.For(ctx, refreshGap) {
		select {
		case <-p.stale:
			p.locator.Load().rotate()
		case <-time.After(p.nextRefresh()):
		case <-ctx.Done():
			return
		}
		p.pool.Tidy()
		_, _ = p.routingSince(ctx, time.Now()) // The observer is told, and the last view stays in use.
	}
}

// routingSince returns a view that Kafka was asked for no earlier than since.
func (p *Publisher) routingSince(ctx context.Context, since time.Time) (*routing, error) {
	for {
		if current := p.routing.Load(); !current.asked.Before(since) {
			return current, nil
		}
		select {
		case result := <-p.shared.DoChan("", func() (any, error) { return nil, p.refresh() }):
			if result.Err != nil {
				return nil, result.Err
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// refresh runs one at a time, and belongs to none of those who wait for it.
func (p *Publisher) refresh() error {
	next := &routing{topics: map[string]route{}, asked: time.Now()}
	p.mu.Lock()
	inUse, verdicts := p.verdicts, map[string]Verdict{}
	maps.Copy(verdicts, p.retired)
	maps.Copy(verdicts, inUse)
	p.mu.Unlock()

	metadata, err := p.locator.Load().metadata(context.Background(), slices.Collect(maps.Keys(verdicts)))
	p.observer.Exchanged(bridge.Kafka, 0, err)
	p.outages.refreshed(next.asked, err)
	if err != nil {
		return err
	}
	next.Destination = bridge.Destination{ClusterID: kafka.Text(metadata.ClusterID), TopicIDs: map[string]string{}}
	brokers := p.keepBrokers(metadata.Brokers)
	for _, topic := range metadata.Topics {
		name := kafka.Text(topic.Topic)
		route, changed := newRoute(next.ClusterID, topic, verdicts[name], brokers)
		next.topics[name], next.TopicIDs[name] = route, kafka.TopicID(topic.TopicID).String()
		if _, used := inUse[name]; used && changed {
			notify(p.changed)
		}
	}
	p.routing.Store(next)
	return nil
}

// keepBrokers returns the live brokers by id. One that stays keeps its queues.
func (p *Publisher) keepBrokers(live []kmsg.MetadataResponseBroker) map[int32]*broker {
	byID, byAddress := map[int32]*broker{}, map[string]*broker{}
	for _, each := range live {
		address := kafka.Address(each.Host, each.Port)
		if byAddress[address] = p.brokers[address]; byAddress[address] == nil {
			byAddress[address] = newBroker(p, address)
		}
		byID[each.NodeID] = byAddress[address]
	}
	p.brokers = byAddress
	return byID
}

// newRoute also reports whether the verdict is out of date.
func newRoute(clusterID string, topic kmsg.MetadataResponseTopic, verdict Verdict, brokers map[int32]*broker) (_ route, changed bool) {
	switch err := kafka.ErrorOf(topic.ErrorCode); {
	case err != nil && verdict.Fault != nil:
		return route{err: refusal{verdict.Fault}}, false
	case err != nil:
		return route{err: err}, errors.Is(err, kafkago.UnknownTopicOrPartition)
	case clusterID != verdict.ClusterID || kafka.TopicID(topic.TopicID).String() != verdict.TopicID:
		return route{err: errUnverified}, true
	case verdict.Fault != nil:
		return route{err: refusal{verdict.Fault}}, false
	case len(topic.Partitions) == 0:
		return route{err: kafkago.LeaderNotAvailable}, false
	}
	leaders := make([]*broker, len(topic.Partitions))
	for _, partition := range topic.Partitions {
		if uint(partition.Partition) < uint(len(leaders)) {
			leaders[partition.Partition] = brokers[partition.Leader]
		}
	}
	return route{leaders: leaders}, false
}
