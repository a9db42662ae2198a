package provider

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/hookbus/hookbus/schema"
)

// Scope is the range within which a provider's ids are unique.
type Scope string

// The scopes, from the narrowest. An event that names no account has ScopeEndpoint for ScopeAccount.
const (
	ScopeEndpoint Scope = "endpoint"
	ScopeAccount  Scope = "account"
	ScopeProvider Scope = "provider"
)

// Of returns an event's scope attribute. Consumers remember resources by it, so it can never
// change. The account is hashed, as a redacted copy may have to do without it.
func (s Scope) Of(e *schema.Event) string {
	if s == ScopeProvider {
		return e.Provider
	}
	within := e.Source
	if s == ScopeAccount && e.Account != "" {
		within = "live"
		if e.Environment == schema.EnvironmentSandbox {
			within = "sandbox"
		}
	}
	sum := sha256.Sum256([]byte(within + "\n" + strings.ToLower(e.Account)))
	return e.Provider + ":" + hex.EncodeToString(sum[:8])
}
