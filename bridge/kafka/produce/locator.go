package produce

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	// metadataTimeout leaves a broker that says nothing the time to be named as such.
	metadataTimeout = 4 * time.Second
	// rotateEvery is how often failures may make the locator turn to another broker.
	rotateEvery = 2 * time.Second
)

// locator reads metadata through franz-go, as kafka-go cannot see topic ids.
//
// franz-go would take the brokers in turn, and wait for a frozen one each time
// round. The locator stays with the broker that answered last, and asks all of
// them if that one is slow.
type locator struct {
	client *kgo.Client
	last   atomic.Pointer[answer]
	// rotations and rotated belong to the goroutine that calls rotate.
	rotations int
	rotated   time.Time
}

type answer struct {
	from     *kgo.Broker
	metadata *kmsg.MetadataResponse
	err      error
}

func newLocator(conn kafka.Connection) (*locator, error) {
	client, err := conn.NewClient(kafka.BridgeID)
	return &locator{client: client}, err
}

// rotate turns to the next broker. One that is cut off from its controller goes on
// answering, with leaders that are long gone.
func (l *locator) rotate() {
	last := l.last.Load()
	if last == nil || time.Since(l.rotated) < rotateEvery {
		return
	}
	l.rotations, l.rotated = l.rotations+1, time.Now()
	next := last.metadata.Brokers[l.rotations%len(last.metadata.Brokers)]
	l.last.Store(&answer{from: l.client.Broker(int(next.NodeID)), metadata: last.metadata})
}

func (l *locator) metadata(ctx context.Context, topics []string) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, metadataTimeout)
	defer cancel()
	last := l.last.Load()
	if last != nil {
		brief, cancel := context.WithTimeout(ctx, 2*patience)
		defer cancel()
		if got := ask(brief, last.from, topics); got.err == nil {
			l.last.Store(got)
			return got.metadata, nil
		}
	}

	brokers := l.client.SeedBrokers()
	if last != nil {
		for _, broker := range last.metadata.Brokers {
			brokers = append(brokers, l.client.Broker(int(broker.NodeID)))
		}
	}
	answers := make(chan *answer, len(brokers))
	for _, broker := range brokers {
		go func() { answers <- ask(ctx, broker, topics) }()
	}
	var failures []error
	for range brokers {
		got := <-answers
		if got.err == nil {
			l.last.Store(got)
			return got.metadata, nil
		}
		failures = append(failures, got.err)
	}
	// A firm refusal says the most, and after that, the failure that came first.
	refused := slices.IndexFunc(failures, func(err error) bool { return !kafka.Temporary(err) })
	return nil, fmt.Errorf("no Kafka broker answered: %w", failures[max(refused, 0)])
}

func ask(ctx context.Context, broker *kgo.Broker, topics []string) *answer {
	metadata, err := kafka.MetadataRequest(topics).RequestWith(ctx, broker)
	if err != nil {
		return &answer{err: err}
	}
	if len(metadata.Brokers) == 0 { // It is still starting.
		return &answer{err: kafkago.BrokerNotAvailable}
	}
	slices.SortFunc(metadata.Brokers, func(a, b kmsg.MetadataResponseBroker) int { return int(a.NodeID - b.NodeID) })
	return &answer{from: broker, metadata: metadata}
}
