package groups

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/kafka"
)

func TestAGroupsStateFollowsFromWhatKafkaSaysNow(t *testing.T) {
	// Each partition has the offsets 0 to 9, of which those below 5 are overdue.
	for _, c := range []struct {
		members      int
		committed    []int64
		want         State
		lag, overdue int64
	}{
		{1, []int64{10, 10}, CaughtUp, 0, 0},
		{1, []int64{5, 10}, Reading, 5, 0},
		{1, []int64{4, 10}, Behind, 6, 1},
		{1, []int64{10, NoOffset}, NotCommitted, 10, 5},
		{0, []int64{10, 10}, NotRunning, 0, 0},
	} {
		lag, recent := Lag{Members: c.members}, map[kafka.TopicPartition]int64{}
		for i, offset := range c.committed {
			partition := kafka.TopicPartition{Partition: i}
			lag.Partitions, recent[partition] = append(lag.Partitions, Position{partition, offset, 0, 10}), 5
		}
		lag.judge(recent)
		require.Equal(t, []any{c.want, c.lag, c.overdue}, []any{lag.State, lag.Lag, lag.Overdue})
	}
}
