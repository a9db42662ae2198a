package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/kafka"
)

// trial is a run under way.
type trial struct {
	Run
	load *load

	redisBefore  int64
	latencies    []time.Duration
	elapsed, cpu time.Duration
}

func (b *Bench) startTrial(ctx context.Context, run Run) (*trial, error) {
	w, err := findWorkload(run.Workload)
	if err != nil {
		return nil, err
	}
	s, err := b.startStage(ctx, run.Server, w)
	if err != nil {
		return nil, err
	}
	t := &trial{Run: run, load: newLoad(s, w, run.Connections, run.Rate)}
	if t.redisBefore, err = s.redisMemory(ctx); err == nil {
		if run.Server == NoRedis {
			s.redisServer.Signal(syscall.SIGSTOP)
		}
		_, err = t.load.run(ctx, b.WarmUp, 0)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *trial) close() {
	t.load.close()
	t.load.stage.close()
}

func (t *trial) takeTurn(ctx context.Context, length time.Duration) error {
	before, _, errBefore := t.load.stage.usage()
	began := time.Now()
	latencies, err := t.load.run(ctx, length, 0)
	t.elapsed += time.Since(began)
	after, _, errAfter := t.load.stage.usage()
	t.latencies, t.cpu = append(t.latencies, latencies...), t.cpu+after-before
	return errors.Join(err, errBefore, errAfter)
}

func (t *trial) finish(ctx context.Context) (Result, error) {
	s, n := t.load.stage, len(t.latencies)
	if n == 0 {
		return Result{}, errors.New("no delivery was taken")
	}
	_, peak, errUsage := s.usage()
	records, errCount := s.countRecords(ctx)
	s.redisServer.Signal(syscall.SIGCONT)
	redisAfter, errRedis := s.redisMemory(ctx)
	if err := errors.Join(errUsage, errCount, errRedis); err != nil {
		return Result{}, err
	}
	slices.Sort(t.latencies)
	events := int64(n) * t.load.workload.events()
	result := Result{
		Run: t.Run, PerSecond: float64(events) / t.elapsed.Seconds(), P50: t.latencies[n/2], P99: t.latencies[n*99/100],
		CPUPerEvent: t.cpu / time.Duration(events), PeakMemory: peak, Refused: t.load.refused.Load(), Records: records,
	}
	if t.load.workload.delay > 0 && t.Server == Hookbus {
		var err error
		if result.RoundTrips, err = s.roundTrips(ctx); err != nil {
			return Result{}, err
		}
	}
	distinct := t.load.distinct()
	if t.Server == Floor {
		distinct = 0
	}
	if distinct >= 50_000 { // With fewer, Redis's own buffers would count for too much.
		result.RedisPerEvent = (redisAfter - t.redisBefore) / distinct
	}
	return result, checkCount(records, distinct, t.load.workload.copies())
}

// checkCount rejects a run that was fast because it dropped or repeated events.
func checkCount(records, distinct, copies int64) error {
	if records != distinct*copies {
		return fmt.Errorf("run rejected: Kafka holds %d records, but the %d distinct events answered 200 make %d", records, distinct, distinct*copies)
	}
	return nil
}

// usage adds up the server's replicas.
func (s *stage) usage() (cpu time.Duration, peak uint64, err error) {
	if cpu, peak, err = usage(s.server.PID()); err != nil || s.second == nil {
		return cpu, peak, err
	}
	moreCPU, morePeak, err := usage(s.second.PID())
	return cpu + moreCPU, peak + morePeak, err
}

// roundTrips measures one to Kafka and one to Redis, the way that the server goes.
func (s *stage) roundTrips(ctx context.Context) (sum time.Duration, err error) {
	toKafka, err := kafka.Connection{Brokers: strings.Split(s.brokers, ",")}.NewClient(kafka.CommandID)
	if err != nil {
		return 0, err
	}
	defer toKafka.Close()
	toRedis := redis.NewClient(&redis.Options{Addr: s.redisAddress})
	defer toRedis.Close()
	sums := make([]time.Duration, 21)
	for i := range sums {
		began := time.Now()
		if err := errors.Join(toKafka.Ping(ctx), toRedis.Ping(ctx).Err()); err != nil {
			return 0, err
		}
		sums[i] = time.Since(began)
	}
	slices.Sort(sums)
	return sums[len(sums)/2], nil
}

func usage(pid int) (cpu time.Duration, peak uint64, err error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, 0, err
	}
	stat, errStat := process.Stat()
	status, errStatus := process.NewStatus()
	return time.Duration(stat.CPUTime() * float64(time.Second)), status.VmHWM, errors.Join(errStat, errStatus)
}
