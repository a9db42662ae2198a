package consumer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/semaphore"

	"github.com/hookbus/hookbus/bridge/kafka"
)

const leaveTimeout = 2 * time.Second

// session is one Kafka client's time in the group. It reads the topics that
// exist when it starts, and ends when one of them appears, goes or is replaced:
// a topic created again is another topic, and nothing fetched may carry over.
type session struct {
	*member
	client *kgo.Client
	// cluster is set before the group is joined.
	cluster cluster
	pasts   map[string]past
	lease   *lease
	end     context.CancelCauseFunc
	// deadLetterTurn lets one letter be written at a time, as a batch of them could exceed the topic's limit.
	deadLetterTurn *semaphore.Weighted
	// batches are for the sink, and writing is set while it has some.
	batches []Batch
	writing atomic.Bool
}

// runSession returns why the session ended.
func runSession(ctx context.Context, m *member) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	clientCtx, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	s := &session{member: m, end: end, deadLetterTurn: semaphore.NewWeighted(1)}
	s.lease = newLease(m.SessionTimeout, func() {
		if len(s.disown()) > 0 {
			end(errLeaseEnded)
		}
	})
	var err error
	if s.client, err = m.connection().NewClient(kafka.ConsumerID, append(s.options(ctx), kgo.WithContext(clientCtx))...); err != nil {
		return err
	}

	var watching, leasing sync.WaitGroup
	leasing.Go(func() { s.keepLease(clientCtx) }) // The last calls of the handler need it too.
	defer leasing.Wait()
	if err = s.subscribe(ctx); err != nil {
		end(err)
	} else {
		m.connected.Store(true)
		watching.Go(func() { s.watch(ctx) })
		s.poll(ctx)
	}
	watching.Wait()

	s.stop(s.Monitor.assigned()) // They make their last commits.
	leaveCtx, cancel := context.WithTimeout(clientCtx, leaveTimeout)
	defer cancel()
	_ = s.client.LeaveGroupContext(leaveCtx) // Failing that, the session times out.
	abandon()
	s.client.Close()
	s.lose() // An assignment may have come meanwhile.
	return context.Cause(ctx)
}

func (s *session) options(ctx context.Context) []kgo.Opt {
	fetchBytes := int32(16 << 20)
	if s.sink != nil {
		fetchBytes = 4 << 20
	}
	return []kgo.Opt{
		kgo.ConsumerGroup(s.Group), kgo.DisableAutoCommit(),
		kgo.SessionTimeout(s.SessionTimeout), kgo.HeartbeatInterval(heartbeatInterval(s.SessionTimeout)),
		kgo.RebalanceTimeout(max(rebalanceTimeout, s.SessionTimeout)),
		// No partition changes hands between a poll and the delivery of its records.
		kgo.BlockRebalanceOnPoll(),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, added map[string][]int32) { s.start(ctx, added) }),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, gone map[string][]int32) { s.stop(s.partitionsOf(gone)) }),
		kgo.OnPartitionsLost(func(context.Context, *kgo.Client, map[string][]int32) { s.lose() }),
		kgo.OnOffsetsFetched(s.noteCommits), kgo.AdjustFetchOffsetsFn(s.chooseStarts),

		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		// With the markers of transactions, the commit reaches the end of the log.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		// A partition that is resumed waits for the fetch in flight.
		kgo.FetchMaxWait(500 * time.Millisecond), kgo.FetchMaxBytes(fetchBytes),
		kgo.MetadataMinAge(time.Second), kgo.MetadataMaxAge(2 * checkEvery),

		// Dead letters need no more rights than Write, and any client can read them.
		kgo.DisableIdempotentWrite(), kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(64 << 20),

		kafka.OnConnect(func(err error) {
			if err != nil && ctx.Err() == nil {
				s.warn("connecting to Kafka", err)
			}
		}),
	}
}

func (s *session) subscribe(ctx context.Context) error {
	err := s.persist(ctx, "reading from Kafka", func() (err error) {
		s.cluster, err = s.describe(ctx)
		s.Monitor.reachable.Store(err == nil)
		return err
	})
	if err == nil {
		s.pasts = s.studyTopics(ctx)
		s.client.AddConsumeTopics(slices.Collect(maps.Keys(s.cluster.topicIDs))...)
	}
	return err
}

// poll hands what is fetched to the partitions, until the session ends.
func (s *session) poll(ctx context.Context) {
	limit := 0 // It stands for none.
	if s.sink != nil {
		limit = maxBatch
	}
	for ctx.Err() == nil {
		for _, fetch := range s.client.PollRecords(ctx, limit) {
			for _, topic := range fetch.Topics {
				if id := kafka.TopicID(topic.TopicID); id != (kafka.TopicID{}) && id != s.cluster.topicIDs[topic.Topic] {
					s.end(fmt.Errorf("%w: %s was deleted and created again", errStartOver, topic.Topic))
				}
				for _, fetched := range topic.Partitions {
					if ctx.Err() == nil {
						s.deliver(topic.Topic, fetched)
					}
				}
			}
		}
		s.client.AllowRebalance()
		s.write(ctx)
	}
}

func (s *session) deliver(topic string, fetched kgo.FetchPartition) {
	p, err := s.Monitor.partition(topic, fetched.Partition), fetched.Err
	if p != nil && len(fetched.Records) > 0 {
		p.receive(fetched)
	}
	_, ofGroup := errors.AsType[*kgo.ErrGroupSession](err)
	switch {
	case err == nil:
	case needsPerson(err):
		s.end(fmt.Errorf("reading %s: %w", s.Topics, err))
	case errors.Is(err, kerr.InconsistentGroupProtocol):
		s.warn("joining the group", fmt.Errorf("its present members use another client; waiting for them to leave: %w", err))
	case ofGroup:
		s.warn("joining the group", err)
	default: // The client tries again, and watch steps in if that gets nowhere.
		s.warn("reading from Kafka", err, "partition", fmt.Sprintf("%s/%d", topic, fetched.Partition))
	}
}

func (s *session) start(ctx context.Context, added map[string][]int32) {
	for topic, numbers := range added {
		for _, number := range numbers {
			s.Monitor.assign(startPartition(ctx, s, kafka.TopicPartition{Topic: topic, Partition: int(number)}))
		}
	}
	s.Monitor.joined.Store(true)
	signal(s.lease.renewNow)
}

// stop waits for the handler, as two members must never share a partition.
func (s *session) stop(partitions []*partition) {
	for _, p := range partitions {
		p.cancel()
	}
	for _, p := range partitions {
		<-p.stopped
		s.Monitor.unassign(p)
	}
}

// lose is for when the group has gone on without this member.
func (s *session) lose() {
	s.Monitor.joined.Store(false)
	s.stop(s.disown())
}

// disown ends all work on the assigned partitions, and returns them.
func (s *session) disown() []*partition {
	partitions := s.Monitor.assigned()
	for _, p := range partitions {
		p.cancel()
		p.disown()
	}
	return partitions
}

func signal(waiting chan<- struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}

func (s *session) partitionsOf(numbers map[string][]int32) []*partition {
	return slices.DeleteFunc(s.Monitor.assigned(), func(p *partition) bool {
		return !slices.Contains(numbers[p.id.Topic], int32(p.id.Partition))
	})
}
