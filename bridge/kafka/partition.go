package kafka

import kafkago "github.com/segmentio/kafka-go"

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
