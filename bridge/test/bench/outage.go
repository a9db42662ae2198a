package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// Outage is how the buffer filled while Kafka was stalled, and drained afterwards.
type Outage struct {
	Workload string `json:"workload"`
	// Normal, Buffering and Draining are events a second.
	Normal    float64 `json:"normal_per_second"`
	Buffering float64 `json:"buffering_per_second"`
	Draining  float64 `json:"draining_per_second"`
	// Events is how many the full buffer held. Counted is their size by the
	// buffer's estimate, and RedisMemory by Redis's used_memory.
	Events      int64 `json:"events"`
	Counted     int64 `json:"counted_bytes"`
	RedisMemory int64 `json:"redis_bytes"`
	// FirstEvent is the time from Kafka's return until it had a buffered event.
	FirstEvent time.Duration `json:"first_event_ns"`
	// LiveP99 and LiveRefused are of the deliveries that arrived during the drain.
	LiveP99     time.Duration `json:"live_p99_ns"`
	LiveRefused int64         `json:"live_refused"`
	PeakMemory  uint64        `json:"peak_memory_bytes"`
}

const (
	outageConnections = 64
	liveRate          = 500
	outageTurn        = 250 * time.Millisecond
)

// outageRun is the state of MeasureOutage.
type outageRun struct {
	Outage
	*load
	endpoint string
}

// MeasureOutage stalls Kafka until one of two endpoints has filled a buffer of
// the given size, and then lets it drain while live deliveries arrive.
func (b *Bench) MeasureOutage(ctx context.Context, workloadName, size string) (Outage, error) {
	w, err := findWorkload(workloadName)
	if err != nil {
		return Outage{}, err
	}
	normal, err := b.Measure(ctx, []Run{{Workload: workloadName, Server: Hookbus, Connections: outageConnections}})
	if err != nil {
		return Outage{}, err
	}
	w.bufferMax = size
	s, err := b.startStage(ctx, Hookbus, w)
	if err != nil {
		return Outage{}, err
	}
	defer s.close()
	o := &outageRun{Outage: Outage{Workload: workloadName, Normal: normal[0].PerSecond}, load: newLoad(s, w, outageConnections, 0)}
	defer o.close()
	o.endpoint = o.bodies[0].provider.Name

	resume := s.toKafka.Stall()
	defer resume()
	if err := o.fill(ctx); err != nil {
		return Outage{}, err
	}
	resume()
	if err := o.drain(ctx); err != nil {
		return Outage{}, err
	}
	_, o.PeakMemory, err = usage(s.server.PID())
	return o.Outage, err
}

// metric reads one of the endpoint's series. One that is not there yet is 0.
func (o *outageRun) metric(ctx context.Context, name, moreLabels string) (int64, error) {
	text, err := o.stage.askAdmin(ctx, "/metrics")
	value, _ := servers.Metric(string(text), fmt.Sprintf("hookbus_buffer_%s{endpoint=%q%s}", name, o.endpoint, moreLabels))
	return int64(value), err
}

func (o *outageRun) fill(ctx context.Context) error {
	before, err := o.stage.redisMemory(ctx)
	// The first deliveries wait out kafka.timeout, and are not measured.
	for took := time.Hour; err == nil && took > time.Second; {
		began := time.Now()
		_, err = o.deliver(o.conns[0], o.numbered.Add(1))
		took = time.Since(began)
	}
	began := time.Now()
	for full := int64(0); err == nil && full == 0; {
		if _, err = o.run(ctx, outageTurn, 0); err == nil {
			full, err = o.metric(ctx, "refusals_total", `,reason="full"`)
		}
		if full == 0 {
			o.Buffering = float64(o.refused.Load()) / time.Since(began).Seconds()
		}
	}
	if err != nil {
		return err
	}
	pause.For(ctx, 2*outageTurn) // The gauges follow Redis within a quarter of a second.
	after, errMemory := o.stage.redisMemory(ctx)
	failed, errFailed := o.metric(ctx, "refusals_total", `,reason="redis"`)
	events, errEvents := o.metric(ctx, "events", "")
	o.Counted, err = o.metric(ctx, "bytes", "")
	o.Events, o.RedisMemory = events, after-before
	if failed > 0 || o.taken.Load() > 0 {
		return fmt.Errorf("run rejected: %d deliveries got 200 while Kafka was stalled, and Redis failed to store %d", o.taken.Load(), failed)
	}
	return errors.Join(err, errMemory, errFailed, errEvents)
}

func (o *outageRun) drain(ctx context.Context) (err error) {
	returned := time.Now()
	for published := int64(0); err == nil && published == 0 && pause.For(ctx, 10*time.Millisecond); {
		published, err = o.metric(ctx, "drained_total", `,outcome="published"`)
	}
	o.FirstEvent = time.Since(returned)

	o.rate = liveRate
	o.refused.Store(0)
	var latencies []time.Duration
	for left := o.Events; err == nil && left > 0; {
		var more []time.Duration
		if more, err = o.run(ctx, outageTurn, 0); err == nil {
			latencies = append(latencies, more...)
			left, err = o.metric(ctx, "events", "")
		}
	}
	if err != nil {
		return err
	}
	o.Draining, o.LiveRefused = float64(o.Events)/time.Since(returned).Seconds(), o.refused.Load()
	if slices.Sort(latencies); len(latencies) > 0 {
		o.LiveP99 = latencies[len(latencies)*99/100]
	}

	// The few requests that the stall caught may land as well.
	records, err := o.stage.countRecords(ctx)
	if extra := records - o.Events - o.taken.Load() - o.LiveRefused; err == nil && (extra < 0 || extra > outageConnections) {
		err = fmt.Errorf("run rejected: Kafka holds %d records, for %d buffered and %d live events", records, o.Events, o.taken.Load()+o.LiveRefused)
	}
	return err
}
