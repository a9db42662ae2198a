package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/test/bench"
)

func (f *flags) sync(with func(func(context.Context, *bench.Bench) error) func(*cobra.Command, []string) error) *cobra.Command {
	var sizes []int64
	var postgres string
	cmd := &cobra.Command{Use: "sync", Short: "Time sync on a backlog and on live events, and lookups in its tables", Args: cobra.NoArgs}
	cmd.Flags().Int64SliceVar(&sizes, "payments", []int64{10_000, 1_000_000}, "the `sizes` to fill the table to, rising")
	cmd.Flags().StringVar(&postgres, "postgres", os.Getenv("HOOKBUS_TEST_POSTGRES"), "the `URL` of a server on which to create a database; empty for SQLite")
	cmd.RunE = with(func(ctx context.Context, b *bench.Bench) error {
		const format = "%9v %8v %7v %7v %8v %10v %11v %7v %7v"
		f.line(nil, format, "PAYMENTS", "SERVE/S", "SYNC/S", "CPU µS", "PEAK MB", "LOOKUP µS", "COMMAND MS", "P50 MS", "P99 MS")
		return b.MeasureSync(ctx, postgres, sizes, func(s bench.Syncing) {
			f.line(s, format, s.Payments, int(s.Serve), int(s.Sync), s.CPUPerEvent.Microseconds(), s.PeakMemory/1e6,
				s.Lookup.Microseconds(), s.Command.Milliseconds(), s.P50.Milliseconds(), s.P99.Milliseconds())
		})
	})
	return cmd
}
