// Command hookbus receives webhooks and publishes them to Kafka.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	logging.Disable()            // The bridge reports Redis's failures itself, at a bounded rate.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) (exitCode int) {
	result := &output{Writer: stdout}
	c := &cli{stdout: result, stderr: stderr}
	defer c.closeOutputs()
	root := c.root()
	understood := false
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		config.ReadArguments(args)
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), refuseEmptyFlags(cmd), checkTypes(cmd))
		understood = err == nil
		return err
	}
	root.SetArgs(args)
	root.SetOut(result)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err != nil && !understood:
		err = fmt.Errorf("%w\nUsage: %s\nRun `%s --help` for more", err, cmd.UseLine(), cmd.CommandPath())
	case err == nil && c.outputs == nil: // A service does not fail for what it could not print.
		err = result.err
	}
	if err == nil {
		return 0
	}
	prefix := "hookbus: "
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintln(c.stderr, prefix+printable(line))
		}
		prefix = "  "
	}
	return 1
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "hookbus",
		Short: "Receives webhooks, verifies them and publishes them to Kafka as CloudEvents",
		Example: `  hookbus dev                           # try it, with no Kafka or Redis to install
  hookbus send yuno payment.purchase    # in another terminal`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&c.file, "config", config.Getenv("HOOKBUS_CONFIG"), "configuration `file`")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Run", c.serve(), c.dev(), c.forward(), c.sync())
	group("Set up and test", c.check(), c.topics(), c.providers(), c.register(), c.send(), c.verify())
	group("Inspect", c.payments(), c.tail(), c.trace(), c.lag(), c.buffer(), c.health())
	group("Recover", c.replay(), c.redeliver(), c.redrive(), c.backfill())
	root.AddCommand(c.version())
	config.ReadFlags(root.PersistentFlags())
	readFlags(root)
	return root
}

func readFlags(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		config.ReadFlags(cmd.Flags())
		readFlags(cmd)
	}
}
