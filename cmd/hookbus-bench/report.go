package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/test/bench"
)

// line prints a row of the table or, with --json, its result if it has one.
func (f *flags) line(result any, format string, cells ...any) {
	if !f.json {
		fmt.Println(strings.TrimRight(fmt.Sprintf(format, cells...), " "))
	} else if result != nil {
		text, _ := json.Marshal(result) // It holds only numbers and strings.
		fmt.Println(string(text))
	}
}

func (f *flags) measureServers(ctx context.Context, b *bench.Bench) error {
	if slices.Contains(f.workloads, "all") {
		f.workloads = bench.Workloads()
	}
	if err := b.WarmBroker(ctx, f.warmBroker); err != nil {
		return err
	}
	const format = "%-11s %5v  %-8s %9v %8v %8v %8v %7v %8v %6v  %s"
	f.line(nil, format, "WORKLOAD", "CONNS", "SERVER", "EVENTS/S", "P50 MS", "P99 MS", "CPU µS", "PEAK MB", "RECORDS", "B/KEY", "")
	for _, workload := range f.workloads {
		servers, err := b.Servers(workload)
		if err != nil {
			return err
		}
		for _, connections := range f.connections {
			var runs []bench.Run
			for _, server := range servers {
				if slices.Contains(f.servers, server) {
					runs = append(runs, bench.Run{Workload: workload, Server: server, Connections: connections, Rate: f.rate})
				}
			}
			results, err := b.Measure(ctx, runs)
			if err != nil {
				return fmt.Errorf("%s: %w", workload, err)
			}
			others := map[string]bench.Result{}
			for _, r := range results {
				others[r.Server] = r
				f.line(r, format, workload, connections, r.Server, int(r.PerSecond), fmt.Sprintf("%.2f", r.P50.Seconds()*1e3), fmt.Sprintf("%.2f", r.P99.Seconds()*1e3),
					fmt.Sprintf("%.1f", r.CPUPerEvent.Seconds()*1e6), r.PeakMemory/1e6, r.Records, r.RedisPerEvent, remarks(r, others))
			}
		}
	}
	return nil
}

func remarks(r bench.Result, others map[string]bench.Result) string {
	var remarks []string
	if floor, ok := others[bench.Floor]; ok && r.Server == bench.Hookbus {
		remarks = append(remarks, fmt.Sprintf("%.2f× floor's CPU", float64(r.CPUPerEvent)/float64(floor.CPUPerEvent)))
	}
	if bento, ok := others[bench.Bento]; ok && r.Server == bench.Hookbus {
		remarks = append(remarks, fmt.Sprintf("%.2f× Bento's CPU, %.2f× its events/s", float64(r.CPUPerEvent)/float64(bento.CPUPerEvent), r.PerSecond/bento.PerSecond))
	}
	if r.RoundTrips > 0 {
		remarks = append(remarks, fmt.Sprintf("p50 is %.2f× the round trips", float64(r.P50)/float64(r.RoundTrips)))
	}
	if r.Refused > 0 {
		remarks = append(remarks, fmt.Sprintf("%d answered 503", r.Refused))
	}
	return strings.Join(remarks, ", ")
}

func (f *flags) measureReaders(ctx context.Context, b *bench.Bench) error {
	return b.MeasureReaders(ctx, f.records, f.readings())
}

func (f *flags) measureForward(ctx context.Context, b *bench.Bench) error {
	return b.MeasureForward(ctx, f.forwarded, f.delays, f.readings())
}

// readings prints a table's header, and returns what prints its rows.
func (f *flags) readings() func(bench.Reading) {
	const format = "%-27s %9v %9v %10v %8v"
	f.line(nil, format, "READER", "RECORDS", "SECONDS", "RECORDS/S", "PEAK MB")
	return func(r bench.Reading) {
		f.line(r, format, r.Reader, r.Records, fmt.Sprintf("%.3f", r.Took.Seconds()), int(float64(r.Records)/r.Took.Seconds()), r.PeakMemory/1e6)
	}
}

func (f *flags) measureLimits(ctx context.Context, b *bench.Bench) error {
	l, err := b.MeasureLimits(ctx)
	if err == nil {
		f.line(l, "a 100 MB body: 413 after %v\n512 KiB of nesting: quarantined after %v\n"+
			"2,000 connections at the size limit, Kafka stalled: %d refused, %d cut off, peak %d MB",
			l.Oversized, l.Nested, l.Refused, l.CutOff, l.PeakMemory/1e6)
	}
	return err
}

func (f *flags) soak(ctx context.Context, b *bench.Bench) error {
	const format = "%8v %10v %12v %11v %12v"
	f.line(nil, format, "SECONDS", "EVENTS", "RESIDENT MB", "GOROUTINES", "DESCRIPTORS")
	return b.Soak(ctx, f.soakFor, func(v bench.Vitals) {
		f.line(v, format, int(v.After.Seconds()), v.Events, int(v.Resident/1e6), v.Goroutines, v.Descriptors)
	})
}
