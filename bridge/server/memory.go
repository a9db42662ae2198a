package server

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/hookbus/hookbus/bridge/receiver"
)

// minHeadroom is about how much garbage a small heap may gather before it is collected.
// Go allows only as much as is in use, which for the bridge is a few megabytes.
const minHeadroom = 14 << 20

// TuneCollector sets up the process's garbage collector for a bridge, except where
// GOMEMLIMIT or GOGC does.
func TuneCollector(limits receiver.Limits) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limits.Heap())
	}
	if os.Getenv("GOGC") == "" {
		keepHeadroom(100)
	}
}

// keepHeadroom adjusts GOGC, which is now at percent, after each collection.
func keepHeadroom(percent int) {
	runtime.AddCleanup(new(*byte), func(percent int) {
		// Setting it stops the world, so it moves in steps.
		const step = 50
		if wanted := min(max(100*minHeadroom/inUse()/step*step, 100), 300); wanted != percent {
			debug.SetGCPercent(wanted)
			percent = wanted
		}
		keepHeadroom(percent)
	}, percent)
}

// inUse returns the bytes that GOGC is a percentage of.
func inUse() (total int) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	for _, sample := range samples {
		total += int(sample.Value.Uint64())
	}
	return total
}
