package main

import (
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/hookbus/hookbus/bridge/telemetry"
)

// serviceLog returns the log of a command that runs until it is stopped. From
// here on, nothing that the command prints can block it or end it.
func (c *cli) serviceLog(options telemetry.LogOptions) (*slog.Logger, error) {
	signal.Ignore(syscall.SIGPIPE) // Or a write to a closed pipe would end the process.
	stdout, stderr := telemetry.NewOutput(c.stdout), telemetry.NewOutput(c.stderr)
	c.stdout, c.stderr, c.outputs = stdout, stderr, []*telemetry.Output{stdout, stderr}
	return options.Logger(stderr)
}

// droppedLines counts the lines lost since serviceLog.
func (c *cli) droppedLines() (lines int64) {
	for _, output := range c.outputs {
		lines += output.Dropped()
	}
	return lines
}

func (c *cli) closeOutputs() {
	for _, output := range c.outputs {
		output.Close()
	}
}
