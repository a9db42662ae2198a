package bench

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

// MeasureForward fills the payment topic through the bridge, and times `hookbus
// forward`, signing and with Redis, against a service that takes each delay in turn.
func (b *Bench) MeasureForward(ctx context.Context, size int64, delays []time.Duration, report func(Reading)) error {
	w := workloads[0]
	s, err := b.startStage(ctx, Hookbus, w)
	if err != nil {
		return err
	}
	defer s.close()
	l := newLoad(s, w, 64, 0)
	defer l.close()
	if _, err := l.run(ctx, time.Hour, size); err != nil {
		return err
	}
	for _, delay := range delays {
		reading, err := s.forward(ctx, b.Hookbus, l.distinct(), delay)
		if err != nil {
			return err
		}
		report(reading)
	}
	return nil
}

// forward times a new group from the service's first request to its last answer.
func (s *stage) forward(ctx context.Context, binary string, records int64, delay time.Duration) (Reading, error) {
	var began atomic.Pointer[time.Time]
	var answered atomic.Int64
	done := make(chan struct{})
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		began.CompareAndSwap(nil, new(time.Now()))
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(delay)
		if answered.Add(1) == records {
			close(done)
		}
	}))
	defer service.Close()
	forwarder := &servers.Process{
		Argv: []string{binary, "forward", "--config", s.configFile, "--admin-listen", "127.0.0.1:0", "--group", rand.Text(), "--topic", s.paymentTopic(), "--url", service.URL},
		Env:  []string{"HOOKBUS_FORWARD_SECRETS=whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))},
		Log:  filepath.Join(s.dir, "forward.log"),
	}
	if err := forwarder.Start(); err != nil {
		return Reading{}, err
	}
	defer forwarder.Stop(syscall.SIGTERM)
	select {
	case <-done:
	case <-ctx.Done():
		return Reading{}, ctx.Err()
	case <-time.After(time.Minute + time.Duration(records)*(delay+time.Millisecond)):
		return Reading{}, errors.New("forward did not finish: " + forwarder.Tail())
	}
	took := time.Since(*began.Load())
	_, peak, err := usage(forwarder.PID())
	return Reading{Reader: fmt.Sprint("forward, ", delay), Records: records, Took: took, PeakMemory: peak}, err
}
