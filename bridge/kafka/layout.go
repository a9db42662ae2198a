package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"
)

// metadataTimeout is how long a frozen broker can delay news of the others.
const metadataTimeout = 2 * time.Second

// Metadata is where topics lie.
type Metadata struct {
	ClusterID string
	// Brokers has the address of each live broker, by id.
	Brokers map[int32]string
	Topics  map[string]TopicMetadata
}

// TopicMetadata is where one topic lies.
type TopicMetadata struct {
	// Err is kafkago.UnknownTopicOrPartition if the topic does not exist.
	Err error
	// Partitions is in the order of their numbers.
	Partitions []metadata.ResponsePartition
}

// Metadata asks a broker where the topics lie now.
func (p *Pool) Metadata(ctx context.Context, topics []string) (*Metadata, error) {
	p.Tidy()
	var err error
	for _, address := range p.informants() {
		var reply protocol.Message
		attempt, cancel := context.WithTimeout(ctx, metadataTimeout)
		reply, err = p.RoundTrip(attempt, address, &metadata.Request{TopicNames: append([]string{}, topics...)})
		cancel()
		if err != nil {
			continue
		}
		layout := newMetadata(reply.(*metadata.Response))
		if len(layout.Brokers) == 0 {
			err = fmt.Errorf("kafka %s: %w", address, kafkago.BrokerNotAvailable)
			continue
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.informant, p.known = address, slices.Collect(maps.Values(layout.Brokers))
		if !slices.Contains(p.known, address) { // It is an alias, or on its way out of the cluster.
			p.informant = p.known[0]
		}
		return layout, nil
	}
	return nil, err
}

// informants lists whom to ask: the broker that answered last, then the others.
func (p *Pool) informants() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.known, p.connection.Brokers))))
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	if i := slices.Index(all, p.informant); i > 0 {
		all[0], all[i] = all[i], all[0]
	}
	return all
}

func newMetadata(reply *metadata.Response) *Metadata {
	layout := &Metadata{ClusterID: reply.ClusterID, Brokers: map[int32]string{}, Topics: map[string]TopicMetadata{}}
	for _, broker := range reply.Brokers {
		layout.Brokers[broker.NodeID] = net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
	}
	for _, topic := range reply.Topics {
		slices.SortFunc(topic.Partitions, func(a, b metadata.ResponsePartition) int { return int(a.PartitionIndex - b.PartitionIndex) })
		layout.Topics[topic.Name] = TopicMetadata{Err: ErrorOf(topic.ErrorCode), Partitions: topic.Partitions}
	}
	return layout
}

// Leader returns the address of a partition's leader.
func (l *Metadata) Leader(topic string, partition int) (string, error) {
	if partitions := l.Topics[topic].Partitions; partition < len(partitions) {
		if address, live := l.Brokers[partitions[partition].LeaderID]; live {
			return address, nil
		}
	}
	return "", fmt.Errorf("%s/%d: %w", topic, partition, cmp.Or(l.Topics[topic].Err, error(kafkago.LeaderNotAvailable)))
}
