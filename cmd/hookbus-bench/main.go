// Command hookbus-bench measures hookbus beside its baselines and peers.
// docs/performance.md describes the method.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/test/bench"
)

func main() {
	bench.RunIfChild()
	if err := execute(); err != nil {
		fmt.Fprintln(os.Stderr, "hookbus-bench:", err)
		os.Exit(1)
	}
}

type flags struct {
	bench.Options
	workloads, servers  []string
	connections         []int
	rate                int
	records             []int64
	forwarded           int64
	delays              []time.Duration
	soakFor, warmBroker time.Duration
	json                bool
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
	own.StringSliceVar(&f.servers, "servers", []string{bench.Floor, bench.Plain, bench.Bento, bench.Hookbus}, "the servers; no-redis is hookbus with Redis frozen")
	own.IntSliceVar(&f.connections, "connections", []int{1, 64, 256}, "the `numbers` of connections")
	own.IntVar(&f.rate, "rate", 0, "arrivals per second (default: as fast as they are answered)")
	own.DurationVar(&f.Duration, "duration", 8*time.Second, "length of each measurement")
	own.DurationVar(&f.WarmUp, "warm-up", 2*time.Second, "load before each measurement")
	own.DurationVar(&f.warmBroker, "warm-broker", 40*time.Second, "load on Kafka before the first measurement")

	readers := &cobra.Command{Use: "readers", Short: "Time the consumer library and the commands that read Kafka", Args: cobra.NoArgs, RunE: with(f.measureReaders)}
	readers.Flags().Int64SliceVar(&f.records, "records", []int64{100_000, 1_000_000}, "the `sizes` to fill the topic to, rising")
	limits := &cobra.Command{Use: "limits", Short: "Measure the bridge under oversized bodies and a flood, with Kafka stalled", Args: cobra.NoArgs, RunE: with(f.measureLimits)}
	soak := &cobra.Command{Use: "soak", Short: "Watch memory, goroutines and connections under a long, steady load", Args: cobra.NoArgs, RunE: with(f.soak)}
	soak.Flags().DurationVar(&f.soakFor, "duration", 10*time.Minute, "length of the load")
	forward := &cobra.Command{Use: "forward", Short: "Time hookbus forward against a quick and a slow service", Args: cobra.NoArgs, RunE: with(f.measureForward)}
	forward.Flags().Int64Var(&f.forwarded, "records", 50_000, "the `number` of events")
	forward.Flags().DurationSliceVar(&f.delays, "delays", []time.Duration{0, 20 * time.Millisecond}, "how long the service takes, in each run")
	root.AddCommand(readers, forward, limits, f.overload(with), f.outage(with), f.sync(with), f.rejected(with), soak)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return root.ExecuteContext(ctx)
}
