package auth

import (
	"slices"

	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// SharedSecrets returns the values that only the provider and the bridge know.
// Those of hmac come first, as they are never sent.
func (o Options) SharedSecrets() (secrets []secret.Value) {
	if o.HMAC != nil {
		secrets = append(secrets, o.HMAC.Secrets...)
	}
	if o.APIKey != nil {
		secrets = append(secrets, o.APIKey.Secrets...)
	}
	if o.Basic != nil {
		secrets = append(secrets, o.Basic.Password...)
	}
	// Of several headers, some may be no secret, so the one with the longest value leads.
	headers := slices.DeleteFunc(slices.Clone(o.Headers), func(h Header) bool { return len(h.Values) == 0 })
	slices.SortStableFunc(headers, func(a, b Header) int { return len(b.Values[0]) - len(a.Values[0]) })
	for _, header := range headers {
		secrets = append(secrets, header.Values...)
	}
	return secrets
}
