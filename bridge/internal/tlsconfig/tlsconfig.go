// Package tlsconfig turns configured certificates into TLS settings.
package tlsconfig

import (
	"crypto/tls"
	"crypto/x509"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// KeyPair is a certificate chain and its private key.
type KeyPair struct {
	Cert secret.PEM `mapstructure:"cert"`
	Key  secret.PEM `mapstructure:"key"`
}

// Certificates parses the pair. It returns none if neither half is set.
func (p KeyPair) Certificates() ([]tls.Certificate, error) {
	if p == (KeyPair{}) {
		return nil, nil
	}
	pair, err := tls.X509KeyPair([]byte(p.Cert), []byte(p.Key))
	if err != nil {
		return nil, mistake.New("cert", "set cert and key to a matching pair of PEM files (%w)", err)
	}
	return []tls.Certificate{pair}, nil
}

// Client configures TLS toward a server. Setting any field turns it on.
type Client struct {
	// Enabled alone trusts the system's authorities.
	Enabled bool `mapstructure:"enabled"`
	// CA replaces the system's authorities.
	CA secret.PEM `mapstructure:"ca"`
	// KeyPair is presented to a server that asks for mutual TLS.
	KeyPair `mapstructure:",squash"`
	// ServerName is checked in place of the host that was dialled.
	ServerName string `mapstructure:"server_name"`
}

// Config returns the settings, or nil when TLS is off.
func (c Client) Config() (*tls.Config, error) {
	if c == (Client{}) {
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: c.ServerName}
	var err error
	if c.CA != "" {
		if config.RootCAs, err = Pool(c.CA); err != nil {
			return nil, err
		}
	}
	config.Certificates, err = c.Certificates()
	return config, err
}

// Pool parses the certificates of one or more authorities.
func Pool(ca secret.PEM) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(ca)) {
		return nil, mistake.New("ca", "no certificate found; give the path of a PEM file")
	}
	return pool, nil
}
