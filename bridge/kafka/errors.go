package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hookbus/hookbus/bridge/internal/pause"
)

// ErrTokenRefused is the firm no of an issuer of tokens.
var ErrTokenRefused = errors.New("token_url refused the request; check client_id, client_secret and scope")

// ErrorOf returns the error that a Kafka error code stands for, or nil for 0.
func ErrorOf(code int16) error {
	if code == 0 {
		return nil
	}
	return kafkago.Error(code)
}

// LoginRefused reports whether a broker has failed an authentication.
func LoginRefused(err error) bool {
	return errors.Is(err, kerr.SaslAuthenticationFailed) || errors.Is(err, kafkago.SASLAuthenticationFailed)
}

// Overcrowded reports whether that was for Amazon MSK's limit on new connections. Only its text tells it from wrong credentials.
func Overcrowded(err error) bool {
	return LoginRefused(err) && strings.Contains(err.Error(), "Too many connects")
}

// Temporary reports whether trying again may help. It does unless Kafka, TLS or
// the issuer of tokens has given a firm no.
func Temporary(err error) bool {
	if Overcrowded(err) {
		return true
	}
	if refusal, ok := errors.AsType[kafkago.Error](err); ok {
		return refusal.Temporary() || refusal == kafkago.BrokerNotAvailable
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return refusal.Retriable
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, ErrTokenRefused)
}

// Retry repeats a read for about three seconds while it fails in a way that
// passes, as during an election.
func Retry(ctx context.Context, read func() error) error { return RetryFor(ctx, 3*time.Second, read) }

// RetryFor is Retry for a time of the caller's choosing.
func RetryFor(ctx context.Context, limit time.Duration, read func() error) error {
	began, wait := time.Now(), pause.Backoff{Next: 25 * time.Millisecond, Max: 500 * time.Millisecond}
	for {
		if err := read(); err == nil || !Temporary(err) || time.Since(began) > limit || !wait.Wait(ctx) {
			return err
		}
	}
}
