package server

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/kafka"
)

// A reload that a server held up is tried again, at growing intervals.
const (
	firstRetry = time.Second
	lastRetry  = time.Minute
)

// serverError is a failure that lies with Kafka or Redis, and so may pass
// without any change to the files.
type serverError struct{ error }

// watch reloads when asked to, and when a file of the configuration changes.
func (s *Server) watch(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var retry <-chan time.Time
	for wait := firstRetry; s.options.Source != nil; {
		select {
		case <-ctx.Done():
			return
		case <-retry:
			wait = min(2*wait, lastRetry)
		case <-s.options.Reload:
			wait = firstRetry
		case <-ticker.C:
			if !s.options.Source.Changed() {
				continue
			}
			wait = firstRetry
		}
		err := s.reload(ctx)
		s.telemetry.Reloaded(err)
		s.console.Reloaded(err)
		retry = nil
		switch _, mayPass := errors.AsType[serverError](err); {
		case err == nil:
			s.log.Info("configuration reloaded")
		case mayPass:
			retry = time.After(wait)
			s.log.Error("reload failed; the old configuration stays in force", "error", err, "retry_in", wait.String())
		default:
			s.log.Error("reload failed; the old configuration stays in force", "error", err)
		}
	}
}

// reload changes nothing until all that can fail has passed.
func (s *Server) reload(ctx context.Context) error {
	old := s.Setup()
	c, err := s.options.Source.Load()
	if err != nil {
		return err
	}
	ignored := keepFixed(c, old.Config)
	setup, err := config.NewSetup(c)
	switch {
	case err != nil:
		return err
	case len(c.Endpoints) == 0:
		return config.ErrNoEndpoints
	case (setup.Receiver.TLS == nil) != (old.Receiver.TLS == nil):
		return errors.New("tls: turning it on or off takes a restart")
	}

	newTopics, newKafka := !reflect.DeepEqual(setup.Topics, old.Topics), !reflect.DeepEqual(c.Kafka.Options, old.Config.Kafka.Options)
	newRedis := !reflect.DeepEqual(c.Redis, old.Config.Redis)
	if newKafka {
		if err := tryKafka(ctx, setup); err != nil && !kafka.Temporary(err) {
			return serverError{fmt.Errorf("kafka: %w", err)}
		}
	}
	if newRedis {
		if err := c.Redis.Refuses(ctx); err != nil {
			return serverError{fmt.Errorf("redis: %w", err)}
		}
	}
	if newTopics {
		s.checking.Lock()
		defer s.checking.Unlock()
		if err := s.provision(ctx, setup); err != nil {
			return serverError{err}
		}
	}
	if newRedis {
		if err := s.reconnectRedis(old.Config.Redis, c.Redis); err != nil {
			return err
		}
	}
	if newKafka {
		if err := s.publisher.Reconnect(setup.Kafka); err != nil {
			return err
		}
	}
	s.setup.Store(setup)
	s.buffer.Use(setup.Buffer)
	s.receiver.Use(setup.Receiver)
	s.telemetry.Expect(setup.Endpoints)
	if len(ignored) > 0 {
		s.log.Warn("some changes take a restart", "keys", ignored)
	}
	return nil
}

func tryKafka(ctx context.Context, setup *config.Setup) error {
	client, err := setup.Kafka.NewClient(kafka.BridgeID)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Ping(ctx)
}

// keepFixed puts back the settings that only a restart can change, and names
// those that differed. One of them must not stand in the way of a new secret.
func keepFixed(next, old *config.Config) (ignored []string) {
	for key, pair := range map[string][2]any{
		"listen":            {&next.Listen, old.Listen},
		"limits":            {&next.Limits, old.Limits},
		"admin.listen":      {&next.Admin.Listen, old.Admin.Listen},
		"kafka.brokers":     {&next.Kafka.Brokers, old.Kafka.Brokers},
		"kafka.timeout":     {&next.Kafka.Timeout, old.Kafka.Timeout},
		"kafka.compression": {&next.Kafka.Compression, old.Kafka.Compression},
		"redis.timeout":     {&next.Redis.Timeout, old.Redis.Timeout},
		"dedupe":            {&next.Dedupe, old.Dedupe},
		"log":               {&next.Log, old.Log},
	} {
		if field := reflect.ValueOf(pair[0]).Elem(); !reflect.DeepEqual(field.Interface(), pair[1]) {
			field.Set(reflect.ValueOf(pair[1]))
			ignored = append(ignored, key)
		}
	}
	slices.Sort(ignored)
	return ignored
}
