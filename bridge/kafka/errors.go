package kafka

import (
	"crypto/tls"
	"errors"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"
)

// ErrorOf returns the error that a Kafka error code stands for, or nil for 0.
func ErrorOf(code int16) error {
	if code == 0 {
		return nil
	}
	return kafkago.Error(code)
}

// Temporary reports whether trying again may help. It does unless Kafka, TLS or
// the issuer of tokens has given a firm no.
func Temporary(err error) bool {
	if refusal, ok := errors.AsType[kafkago.Error](err); ok {
		return refusal.Temporary() || refusal == kafkago.BrokerNotAvailable
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return refusal.Retriable
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, errClientRefused)
}
