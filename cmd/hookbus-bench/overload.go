package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/test/bench"
)

func (f *flags) overload(with func(func(context.Context, *bench.Bench) error) func(*cobra.Command, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: "overload", Short: "Send deliveries beside crowds of unauthenticated clients (needs ulimit -n 16384)", Args: cobra.NoArgs}
	names := cmd.Flags().StringSlice("cases", bench.Overloads(), "some of "+strings.Join(bench.Overloads(), ", "))
	cmd.Flags().DurationVar(&f.Duration, "duration", 8*time.Second, "length of each measurement")
	cmd.RunE = with(func(ctx context.Context, b *bench.Bench) error {
		const format = "%-12s %7v %11v  %-19s %-19s %-19s %7v"
		cell := func(t bench.Tally) string { return fmt.Sprintf("%d/%d, %.2f s", t.OK, t.Sent, t.Slowest.Seconds()) }
		f.line(nil, format, "CASE", "CLIENTS", "CONNECTIONS", "SMALL: OK, SLOWEST", "LARGE: OK, SLOWEST", "PROBES: OK, SLOWEST", "PEAK MB")
		for _, name := range *names {
			r, err := b.MeasureOverload(ctx, name)
			if err != nil {
				return err
			}
			f.line(r, format, name, r.Clients, r.Connections, cell(r.Small), cell(r.Large), cell(r.Probes), r.PeakMemory/1e6)
		}
		return nil
	})
	return cmd
}
