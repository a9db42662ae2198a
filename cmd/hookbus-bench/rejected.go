package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/test/bench"
)

func (f *flags) rejected(with func(func(context.Context, *bench.Bench) error) func(*cobra.Command, []string) error) *cobra.Command {
	var duration time.Duration
	cmd := &cobra.Command{Use: "rejected", Short: "Measure what keeping rejected requests costs authentic ones under a flood", Args: cobra.NoArgs}
	cmd.Flags().DurationVar(&duration, "duration", 20*time.Second, "length of each measurement")
	cmd.RunE = with(func(ctx context.Context, b *bench.Bench) error {
		const format = "%-6v %11v %10v"
		b.Duration = duration
		results, err := b.MeasureRejected(ctx)
		f.line(nil, format, "KEEPS", "AUTHENTIC/S", "REJECTED/S")
		for _, r := range results {
			f.line(r, format, r.Keeps, int(r.Authentic), int(r.Rejected))
		}
		return err
	})
	return cmd
}
