package kafka

import (
	"cmp"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"
)

// TopicPartition is a partition of a topic.
type TopicPartition struct {
	Topic     string `json:"topic"`
	Partition int    `json:"partition"`
}

func (p TopicPartition) String() string { return fmt.Sprintf("%s/%d", p.Topic, p.Partition) }

// Compare orders by topic, then partition.
func (p TopicPartition) Compare(other TopicPartition) int {
	return cmp.Or(cmp.Compare(p.Topic, other.Topic), cmp.Compare(p.Partition, other.Partition))
}

// partitionNumbers spares Partition an allocation for topics of the usual sizes.
var partitionNumbers = sequence(256)

// Partition returns which of a topic's partitions holds a key: the one that
// Kafka's Java client would choose.
func Partition(key []byte, partitions int) int {
	numbers := partitionNumbers
	if partitions > len(numbers) {
		numbers = sequence(partitions)
	}
	return kafkago.Murmur2Balancer{Consistent: true}.Balance(kafkago.Message{Key: key}, numbers[:partitions]...)
}

func sequence(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
