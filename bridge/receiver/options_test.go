package receiver

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestConnectionsLeaveDescriptorsForEverythingElse(t *testing.T) {
	for descriptors, want := range map[int]int{1 << 20: 2048, 2432: 2048, 1024: 640, 256: 128} {
		require.Equal(t, want, Limits{Connections: 2048}.connections(descriptors), descriptors)
	}
}
