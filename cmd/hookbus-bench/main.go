// Command hookbus-bench measures hookbus beside its baselines and peers.
// docs/performance.md describes the method.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/bench"
)

func main() {
	run := execute
	if name := os.Getenv(bench.BaselineVariable); name != "" {
		run = func() error { return bench.ServeBaseline(name) }
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "hookbus-bench:", err)
		os.Exit(1)
	}
}

type flags struct {
	bench.Options
	workloads, servers []string
	connections        []int
	rate               int
	records            []int64
	json               bool
}

func execute() error {
	var f flags
	with := func(measure func(context.Context, *bench.Bench) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, _ []string) error {
			b, err := bench.New(f.Options)
			if err != nil {
				return err
			}
			defer b.Close()
			return measure(cmd.Context(), b)
		}
	}
	root := &cobra.Command{
		Use: "hookbus-bench", Short: "Measure the bridge beside a floor, a plain baseline and Bento",
		Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true, RunE: with(f.measureServers),
	}
	shared := root.PersistentFlags()
	shared.StringSliceVar(&f.Brokers, "brokers", strings.Split(cmp.Or(os.Getenv("HOOKBUS_TEST_KAFKA"), "127.0.0.1:9092"), ","), "Kafka `addresses`")
	shared.StringVar(&f.Hookbus, "hookbus", "", "`path` of the hookbus binary (default: build it)")
	shared.BoolVar(&f.json, "json", false, "print JSON, a line for each result")
	own := root.Flags()
	own.StringVar(&f.Bento, "bento", "", "`path` of Bento's binary")
	own.StringVar(&f.BentoConfig, "bento-config", "", "a configuration `file` for it, using LISTEN, SECRET, KAFKA_BROKERS, TOPIC and REDIS_URL")
	own.StringVar(&f.Profiles, "profiles", "", "save CPU profiles of hookbus in this `directory`")
	own.StringSliceVar(&f.workloads, "workloads", []string{"payment"}, "all, or some of "+strings.Join(bench.Workloads(), ", "))
	own.StringSliceVar(&f.servers, "servers", nil, "only these of floor, plain, bento and hookbus")
	own.IntSliceVar(&f.connections, "connections", []int{1, 64, 256}, "the `numbers` of connections")
	own.IntVar(&f.rate, "rate", 0, "arrivals per second (default: as fast as they are answered)")
	own.DurationVar(&f.Duration, "duration", 8*time.Second, "length of each measurement")
	own.DurationVar(&f.WarmUp, "warm-up", 2*time.Second, "load before each measurement")

	readers := &cobra.Command{Use: "readers", Short: "Time the consumer library and the commands that read Kafka", Args: cobra.NoArgs, RunE: with(f.measureReaders)}
	readers.Flags().Int64SliceVar(&f.records, "records", []int64{100_000, 1_000_000}, "the `sizes` to fill the topic to, rising")
	root.AddCommand(readers)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return root.ExecuteContext(ctx)
}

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
				if len(f.servers) == 0 || slices.Contains(f.servers, server) {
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
	if r.Refused > 0 {
		remarks = append(remarks, fmt.Sprintf("%d answered 503", r.Refused))
	}
	return strings.Join(remarks, ", ")
}

func (f *flags) measureReaders(ctx context.Context, b *bench.Bench) error {
	const format = "%-21s %9v %9v %10v %8v"
	f.line(nil, format, "READER", "RECORDS", "SECONDS", "RECORDS/S", "PEAK MB")
	return b.MeasureReaders(ctx, f.records, func(r bench.Reading) {
		f.line(r, format, r.Reader, r.Records, fmt.Sprintf("%.2f", r.Took.Seconds()), int(float64(r.Records)/r.Took.Seconds()), r.PeakMemory/1e6)
	})
}
