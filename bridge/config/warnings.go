package config

import (
	"fmt"
	"regexp"
)

// DevSecret signs for `hookbus dev` and its clients when no endpoint is
// configured. It is public, so `serve` never falls back to it.
const DevSecret = "hookbus-dev-secret-not-for-production"

var moreThanASecret = regexp.MustCompile(`\n|^(export )?(\w+_)?(SECRET|KEY|TOKEN)(_\w+)?=[^=]`)

// Warnings lists what is allowed in the configuration, but is probably a mistake.
func (s *Setup) Warnings() (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if token := s.Config.Admin.Token; token != "" && guessable(token) {
		warn("admin.token: could be guessed, and the console shows whole payloads; use %d or more random characters", minSecret)
	}
	for _, name := range s.Config.UnusedVariables {
		warn("%s: has no effect, as variables define an endpoint only with its HMAC secret, and only when the file lists no endpoints", name)
	}
	for i, options := range s.Config.Endpoints {
		provider := s.Endpoints[options.Name].Provider
		if provider.SilentCapture && options.Capture == "" {
			warn("endpoints[%d].capture: %s does not report automatic captures, so such payments would stay authorized; set automatic or manual", i, provider.Name)
		}
		if options.HMAC != nil {
			for j, value := range options.HMAC.Secrets {
				if value == DevSecret {
					warn("endpoints[%d].hmac.secrets[%d]: this is the public secret of `hookbus dev`; let nothing but this machine reach the endpoint", i, j)
				}
				if moreThanASecret.MatchString(string(value)) {
					warn("endpoints[%d].hmac.secrets[%d]: has several lines, or begins as NAME= does; all of it is taken for the secret", i, j)
				}
				if least := provider.Signatures[0].Key.MinLength; len(value) < least {
					warn("endpoints[%d].hmac.secrets[%d]: %s's secrets have at least %d characters; this one may be cut short", i, j, provider.Name, least)
				}
			}
		}
	}
	warnings = append(warnings, s.Buffer.Warnings()...)
	return append(warnings, s.Topics.Warnings(s.Providers)...)
}
