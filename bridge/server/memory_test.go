package server

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyASmallHeapGetsMoreHeadroom(t *testing.T) {
	settlesAt := func(wanted func(percent uint64) bool) {
		t.Helper()
		require.Eventually(t, func() bool {
			runtime.GC()
			sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(sample)
			return wanted(sample[0].Value.Uint64())
		}, 10*time.Second, time.Millisecond)
	}
	keepHeadroom(100)
	settlesAt(func(percent uint64) bool { return percent > 100 })

	large := make([]byte, minHeadroom)
	settlesAt(func(percent uint64) bool { return percent == 100 })
	runtime.KeepAlive(large)
}
