package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// minSecret is the length of the shortest secret that counts as a credential.
const minSecret = 12

// placeholder matches what stands in examples where a secret belongs, and the rows of a keyboard.
var placeholder = regexp.MustCompile(`^([ _.!-]|change|replace|insert|me|this|here|my|your|the|super|hmac|webhook|signing|api|` +
	`secret|password|key|token|value|example|placeholder|todo|0?1(23(4(56?)?)?(7(890?)?)?|2)?|qwerty(uiop)?|abc(def(gh(ijkl)?)?)?)+$`)

func guessable(value secret.Value) bool {
	text := strings.ToLower(string(value))
	distinct := len(slices.Compact(slices.Sorted(slices.Values([]byte(text)))))
	return len(text) < minSecret || distinct < 4 || placeholder.MatchString(text)
}

// checkGuessable refuses an endpoint that guessing alone could get past. Every
// list of secrets must be matched, by any one of its values: so one list without
// a weak value is enough, and so is a method that has no shared secret.
func checkGuessable(o auth.Options) error {
	if o.OAuth2 != nil || o.MTLS != nil || o.Signature != nil {
		return nil
	}
	var weak []string
	strong := false
	list := func(key string, values []secret.Value) {
		i := slices.IndexFunc(values, guessable)
		weak, strong = append(weak, fmt.Sprintf("%s[%d]", key, i)), strong || i < 0
	}
	if o.HMAC != nil {
		list("hmac.secrets", o.HMAC.Secrets)
	}
	if o.APIKey != nil {
		list("api_key.secrets", o.APIKey.Secrets)
		list("api_key.keys", o.APIKey.Keys)
	}
	if o.Basic != nil {
		list("basic.password", o.Basic.Password)
	}
	for i, header := range o.Headers {
		list(fmt.Sprintf("headers[%d].values", i), header.Values)
	}
	if strong || weak == nil {
		return nil
	}
	return mistake.New(weak[0], "could be guessed, and the endpoint has no stronger credential; use %d or more random characters, as from `openssl rand -hex 32`", minSecret)
}
