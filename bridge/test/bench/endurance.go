package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// Limits is how the bridge stood up to abuse.
type Limits struct {
	// Oversized is the time to refuse a 100 MB body, and Nested to quarantine one of only brackets.
	Oversized time.Duration `json:"oversized_ns"`
	Nested    time.Duration `json:"nested_ns"`
	// Of the flood's deliveries, Refused got 503 and CutOff lost their connection first.
	Refused    int64  `json:"refused"`
	CutOff     int64  `json:"cut_off"`
	PeakMemory uint64 `json:"peak_memory_bytes"`
}

const (
	floodConnections = 2000
	floodLength      = 20 * time.Second
)

// MeasureLimits sends what the limits are for, all of it correctly signed.
func (b *Bench) MeasureLimits(ctx context.Context) (result Limits, err error) {
	w := workload{bodies: chargebacks(512 << 10), delay: 1} // The delay brings in a relay, which can stall.
	s, err := b.startStage(ctx, Hookbus, w)
	if err != nil {
		return result, err
	}
	defer s.close()
	l := newLoad(s, w, floodConnections, 0)
	defer l.close()

	for _, c := range []struct {
		body   []byte
		status int
		took   *time.Duration
	}{
		{make([]byte, 100e6), http.StatusRequestEntityTooLarge, &result.Oversized},
		{bytes.Repeat([]byte("["), 512<<10), http.StatusOK, &result.Nested},
	} {
		if *c.took, err = s.timeAnswer(ctx, c.body, c.status); err != nil {
			return result, err
		}
	}

	defer s.toKafka.Stall()()
	var cutOff atomic.Int64
	var senders sync.WaitGroup
	began := time.Now()
	for _, c := range l.conns {
		senders.Go(func() {
			for ctx.Err() == nil && time.Since(began) < floodLength {
				if _, err := l.deliver(c, l.numbered.Add(1)); err != nil {
					cutOff.Add(1)
					c.hangUp()
				}
			}
		})
	}
	senders.Wait()
	if taken := l.taken.Load(); taken > 0 {
		return result, fmt.Errorf("%d deliveries got 200 while Kafka was stalled", taken)
	}
	result.Refused, result.CutOff = l.refused.Load(), cutOff.Load()
	_, result.PeakMemory, err = usage(s.server.PID())
	return result, err
}

func (s *stage) timeAnswer(ctx context.Context, body []byte, status int) (time.Duration, error) {
	to := sender.Sender{URL: "http://" + s.listen + "/webhooks/yuno", Auth: s.signers["yuno"], Client: http.DefaultClient}
	request, err := to.Request(ctx, body)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	answer, err := to.Do(request)
	if err == nil && answer.Status != status {
		err = fmt.Errorf("the bridge answered %d, not %d", answer.Status, status)
	}
	return time.Since(began), err
}

// Vitals is the bridge at one moment of a soak.
type Vitals struct {
	After  time.Duration `json:"after_ns"`
	Events int64         `json:"events"`
	// Descriptors counts its connections, and a few files.
	Resident    float64 `json:"resident_bytes"`
	Goroutines  float64 `json:"goroutines"`
	Descriptors float64 `json:"descriptors"`
}

// Soak sends 4,000 events a second of every kind, on 64 connections that are
// replaced ten times, and reports the bridge's vitals before each replacement.
func (b *Bench) Soak(ctx context.Context, length time.Duration, report func(Vitals)) error {
	w := workload{bodies: everyEvent}
	s, err := b.startStage(ctx, Hookbus, w)
	if err != nil {
		return err
	}
	defer s.close()
	l, began := newLoad(s, w, 64, 4000), time.Now()
	defer l.close()
	for range 10 {
		_, errLoad := l.run(ctx, length/10, 0)
		metrics, err := s.askAdmin(ctx, "/metrics")
		v := Vitals{After: time.Since(began), Events: l.taken.Load()}
		for name, into := range map[string]*float64{"process_resident_memory_bytes": &v.Resident, "go_goroutines": &v.Goroutines, "process_open_fds": &v.Descriptors} {
			value, errFind := servers.Metric(string(metrics), name)
			*into, err = value, errors.Join(err, errFind)
		}
		if err = errors.Join(errLoad, err); err != nil {
			return err
		}
		report(v)
		l.close()
	}
	records, err := s.countRecords(ctx)
	return errors.Join(err, checkCount(records, l.distinct(), 1))
}
