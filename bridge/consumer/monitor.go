package consumer

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// Status is how one consumer is doing.
type Status struct {
	// Ready says that it is a member of the group, and that Kafka answered the
	// last check. Checks are five seconds apart.
	Ready bool
	// MissingTopics do not exist. They are read as soon as they do.
	MissingTopics []string

	// Handled counts the events that the handler finished. Skipped counts copies and
	// other Types. Failures counts failed attempts, and DeadLettered the records given up on.
	Handled, Skipped, Failures, DeadLettered int64

	// Partitions are those assigned to this member, and Lag is the sum of theirs.
	Partitions []PartitionStatus
	Lag        int64

	// LastError is the latest failure of Kafka, Redis or the handler. It stays
	// when the trouble is over, so look at LastErrorTime.
	LastError     error
	LastErrorTime time.Time
}

// PartitionStatus is how far a consumer has come in one partition.
type PartitionStatus struct {
	Topic     string
	Partition int
	// Offset is that of the first record not yet finished, and Lag the number from there to the end.
	Offset, Lag int64
	// Retrying is how many events have failed and are being tried again.
	Retrying int
	// Stalled is how long Offset has stood still with records waiting, to within
	// five seconds. It is the figure to alert on.
	Stalled time.Duration
}

// Monitor lets a program watch its consumer: put new(Monitor) in the Config.
type Monitor struct {
	handled, skipped, failures, deadLettered atomic.Int64
	joined, reachable                        atomic.Bool

	mu            sync.Mutex
	partitions    map[kafka.TopicPartition]*partition
	missing       []string
	lastError     error
	lastErrorTime time.Time
}

// Status asks no server, and may be called at any time from any goroutine.
func (m *Monitor) Status() Status {
	s := Status{
		Ready:   m.joined.Load() && m.reachable.Load(),
		Handled: m.handled.Load(), Skipped: m.skipped.Load(), Failures: m.failures.Load(), DeadLettered: m.deadLettered.Load(),
	}
	for _, p := range m.assigned() {
		status := p.status()
		s.Partitions, s.Lag = append(s.Partitions, status), s.Lag+status.Lag
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	s.MissingTopics, s.LastError, s.LastErrorTime = slices.Clone(m.missing), m.lastError, m.lastErrorTime
	return s
}

func (m *Monitor) noteError(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastError, m.lastErrorTime = err, time.Now()
}

func (m *Monitor) noteMissing(topics []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.missing = topics
}

func (m *Monitor) assign(p *partition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.partitions == nil {
		m.partitions = map[kafka.TopicPartition]*partition{}
	}
	m.partitions[p.id] = p
}

func (m *Monitor) unassign(p *partition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.partitions, p.id)
}

// partition returns nil for one that is not assigned.
func (m *Monitor) partition(topic string, number int32) *partition {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.partitions[kafka.TopicPartition{Topic: topic, Partition: int(number)}]
}

func (m *Monitor) assigned() []*partition {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.partitions), func(a, b *partition) int {
		return cmp.Or(cmp.Compare(a.id.Topic, b.id.Topic), cmp.Compare(a.id.Partition, b.id.Partition))
	})
}
