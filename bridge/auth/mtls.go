package auth

import (
	"context"
	"crypto/x509"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// MTLS is a client certificate. The listener only asks for one; each endpoint
// judges it against its own authorities, so that endpoints can share a port.
type MTLS struct {
	CA secret.PEM `mapstructure:"ca"`
	// Subjects are required, as an authority may sign for others too.
	Subjects []Subject `mapstructure:"subjects"`
}

// Subject is a common name, a DNS or URI name, or a whole distinguished name
// such as "CN=webhooks,O=Paylead".
type Subject string

type mtlsMethod struct {
	roots    *x509.CertPool
	subjects []Subject
	passed   verified
}

func (o *MTLS) build() (method, error) {
	roots, err := tlsconfig.Pool(o.CA)
	if err != nil {
		return nil, err
	}
	if len(o.Subjects) == 0 || slices.Contains(o.Subjects, "") {
		return nil, mistake.New("subjects", "list the names that the provider's certificate may have")
	}
	return &mtlsMethod{roots: roots, subjects: o.Subjects}, nil
}

func (m *mtlsMethod) verify(_ context.Context, r bridge.Request) (none bridge.Matches, err error) {
	if r.HTTP.TLS == nil || len(r.HTTP.TLS.PeerCertificates) == 0 {
		return none, reject("certificate", "no client certificate was presented")
	}
	// The handshake has proved that the sender holds the leaf's key.
	leaf, rest := r.HTTP.TLS.PeerCertificates[0], r.HTTP.TLS.PeerCertificates[1:]
	return none, m.passed.check(leaf.Raw, func() (time.Time, error) {
		options := x509.VerifyOptions{Roots: m.roots, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
		for _, certificate := range rest {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := leaf.Verify(options); err != nil {
			return time.Time{}, reject("certificate", "the client certificate has expired, is not for clients, or is not from the endpoint's authority")
		}
		if !slices.ContainsFunc(m.subjects, func(s Subject) bool { return s.names(leaf) }) {
			return time.Time{}, reject("certificate", "the client certificate's subject is not among mtls.subjects")
		}
		return leaf.NotAfter, nil
	})
}

func (s Subject) names(certificate *x509.Certificate) bool {
	name := string(s)
	for _, uri := range certificate.URIs {
		if uri.String() == name {
			return true
		}
	}
	if strings.Contains(name, "=") { // A common name must not pose as a distinguished name.
		return certificate.Subject.String() == strings.ReplaceAll(name, ", ", ",")
	}
	return certificate.Subject.CommonName == name || slices.Contains(certificate.DNSNames, name)
}

// sign has nothing to add: the certificate belongs to the sender's connection.
func (*mtlsMethod) sign(*http.Request, []byte) error { return nil }
