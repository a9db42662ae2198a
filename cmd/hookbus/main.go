// Command hookbus receives Yuno and Paylead webhooks and publishes them to Kafka.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	logging.Disable()            // The bridge reports Redis's failures itself, at a bounded rate.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (exitCode int) {
	c := &cli{stdout: stdout, stderr: stderr}
	defer c.closeOutputs()
	root := &cobra.Command{
		Use:           "hookbus",
		Short:         "Receives Yuno and Paylead webhooks and publishes them to Kafka as CloudEvents",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&c.file, "config", os.Getenv("HOOKBUS_CONFIG"), "configuration `file`")
	root.AddCommand(
		c.serve(), c.dev(), c.send(), c.forward(), c.tail(), c.trace(), c.replay(), c.redeliver(), c.lag(), c.redrive(), c.buffer(),
		c.topics(), c.check(), c.providers(), c.verify(), c.register(), c.health(), c.version(),
	)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		prefix := "hookbus: "
		for line := range strings.Lines(err.Error()) {
			fmt.Fprintln(c.stderr, prefix+printable(strings.TrimRight(line, "\n")))
			prefix = "  "
		}
		return 1
	}
	return 0
}
