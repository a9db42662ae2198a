package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookbus/hookbus/bridge/buffer"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/server"
)

// selection is the part of the buffer that a command works on.
type selection struct {
	setup *config.Setup
	// Buffer is in the Redis that --redis names, and inUse in the configured one. They may be the same.
	server.Buffer
	inUse server.Buffer
	// endpoint, from and redisURL are the flags.
	endpoint, from, redisURL string
	// address is that of the Redis in redisURL.
	address string

	status *buffer.Status
	// queues has those chosen: the deployment's own, or those left behind under the name in from.
	queues []buffer.Queue
}

// bufferClient is client, for a command that works on the buffer.
func (c *cli) bufferClient(cmd *cobra.Command, run func(context.Context, *selection) error) *cobra.Command {
	s := new(selection)
	cmd.Flags().StringVar(&s.endpoint, "endpoint", "", "only the endpoint with this `name`")
	cmd.Flags().StringVar(&s.from, "from", "", "the events that were left behind under this `name`, instead of the deployment's own")
	cmd.Flags().StringVar(&s.redisURL, "redis", "", "the `URL` of a Redis that the deployment used before, or file:PATH")
	return c.kafkaClient(cmd, func(cmd *cobra.Command, _ []string, setup *config.Setup) (err error) {
		if len(setup.Endpoints) == 0 {
			return config.ErrNoEndpoints
		}
		ctx := cmd.Context()
		if s.inUse, err = server.OpenBuffer(ctx, setup, setup.Config.Redis); err != nil {
			return err
		}
		defer s.inUse.Close()
		if s.setup, s.Buffer = setup, s.inUse; s.redisURL != "" {
			if err := s.openEarlier(ctx); err != nil {
				return fmt.Errorf("--redis: %w", err)
			}
			defer s.Close()
		}
		if err := s.choose(ctx); err != nil {
			return err
		}
		return run(ctx, s)
	})
}

func (s *selection) openEarlier(ctx context.Context) error {
	spellings, err := config.Secret(s.redisURL)
	if err != nil {
		return err
	}
	earlier := s.setup.Config.Redis.At(spellings[0])
	s.address = earlier.Address()
	s.Buffer, err = server.OpenBuffer(ctx, s.setup, earlier)
	return err
}

func (s *selection) takes(endpoint string) bool {
	return s.endpoint == "" || strings.EqualFold(s.endpoint, endpoint)
}

func (s *selection) choose(ctx context.Context) (err error) {
	if s.status, err = s.Read(ctx); err != nil {
		// Not wrapped: the advice to start `hookbus dev` would be wrong, as its Redis is private.
		return fmt.Errorf("redis: %s\nGive this command the bridge's configuration, with --config", err.Error())
	}
	s.queues = s.status.Own
	if s.from != "" {
		if s.queues, err = s.named(); err != nil {
			return err
		}
	} else if s.endpoint != "" && s.setup.Endpoints[strings.ToLower(s.endpoint)] == nil {
		return fmt.Errorf("--endpoint: %q is not in the configuration; for what a removed endpoint left behind, add --from", s.endpoint)
	}
	s.queues = slices.DeleteFunc(slices.Clone(s.queues), func(q buffer.Queue) bool { return !s.takes(q.Endpoint) })
	return nil
}

// named returns what was left behind under the name in --from. In an earlier Redis, the
// deployment's own queues count as that too.
func (s *selection) named() ([]buffer.Queue, error) {
	var here, elsewhere []buffer.Queue
	mistake := fmt.Errorf("--from: nothing is left behind under %q; `hookbus buffer` lists the names", s.from)
	for _, q := range slices.Concat(s.status.Own, s.status.Others) {
		switch own := q.Redis == "" && slices.ContainsFunc(s.status.Own, q.Is); {
		case !strings.EqualFold(q.Name, s.from), own && s.redisURL == "":
		case q.Redis != "":
			elsewhere = append(elsewhere, q)
		case own || q.LeftBehind:
			here = append(here, q)
		default:
			mistake = fmt.Errorf("--from: the events under %q belong to a deployment that is running", s.from)
		}
	}
	switch {
	case here != nil:
		return here, nil
	case elsewhere != nil:
		return elsewhere, nil
	}
	return nil, mistake
}

// elsewhere returns an error if the chosen queues are in a Redis that the command was not given.
func (s *selection) elsewhere() error {
	if len(s.queues) > 0 && s.queues[0].Redis != "" {
		return fmt.Errorf("those events are in the Redis at %s; also give its URL, with --redis", s.queues[0].Redis)
	}
	return nil
}

// recount returns how many events the chosen queues still have. Where they are in an earlier
// Redis, it has the one in use stop counting those that are now empty.
func (s *selection) recount(ctx context.Context) (left int64, err error) {
	now, err := s.Read(ctx)
	if err != nil {
		return 0, err
	}
	present := slices.DeleteFunc(slices.Concat(now.Own, now.Others), func(q buffer.Queue) bool { return q.Redis != "" })
	for _, q := range present {
		if slices.ContainsFunc(s.queues, q.Is) {
			left += q.Events
		}
	}
	if s.redisURL == "" {
		return left, nil
	}
	inUse, err := s.inUse.Read(ctx)
	if err != nil {
		return left, err
	}
	return left, s.forget(ctx, slices.DeleteFunc(inUse.Others, func(q buffer.Queue) bool {
		wasThere := q.Redis == s.address || q.Redis != "" && slices.ContainsFunc(s.queues, q.Is)
		return !wasThere || slices.ContainsFunc(present, q.Is)
	}))
}

func (s *selection) forget(ctx context.Context, noted []buffer.Queue) error {
	for _, q := range noted {
		if err := s.inUse.Forget(ctx, q); err != nil {
			return err
		}
	}
	return nil
}

func (s *selection) events() (total int64) {
	for _, q := range s.queues {
		total += q.Events
	}
	return total
}
