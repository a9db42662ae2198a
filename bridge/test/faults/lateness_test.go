package faults

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// maxAnswer is the longest that the bridge may work on a delivery: the deadline,
	// and Redis's timeout for storing it in the buffer.
	maxAnswer = deadline + deadline/4
	// slack is how much longer an answer may take to reach a provider that shares
	// the machine with four JVMs.
	slack = 500 * time.Millisecond
)

// lateAnswers is what the replicas logged about the answers that missed the deadline.
type lateAnswers struct {
	// longest is how long the slowest took, and running the same without the time
	// for which the system did not run the replica.
	longest, running time.Duration
	// line is the log line of the one that ran longest. It times each stage.
	line string
}

// readLateAnswers reads what the replicas have logged since it was last called.
func (w *world) readLateAnswers() (late lateAnswers) {
	for _, r := range w.replicas {
		log, err := os.Open(r.Process.Log)
		require.NoError(w.t, err)
		lines := bufio.NewReader(io.NewSectionReader(log, r.logRead, 1<<62))
		for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
			r.logRead += int64(len(line))
			var answer struct {
				Duration time.Duration `json:"duration_ms"`
				Stalled  time.Duration `json:"stalled_ms"`
			}
			if strings.Contains(line, `"msg":"answer was late"`) && json.Unmarshal([]byte(line), &answer) == nil {
				late.longest = max(late.longest, answer.Duration*time.Millisecond)
				if running := (answer.Duration - answer.Stalled) * time.Millisecond; running > late.running {
					late.running, late.line = running, line
				}
			}
		}
		require.NoError(w.t, log.Close())
	}
	return late
}
