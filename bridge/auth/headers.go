package auth

import (
	"context"
	"errors"
	"net/http"

	"golang.org/x/net/http/httpguts"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// Header is a header with a fixed value, such as Paylead's custom header.
type Header struct {
	Name   string         `mapstructure:"name"`
	Values []secret.Value `mapstructure:"values"`
}

// APIKey is Yuno's x-api-key and x-secret headers.
type APIKey struct {
	Keys    []secret.Value `mapstructure:"keys"`
	Secrets []secret.Value `mapstructure:"secrets"`
}

type fixedHeader struct {
	name       string
	values     []secret.Value
	accepted   Accepted
	credential bridge.Credential
}

type fixedHeaders []fixedHeader

func (f *fixedHeaders) add(name string, values []secret.Value, credential bridge.Credential) error {
	if err := requireSecrets(values); err != nil {
		return err
	}
	*f = append(*f, fixedHeader{http.CanonicalHeaderKey(name), values, Accept(values...), credential})
	return nil
}

func newHeaders(headers []Header) (method, error) {
	if len(headers) == 0 {
		return nil, errors.New("list at least one header, or remove the key")
	}
	var fixed fixedHeaders
	for i, header := range headers {
		if !httpguts.ValidHeaderFieldName(header.Name) {
			return nil, mistake.New(mistake.Index("", i)+".name", "give the name of a header, such as X-Api-Key")
		}
		if err := fixed.add(header.Name, header.Values, bridge.CredentialHeader); err != nil {
			return nil, mistake.At(mistake.Index("", i)+".values", err)
		}
	}
	return fixed, nil
}

func (o *APIKey) build() (method, error) {
	var fixed fixedHeaders
	if err := fixed.add("X-Api-Key", o.Keys, bridge.CredentialAPIKey); err != nil {
		return nil, mistake.At("keys", err)
	}
	if err := fixed.add("X-Secret", o.Secrets, bridge.CredentialAPISecret); err != nil {
		return nil, mistake.At("secrets", err)
	}
	return fixed, nil
}

// verify compares every header before it answers, so that its time does not
// tell which was wrong.
func (f fixedHeaders) verify(_ context.Context, r bridge.Request) (matched bridge.Matches, err error) {
	wrong := -1
	for i, header := range f {
		place := secret.Place(header.values, header.accepted.Match(r.HTTP.Header.Get(header.name)))
		matched[header.credential] = max(matched[header.credential], place)
		if place == 0 {
			wrong = i
		}
	}
	if wrong >= 0 {
		return matched, reject(f[wrong].credential.String(), "the ", f[wrong].name, " header is missing or wrong")
	}
	return matched, nil
}

func (f fixedHeaders) sign(r *http.Request, _ []byte) error {
	for _, header := range f {
		r.Header.Set(header.name, string(header.values[0]))
	}
	return nil
}
