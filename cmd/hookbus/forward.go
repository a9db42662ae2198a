package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/forward"
	"github.com/hookbus/hookbus/bridge/kafka"
)

type forwardFlags struct {
	consumer.Config
	url     string
	noRedis bool
}

func (c *cli) forward() *cobra.Command {
	var f forwardFlags
	cmd := &cobra.Command{
		Use:   "forward --group GROUP --topic TOPIC --url URL",
		Short: "Post a topic's events to a service, each resource's in order",
		Long: "Posts each event to a service as a CloudEvent, each resource's events in order.\n" +
			"A 2xx finishes the event; anything else is retried. HOOKBUS_FORWARD_SECRETS signs the requests.",
		Example:     "  hookbus forward --group orders --topic yuno.payment --url http://localhost:3000/events",
		Args:        cobra.NoArgs,
		Annotations: withoutSecrets,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Group, "group", "", "the consumer `group`; a new one starts from the oldest event")
	flags.StringSliceVar(&f.Topics, "topic", nil, "the `topics` to read, such as yuno.payment")
	flags.StringVar(&f.url, "url", "", "the service's `URL`")
	flags.StringSliceVar(&f.Types, "type", nil, "post only these `types`, such as 'yuno.payment.*'")
	flags.StringVar(&f.DeadLetterTopic, "dead-letter-topic", "", "the `topic` for events that keep failing (default: retry for ever)")
	flags.IntVar(&f.MaxAttempts, "max-attempts", 8, "failed `attempts` before an event goes to the dead-letter topic")
	flags.IntVar(&f.Concurrency, "concurrency", forward.DefaultConcurrency, "`requests` at once for each partition, all for different resources")
	flags.DurationVar(&f.Window, "window", time.Second, "how long an event waits for earlier ones to catch up")
	flags.DurationVar(&f.SessionTimeout, "session-timeout", 30*time.Second, "how long a crashed member keeps its partitions")
	flags.BoolVar(&f.noRedis, "no-redis", false, "keep the group's memory in this process, so that a restart leaves late events of unknown order")
	for _, name := range []string{"group", "topic", "url"} {
		_ = cmd.MarkFlagRequired(name) // The flags exist.
	}
	addOverrides(cmd, "admin-listen")
	c.kafkaClient(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup) error {
		if cmd.Flags().Changed("max-attempts") && f.DeadLetterTopic == "" {
			return errors.New("--max-attempts needs --dead-letter-topic; without one, an event is retried for ever")
		}
		if err := f.resolve(setup); err != nil {
			return err
		}
		return c.runForward(cmd.Context(), &f, setup)
	})
	_ = flags.MarkHidden("json") // The log's format is log.format.
	return cmd
}

// resolve completes the library's configuration.
func (f *forwardFlags) resolve(setup *config.Setup) error {
	switch {
	case f.Group == "" || len(f.Topics) == 0:
		return errors.New("neither --group nor --topic may be empty")
	case f.Concurrency < 1 || f.MaxAttempts < 1:
		return errors.New("--concurrency and --max-attempts must be at least 1")
	}
	f.Brokers, f.TLS, f.SASL = setup.Kafka.Brokers, setup.Kafka.TLS, setup.Kafka.SASL
	f.Window = cmp.Or(f.Window, -1) // To the library, zero is the default.
	return nil
}

// chooseTopics asks the cluster what the flags stand for, and waits for it as the library would.
func (f *forwardFlags) chooseTopics(ctx context.Context, setup *config.Setup, log *slog.Logger) error {
	for {
		_, cluster, err := listTopics(ctx, setup)
		if err == nil {
			return forward.ChooseTopics(&f.Config, setup.Topics, setup.TopicsIn(cluster))
		}
		if !kafka.Temporary(err) {
			return err
		}
		log.Warn("connecting to Kafka", "error", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

func (c *cli) runForward(ctx context.Context, f *forwardFlags, setup *config.Setup) error {
	log, err := c.serviceLog(setup.Config.Log)
	if err != nil {
		return err
	}
	forwarder, err := forward.New(f.url, setup.Config.Forward, log)
	if err != nil {
		return fmt.Errorf("--url: %w", err)
	}
	if !f.noRedis {
		if f.Redis, err = setup.Config.Redis.Client(); err != nil {
			return err
		}
		defer f.Redis.Close()
	}
	admin := forwarder.Admin(f.Redis)
	defer admin.Close()
	address, err := serveAdmin(admin, setup)
	if err != nil {
		return err
	}

	ignoreHangups(log)
	if err := f.chooseTopics(ctx, setup, log); ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	log.Info("forwarding", "group", f.Group, "topics", f.Topics, "url", forwarder.URL(), "admin", address)
	return forwarder.Run(ctx, f.Config)
}

// devForwarder is `dev --forward`, which prints each attempt among the deliveries.
// Without a URL, it does nothing.
func (c *cli) devForwarder(url string, topics []string, setup *config.Setup, log *slog.Logger) (func(context.Context) error, error) {
	if url == "" && topics != nil {
		return nil, errors.New("--topic says what --forward posts; give both")
	} else if url == "" {
		return func(context.Context) error { return nil }, nil
	}
	forwarder, err := forward.New(url, setup.Config.Forward, log)
	if err != nil {
		return nil, fmt.Errorf("--forward: %w", err)
	}
	if topics, err = setup.TopicsIn(setup.AllTopics().Names()).Choose(topics); err != nil {
		return nil, err
	}
	forwarder.Observe = func(event *consumer.Event, err error) {
		outcome, note := "forwarded", strings.Join(forward.Marks(event), ", ")
		if err != nil {
			outcome, note = "will retry", err.Error()
		}
		c.say("%s  %-11s  %s  %s", time.Now().Format(time.TimeOnly), outcome, describe(&event.Event), note)
	}
	return func(ctx context.Context) error {
		return forwarder.Run(ctx, consumer.Config{
			Brokers: setup.Kafka.Brokers, Group: "hookbus-dev", Topics: topics,
			Concurrency: forward.DefaultConcurrency, SessionTimeout: devSessionTimeout,
		})
	}, nil
}
