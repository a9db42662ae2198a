// Package auth has the ways in which providers prove who they are, one to a
// file. Each method both verifies and signs, so that the two cannot drift apart.
package auth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider"
)

// Options lists an endpoint's methods. Every one that is set must pass.
type Options struct {
	HMAC      *HMAC      `mapstructure:"hmac"`
	Signature *Signature `mapstructure:"signature"`
	// URL is the address that is registered with a provider that signs it.
	URL     string   `mapstructure:"url"`
	APIKey  *APIKey  `mapstructure:"api_key"`
	OAuth2  *OAuth2  `mapstructure:"oauth2"`
	Basic   *Basic   `mapstructure:"basic"`
	Headers []Header `mapstructure:"headers"`
	MTLS    *MTLS    `mapstructure:"mtls"`
	// Allow lists addresses and ranges. It narrows, but is no credential.
	Allow []string `mapstructure:"allow"`
}

// method is one check of a request.
type method interface {
	// verify returns the credentials that the request matched.
	verify(ctx context.Context, r bridge.Request) (bridge.Matches, error)
	// sign adds to a request what the provider would.
	sign(r *http.Request, body []byte) error
}

// bodyMethod is a method that needs the body. Its screen makes those of its
// checks that do not.
type bodyMethod interface {
	screen(r bridge.Request) error
}

// Methods is an endpoint's methods together. It implements bridge.Authenticator.
type Methods struct {
	all        []method
	signatures []*signatureMethod
}

// New validates the options. The error joins the mistakes of all the methods, each with its key.
func New(o Options, provider *provider.Provider) (*Methods, error) {
	if o.HMAC == nil && o.Signature == nil && o.APIKey == nil && o.OAuth2 == nil && o.Basic == nil && o.Headers == nil && o.MTLS == nil {
		return nil, mistake.New("hmac", "the endpoint has no credential, so anyone could publish to it; set hmac, signature, api_key, oauth2, basic, headers or mtls")
	}
	m := new(Methods)
	headers := map[string]string{}
	var mistakes []error
	// The cheap methods come first, so that an unauthenticated client costs little.
	for _, row := range []struct {
		key   string
		set   bool
		build func() (method, error)
	}{
		{"allow", o.Allow != nil, func() (method, error) { return newAllow(o.Allow) }},
		{"api_key", o.APIKey != nil, func() (method, error) { return o.APIKey.build() }},
		{"basic", o.Basic != nil, func() (method, error) { return o.Basic.build() }},
		{"headers", o.Headers != nil, func() (method, error) { return newHeaders(o.Headers) }},
		{"mtls", o.MTLS != nil, func() (method, error) { return o.MTLS.build() }},
		{"hmac", o.HMAC != nil, func() (method, error) { return o.HMAC.build(provider, o.URL) }},
		{"signature", o.Signature != nil, func() (method, error) { return o.Signature.build(provider, o.URL) }},
		{"oauth2", o.OAuth2 != nil, func() (method, error) { return o.OAuth2.build() }},
	} {
		if !row.set {
			continue
		}
		built, err := row.build()
		if err != nil {
			mistakes = append(mistakes, mistake.At(row.key, err))
			continue
		}
		for _, name := range headersOf(built) {
			if slices.ContainsFunc(provider.Headers, func(kept signature.Header) bool { return slices.Contains(kept, name) }) {
				return nil, mistake.New(row.key, "the %s header is published with %s's events, so it cannot hold a credential; use another", name, provider.Name)
			}
			if other, taken := headers[name]; taken {
				return nil, mistake.New(row.key, "%s also uses the %s header, so no delivery could pass; remove one or rename the header", other, name)
			}
			headers[name] = row.key
		}
		m.all = append(m.all, built)
		if signed, ok := built.(*signatureMethod); ok {
			m.signatures = append(m.signatures, signed)
		}
	}
	if mistakes != nil {
		return nil, errors.Join(mistakes...)
	}
	if len(m.CredentialHeaders()) == 0 && o.MTLS == nil && !m.SignsBody() {
		return nil, mistake.New("basic", "%s's signature leaves part of the body unsigned, so the endpoint needs a second credential; add basic, headers, oauth2 or mtls", provider.Name)
	}
	if err := m.checkURL(o.URL, provider); err != nil {
		return nil, err
	}
	return m, nil
}

// SignsBody reports whether a signature vouches for all of the body.
func (m *Methods) SignsBody() bool {
	return slices.ContainsFunc(m.signatures, (*signatureMethod).coversBody)
}

// checkURL holds url to whether a signature covers it.
func (m *Methods) checkURL(text string, provider *provider.Provider) error {
	signsURL := slices.ContainsFunc(m.signatures, func(s *signatureMethod) bool { return s.signs(signature.URL) })
	switch address, err := url.Parse(text); {
	case signsURL && (err != nil || address.Host == ""):
		return mistake.New("url", "%s signs the address that it posts to; give it exactly as registered there, such as https://hooks.example.com/webhooks/%[1]s", provider.Name)
	case !signsURL && text != "":
		return mistake.New("url", "has no effect, as the endpoint checks no signature that covers it; remove the key")
	}
	return nil
}

func headersOf(m method) (names []string) {
	switch m := m.(type) {
	case fixedHeaders:
		for _, header := range m {
			names = append(names, header.name)
		}
	case *basicMethod:
		names = append(names, "Authorization")
	case *oauth2Method:
		names = append(names, m.Header)
	case *signatureMethod:
		for _, c := range m.checks {
			names = append(names, c.Signature.Header...)
		}
		slices.Sort(names)
		names = slices.Compact(names)
	}
	return names
}

// Screen implements bridge.Authenticator.
func (m *Methods) Screen(request bridge.Request) error {
	for _, method := range m.all {
		var err error
		if partial, ok := method.(bodyMethod); ok {
			err = partial.screen(request)
		} else {
			_, err = method.verify(request.HTTP.Context(), request)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Verify implements bridge.Authenticator.
func (m *Methods) Verify(ctx context.Context, request bridge.Request) (all bridge.Matches, err error) {
	for _, method := range m.all {
		matched, err := method.verify(ctx, request)
		if err != nil {
			return bridge.Matches{}, err
		}
		for credential, place := range matched {
			all[credential] = max(all[credential], place)
		}
	}
	return all, nil
}

// Sign adds to a request the headers that the provider would, using the first
// of each list of secrets. Where signatures are in the body, it replaces the request's.
func (m *Methods) Sign(r *http.Request, body []byte) error {
	for _, method := range m.all {
		if err := method.sign(r, body); err != nil {
			return err
		}
	}
	return nil
}

// CredentialHeaders names the headers whose values are secrets in themselves,
// unlike a signature, which is good for one body only.
func (m *Methods) CredentialHeaders() (names []string) {
	for _, method := range m.all {
		if _, signed := method.(*signatureMethod); !signed {
			names = append(names, headersOf(method)...)
		}
	}
	return names
}

func reject(reason string, detail ...string) error {
	return &bridge.Rejection{Reason: reason, Detail: strings.Join(detail, "")}
}
