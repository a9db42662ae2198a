package auth

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge"
)

// Signed implements bridge.Reverifier.
func (m *Methods) Signed(header http.Header) http.Header {
	signed := http.Header{}
	for _, method := range m.signatures {
		for _, c := range method.checks {
			names := slices.Concat(c.Signature.Header, c.Timestamp.Header)
			for _, part := range c.Signed {
				names = append(names, part.Header...)
			}
			for _, name := range names {
				if values := header.Values(name); values != nil {
					signed[http.CanonicalHeaderKey(name)] = slices.Clone(values)
				}
			}
		}
	}
	for _, name := range m.CredentialHeaders() {
		signed.Del(name)
	}
	return signed
}

// Reverify implements bridge.Reverifier.
func (m *Methods) Reverify(request bridge.Request) error {
	if len(m.signatures) == 0 {
		return reject(reasonMissing, "the endpoint no longer checks a signature")
	}
	for _, method := range m.signatures {
		if _, err := method.verify(context.Background(), request); err != nil {
			return err
		}
	}
	return nil
}

// Fingerprint implements bridge.Reverifier.
func (m *Methods) Fingerprint() string {
	var text strings.Builder
	for _, method := range m.signatures {
		fmt.Fprintf(&text, "%q", method.url)
		for _, value := range method.values {
			fmt.Fprintf(&text, "%q", string(value))
		}
		for _, c := range method.checks {
			fmt.Fprint(&text, c.Signed, c.Signature, c.Timestamp, c.Hex, c.Key, c.Tolerance)
		}
	}
	return text.String()
}
