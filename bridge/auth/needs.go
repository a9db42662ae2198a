package auth

import (
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/provider"
)

// Needs names the options with which an endpoint checks a provider's signature.
func Needs(provider *provider.Provider) string {
	var keys, more []string
	for _, scheme := range provider.Signatures {
		if scheme.Key.Algorithm.Shared() {
			keys = append(keys, "hmac")
		} else {
			keys = append(keys, "signature")
		}
		if scheme.Signed.Has(signature.URL) {
			more = append(more, " and url")
		}
		if !scheme.Signed.Has(signature.Body) {
			more = append(more, " and a second credential")
		}
	}
	if provider.SharedKey != nil {
		more = append(more, " and accounts")
	}
	if keys == nil {
		return "basic, headers, oauth2 or mtls"
	}
	distinct := func(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
	return strings.Join(distinct(keys), " or ") + strings.Join(distinct(more), "")
}

// SignatureOnly returns methods that know only some secrets or public keys. They are for
// Explain, and may be too weak for an endpoint.
func SignatureOnly(provider *provider.Provider, keys []secret.Value, url string) (*Methods, error) {
	m, err := (&Signature{PublicKeys: keys}).build(provider, url)
	if err != nil && slices.ContainsFunc(provider.Signatures, func(s signature.Scheme) bool { return s.Key.Algorithm.Shared() }) {
		m, err = (&HMAC{Secrets: keys}).build(provider, url)
	}
	if err != nil {
		return nil, mistake.List(err)[0].Err // There is no configuration for its key to refer to.
	}
	methods := &Methods{signatures: []*signatureMethod{m}}
	return methods, methods.checkURL(url, provider)
}
