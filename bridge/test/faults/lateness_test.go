package faults

import (
	"encoding/json"
	"strings"
	"time"
)

const (
	// slack is how long after the bridge's deadline its answer may reach a provider
	// that shares the machine with four JVMs.
	slack = time.Second
	// overrun is the same by the bridge's own clock, less the time for which the
	// system did not run it. It covers stalls too short for the bridge to notice.
	overrun = 250 * time.Millisecond
)

// lateAnswers is what the replicas logged about the answers that missed the deadline.
type lateAnswers struct {
	count int
	// latest is how long the slowest took, and busiest the longest that one took while its process was running.
	latest, busiest time.Duration
}

func (w *world) lateAnswers() (late lateAnswers) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.replicas {
		for line := range strings.Lines(r.Log()) {
			var answer struct {
				Duration float64 `json:"duration_ms"`
				Stalled  float64 `json:"stalled_ms"`
			}
			if !strings.Contains(line, `"msg":"answer was late"`) || json.Unmarshal([]byte(line), &answer) != nil {
				continue
			}
			took, running := time.Duration(answer.Duration*1e6), time.Duration((answer.Duration-answer.Stalled)*1e6)
			if late = (lateAnswers{late.count + 1, max(late.latest, took), max(late.busiest, running)}); running > deadline+overrun {
				w.breach("the bridge overran its deadline: %s", line)
			}
		}
	}
	return late
}
