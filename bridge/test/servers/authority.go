package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// must is for the steps that fail only if this package is wrong.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Authority signs certificates.
type Authority struct {
	// PEM is its own certificate.
	PEM secret.PEM

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewAuthority makes up an authority.
func NewAuthority() *Authority {
	a := &Authority{
		key:         must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)),
		certificate: template("authority "+rand.Text(), time.Hour),
	}
	a.certificate.IsCA, a.certificate.KeyUsage = true, x509.KeyUsageCertSign
	der := must(x509.CreateCertificate(rand.Reader, a.certificate, a.certificate, a.key.Public(), a.key))
	a.certificate, a.PEM = must(x509.ParseCertificate(der)), encode("CERTIFICATE", der)
	return a
}

// Issue signs a certificate for a client of that name, and for a server on
// loopback. It has expired if its lifetime is below zero.
func (a *Authority) Issue(commonName string, lifetime time.Duration) tlsconfig.KeyPair {
	key, leaf := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), template(commonName, lifetime)
	leaf.DNSNames, leaf.IPAddresses = []string{"localhost"}, []net.IP{net.IPv4(127, 0, 0, 1)}
	leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth}
	return tlsconfig.KeyPair{
		Cert: encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, leaf, a.certificate, key.Public(), a.key))),
		Key:  encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))),
	}
}

func template(commonName string, lifetime time.Duration) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: commonName}, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
		NotBefore: time.Now().Add(-24 * time.Hour), NotAfter: time.Now().Add(lifetime),
	}
}

func encode(kind string, der []byte) secret.PEM {
	return secret.PEM(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
