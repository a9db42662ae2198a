package telemetry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// stream is a destination that can stall, or run out of room.
type stream struct {
	stalled chan struct{} // Writes wait until it is closed.

	mu           sync.Mutex
	text         bytes.Buffer
	room, writes int
}

func newStream() *stream {
	s := &stream{stalled: make(chan struct{}), room: 1 << 30}
	close(s.stalled)
	return s
}

func (s *stream) Write(p []byte) (int, error) {
	<-s.stalled
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(p), s.room)
	s.text.Write(p[:n])
	s.room, s.writes = s.room-n, s.writes+1
	if n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func (s *stream) String() string {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func logTo(t *testing.T, w io.Writer) (*slog.Logger, *Output) {
	out := NewOutput(w)
	t.Cleanup(out.Close)
	log, err := LogOptions{Level: "info", Format: "json"}.Logger(out)
	require.NoError(t, err)
	return log, out
}

func TestInfoLinesShareAWriteAndWarningsDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStream()
		log, _ := logTo(t, s)
		log.Info("one")
		log.With("a", 1).Info("two")
		require.Empty(t, s.String())
		time.Sleep(flushAfter)
		require.Regexp(t, `(?s)one.*two","a":1`, s.String())
		require.Equal(t, 1, s.writes)

		log.Info("three")
		log.With("a", 1).Warn("four")
		require.Regexp(t, `(?s)three.*four","a":1`, s.String())
	})
}

func TestAStalledReaderCostsInfoLinesFirstAndTheLossIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStream()
		s.stalled = make(chan struct{})
		log, out := logTo(t, s)
		const lines = 5000
		for range lines {
			log.Info("routine", "pad", strings.Repeat("x", 1000))
		}
		log.Error("urgent")
		dropped := out.Dropped()
		require.Positive(t, dropped)

		close(s.stalled)
		out.Close()
		require.EqualValues(t, lines-dropped, strings.Count(s.String(), "routine"))
		require.Contains(t, s.String(), "urgent")
		require.Contains(t, s.String(), fmt.Sprintf(`"log lines were dropped","lines":%d}`, dropped))
	})
}

func TestTheLogGoesOnAfterAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStream()
		s.room = 10
		log, out := logTo(t, s)
		for range 3 {
			log.Warn("lost")
			synctest.Wait()
		}
		require.EqualValues(t, 3, out.Dropped())
		s.room = 1 << 20
		log.Warn("kept")
		lines := strings.Split(s.String(), "\n")
		require.Len(t, lines, 4)
		require.True(t, json.Valid([]byte(lines[1])), "the torn line must not spoil the next")
		require.Contains(t, lines[2], `"lines":3`)
	})
}

func TestCloseWritesEverythingButDoesNotWaitForever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := newStream(), time.Now()
		log, out := logTo(t, s)
		log.Info("last")
		out.Close()
		require.Contains(t, s.String(), "last")
		require.Zero(t, time.Since(began))

		s.stalled = make(chan struct{})
		defer close(s.stalled)
		log, out = logTo(t, s)
		log.Info("stuck")
		out.Close()
		require.Equal(t, closeTimeout, time.Since(began))
	})
}
