package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/test/bench"
)

func (f *flags) outage(with func(func(context.Context, *bench.Bench) error) func(*cobra.Command, []string) error) *cobra.Command {
	var workloads []string
	var size string
	cmd := &cobra.Command{Use: "outage", Short: "Fill the buffer with Kafka stalled, and drain it under live load", Args: cobra.NoArgs}
	cmd.Flags().StringSliceVar(&workloads, "workloads", []string{"payment", "paylead"}, "the `workloads`, each of one provider")
	cmd.Flags().StringVar(&size, "max", "256MiB", "the buffer's `size`")
	cmd.Flags().DurationVar(&f.Duration, "duration", 8*time.Second, "length of the measurement of the normal rate")
	cmd.RunE = with(func(ctx context.Context, b *bench.Bench) error {
		const format = "%-11s %9v %11v %8v %11v %9v %9v %10v %12v %9v %8v"
		f.line(nil, format, "WORKLOAD", "NORMAL/S", "BUFFERING/S", "EVENTS", "COUNTED MIB", "REDIS MIB", "FIRST MS", "DRAINING/S", "LIVE P99 MS", "LIVE 503", "PEAK MB")
		for _, workload := range workloads {
			o, err := b.MeasureOutage(ctx, workload, size)
			if err != nil {
				return fmt.Errorf("%s: %w", workload, err)
			}
			f.line(o, format, workload, int(o.Normal), int(o.Buffering), o.Events, o.Counted>>20, o.RedisMemory>>20,
				o.FirstEvent.Milliseconds(), int(o.Draining), o.LiveP99.Milliseconds(), o.LiveRefused, o.PeakMemory/1e6)
		}
		return nil
	})
	return cmd
}
