// Package bench measures hookbus, two baselines and Bento on the same work, and
// checks each against what Kafka then holds. It needs Linux, for /proc.
package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/internal/lab"
)

// Options is what all runs share.
type Options struct {
	// Brokers is a plain-text Kafka, in which each run makes and deletes topics of its own.
	Brokers []string
	// Hookbus is the path of the binary. If it is empty, one is built.
	Hookbus string
	// Bento is the path of its binary. BentoConfig replaces the built-in configuration.
	Bento, BentoConfig string
	// Profiles is a directory for a CPU profile of each run of hookbus, taken after its measurement.
	Profiles string
	// WarmUp precedes each measurement, and Duration is its length.
	WarmUp, Duration time.Duration
}

// Run is one server under one load.
type Run struct {
	Workload    string `json:"workload"`
	Server      string `json:"server"`
	Connections int    `json:"connections"`
	// Rate is the arrivals per second. At 0, each connection sends as fast as it is answered.
	Rate int `json:"rate"`
}

// Result is what a Run showed.
type Result struct {
	Run
	PerSecond   float64       `json:"per_second"`
	P50         time.Duration `json:"p50_ns"`
	P99         time.Duration `json:"p99_ns"`
	CPUPerEvent time.Duration `json:"cpu_per_event_ns"`
	PeakMemory  uint64        `json:"peak_memory_bytes"`
	// Refused counts the answers of 503, which are in no other figure.
	Refused int64 `json:"refused"`
	// Records is how many Kafka holds, and RedisPerEvent the bytes that each distinct event takes.
	Records       int64 `json:"records"`
	RedisPerEvent int64 `json:"redis_bytes_per_event"`
}

// Bench makes runs.
type Bench struct {
	Options
	dir string
}

// New prepares for runs. Close must follow.
func New(options Options) (*Bench, error) {
	dir, err := os.MkdirTemp("", "hookbus-bench")
	if err != nil {
		return nil, err
	}
	if options.Hookbus == "" {
		if options.Hookbus, err = lab.BuildHookbus(dir); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
	return &Bench{options, dir}, nil
}

// Close removes the benchmark's files.
func (b *Bench) Close() error { return os.RemoveAll(b.dir) }

// Servers lists those that can do a workload. The plain baseline and Bento know
// only Yuno's payments over plain HTTP.
func (b *Bench) Servers(workloadName string) ([]string, error) {
	w, err := findWorkload(workloadName)
	servers := []string{Floor, Plain, Bento, Hookbus}
	return slices.DeleteFunc(servers, func(s string) bool {
		return s == Bento && b.Bento == "" || !w.peers && (s == Plain || s == Bento)
	}), err
}

// Measure makes one run on a fresh server, Redis and topics.
func (b *Bench) Measure(ctx context.Context, run Run) (result Result, err error) {
	w, err := findWorkload(run.Workload)
	if err != nil {
		return result, err
	}
	s, err := b.startStage(ctx, run.Server, w)
	if err != nil {
		return result, err
	}
	defer s.close()
	redisBefore, err := s.redisMemory(ctx)
	if err != nil {
		return result, err
	}

	l := newLoad(s, w, run.Connections, run.Rate)
	defer l.close()
	if _, err := l.run(ctx, b.WarmUp, 0); err != nil {
		return result, err
	}
	cpuBefore, _, errBefore := usage(s.server.PID())
	began := time.Now()
	latencies, err := l.run(ctx, b.Duration, 0)
	elapsed := time.Since(began)
	cpuAfter, peak, errAfter := usage(s.server.PID())
	if err = errors.Join(err, errBefore, errAfter); err != nil {
		return result, err
	}
	if len(latencies) == 0 {
		return result, errors.New("no delivery was taken")
	}
	slices.Sort(latencies)
	n := len(latencies)
	result = Result{
		Run: run, PerSecond: float64(n) / elapsed.Seconds(), P50: latencies[n/2], P99: latencies[n*99/100],
		CPUPerEvent: (cpuAfter - cpuBefore) / time.Duration(n), PeakMemory: peak, Refused: l.refused.Load(),
	}

	if b.Profiles != "" && run.Server == Hookbus {
		if err := b.profile(ctx, run, l); err != nil {
			return result, err
		}
	}
	if result.Records, err = s.countRecords(ctx); err != nil {
		return result, err
	}
	distinct := l.distinct()
	if run.Server == Floor {
		distinct = 0
	}
	if err := checkCount(result.Records, distinct, w.copies()); err != nil {
		return result, err
	}
	redisAfter, err := s.redisMemory(ctx)
	if distinct >= 50_000 { // With fewer, Redis's own buffers would count for too much.
		result.RedisPerEvent = (redisAfter - redisBefore) / distinct
	}
	return result, err
}

func (b *Bench) profile(ctx context.Context, run Run, l *load) error {
	var both errgroup.Group
	both.Go(func() error {
		_, err := l.run(ctx, 5*time.Second, 0)
		return err
	})
	profile, err := l.stage.askAdmin(ctx, "/debug/pprof/profile?seconds=5")
	name := filepath.Join(b.Profiles, fmt.Sprintf("%s-%d.pprof", run.Workload, run.Connections))
	return errors.Join(err, both.Wait(), os.WriteFile(name, profile, 0o600))
}

// checkCount rejects a run that was fast because it dropped or repeated events.
func checkCount(records, distinct, copies int64) error {
	if records != distinct*copies {
		return fmt.Errorf("run rejected: Kafka holds %d records, but the %d distinct events answered 200 make %d", records, distinct, distinct*copies)
	}
	return nil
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
