package consumer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/consumer/internal/sequence"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/kafka"
)

const (
	maxBackoff = 30 * time.Second
	// repeatEvery is how often lasting trouble is logged.
	repeatEvery = 20 * time.Second
)

// errStartOver is wrapped by whatever ends a session that a new one should follow.
var errStartOver = errors.New("joining the group again")

// member is this process's membership of the group, over all its sessions.
type member struct {
	Config
	// connected is set once Kafka has answered.
	connected atomic.Bool
	// It has either a handler, with its memory, or a sink.
	handler Handler
	sink    Sink
	memory  sequence.Memory
	outage  outage

	mu     sync.Mutex
	warned map[string]time.Time
}

func newMember(config Config) *member {
	m := &member{Config: config, warned: map[string]time.Time{}}
	if config.Redis != nil {
		m.memory = sequence.InRedis(config.Redis, config.Remember)
	} else {
		m.memory = sequence.InProcess()
	}
	return m
}

func (m *member) connection() kafka.Connection {
	return kafka.Connection{Brokers: m.Brokers, TLS: m.TLS, SASL: m.SASL}
}

func (m *member) run(ctx context.Context) error {
	for {
		err := runSession(ctx, m)
		if ctx.Err() != nil {
			return nil
		}
		if m.connected.Load() && kafka.LoginRefused(err) { // They were right, so the fault may be the broker's or its identity provider's.
			m.warn("Kafka now refuses the credentials; trying again", err)
			pause.For(ctx, time.Second)
			continue
		}
		if !errors.Is(err, errStartOver) {
			m.Monitor.noteError(err)
			return err
		}
		m.Logger.Warn("starting over", "reason", err)
		pause.For(ctx, 100*time.Millisecond)
	}
}

// warn reports trouble that the member is waiting out.
func (m *member) warn(message string, err error, attributes ...any) {
	m.Monitor.noteError(fmt.Errorf("%s: %w", message, err))
	key := message + fmt.Sprint(attributes...)
	m.mu.Lock()
	due := time.Since(m.warned[key]) >= repeatEvery
	if due {
		m.warned[key] = time.Now()
	}
	m.mu.Unlock()
	if due {
		m.Logger.Warn(message, append(attributes, "error", err)...)
	}
}

// persist repeats a step that depends on Kafka or Redis until it succeeds, ctx
// ends, or Kafka refuses it for good.
func (m *member) persist(ctx context.Context, doing string, step func() error) error {
	for wait := (pause.Backoff{Next: 100 * time.Millisecond, Max: 5 * time.Second}); ; {
		err := step()
		if err == nil || ctx.Err() != nil || needsPerson(err) {
			return err
		}
		m.warn(doing, err)
		if !wait.Wait(ctx) {
			return ctx.Err()
		}
	}
}

// refusals are the error codes that no waiting mends. Kafka calls many more not
// retriable, such as UNKNOWN_SERVER_ERROR, that pass with the fault behind them.
var refusals = []*kerr.Error{
	kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState,
	kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed,
	kerr.InvalidTopicException, kerr.InvalidGroupID, kerr.InvalidSessionTimeout,
	kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord,
}

func needsPerson(err error) bool {
	if code, ok := errors.AsType[*kerr.Error](err); ok && !kafka.Overcrowded(err) {
		return slices.Contains(refusals, code)
	}
	return !kafka.Temporary(err)
}
