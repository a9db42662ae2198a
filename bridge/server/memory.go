package server

import (
	"os"
	"runtime/debug"

	"github.com/hookbus/hookbus/bridge/receiver"
)

// gcPercent is above Go's 100, as the bridge's heap is only a few megabytes and would be collected all the time.
const gcPercent = 300

// TuneCollector sets up the process's garbage collector for a bridge, except where
// GOMEMLIMIT or GOGC does.
func TuneCollector(limits receiver.Limits) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limits.Heap())
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}
