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

	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/servers"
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
	// RoundTrips is one to Kafka plus one to Redis, without load. Only a workload with delay has it.
	RoundTrips time.Duration `json:"round_trips_ns,omitempty"`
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
		if options.Hookbus, err = servers.BuildHookbus(dir); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
	return &Bench{options, dir}, nil
}

// Close removes the benchmark's files.
func (b *Bench) Close() error { return os.RemoveAll(b.dir) }

// Servers lists those that can do a workload. The floor knows only Yuno's and
// Paylead's signatures, and the plain baseline and Bento only Yuno's payments.
func (b *Bench) Servers(workloadName string) ([]string, error) {
	w, err := findWorkload(workloadName)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc([]string{Floor, Plain, Bento, Hookbus, NoRedis}, func(s string) bool {
		return s == Bento && b.Bento == "" || !w.peers && (s == Plain || s == Bento) || s == Floor && len(w.providers()) > len(registry.Native)
	}), nil
}

// WarmBroker puts Kafka under load for a time, as Java makes it faster for about 40 s.
func (b *Bench) WarmBroker(ctx context.Context, duration time.Duration) error {
	s, err := b.startStage(ctx, Hookbus, workloads[0])
	if err != nil {
		return err
	}
	defer s.close()
	l := newLoad(s, workloads[0], 64, 0)
	defer l.close()
	_, err = l.run(ctx, duration, 0)
	return err
}

// turn is how long each server has the load before the next gets it.
const turn = time.Second

// Measure makes the runs, each on a fresh server, Redis and topics. They take
// turns, so that a machine whose speed drifts moves their figures together.
func (b *Bench) Measure(ctx context.Context, runs []Run) ([]Result, error) {
	trials := make([]*trial, len(runs))
	for i, run := range runs {
		t, err := b.startTrial(ctx, run)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", run.Server, err)
		}
		defer t.close()
		trials[i] = t
	}
	for left := b.Duration; left > 0; left -= turn {
		for _, t := range trials {
			if err := t.takeTurn(ctx, min(left, turn)); err != nil {
				return nil, fmt.Errorf("%s: %w", t.Server, err)
			}
		}
	}
	results := make([]Result, len(runs))
	for i, t := range trials {
		var err error
		if results[i], err = t.finish(ctx); err == nil && b.Profiles != "" && t.Server == Hookbus {
			err = b.profile(ctx, t.Run, t.load)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Server, err)
		}
	}
	return results, nil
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
