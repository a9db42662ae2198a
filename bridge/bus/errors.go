package bus

import (
	"crypto/tls"
	"errors"

	"github.com/segmentio/kafka-go"
)

// ErrorOf returns the error that a Kafka error code stands for, or nil for 0.
func ErrorOf(code int16) error {
	if code == 0 {
		return nil
	}
	return kafka.Error(code)
}

// Temporary reports whether trying again may help. It does unless Kafka or TLS
// has given a firm no.
func Temporary(err error) bool {
	if refusal, ok := errors.AsType[kafka.Error](err); ok {
		return refusal.Temporary() || refusal == kafka.BrokerNotAvailable
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted
}
