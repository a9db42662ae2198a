package config

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
	"github.com/hookbus/hookbus/bridge/provider"
)

const variablePrefix = "HOOKBUS_"

// After a provider's name, these are the keys of the variables that define an endpoint.
const (
	secretKey      = ".hmac.secret"
	environmentKey = ".environment"
)

// Variable returns the name of the environment variable for a key.
func Variable(key string) string {
	return variablePrefix + strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(key))
}

// variableKeys lists the keys that a variable can set: all but the endpoints.
func variableKeys(prefix string, options reflect.Type) (keys []string) {
	for key, kind := range yamlfile.Keys(options) {
		if kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		switch {
		case kind.Kind() == reflect.Struct:
			keys = append(keys, variableKeys(prefix+key+".", kind)...)
		case kind != reflect.TypeFor[[]Endpoint]():
			keys = append(keys, prefix+key)
		}
	}
	slices.Sort(keys)
	return keys
}

// foreign matches the NAME=value that has hookbus's prefix but is no setting:
// the links that Kubernetes adds for a Service whose name begins with hookbus,
// and the switches of the project's tests.
var foreign = regexp.MustCompile(`^\w+_(SERVICE_(HOST|PORT(_\w+)?)=|PORT=(tcp|udp|sctp)://|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?=)|^HOOKBUS_(TEST|BENCH)_`)

// checkVariables refuses the variables that look like settings and would have
// no effect. One that the file or another variable refers to has an effect.
func checkVariables(keys []string, file string, providers []*provider.Provider) error {
	keys = append(slices.Clone(keys), "config")
	for _, provider := range providers {
		keys = append(keys, provider.Name+secretKey, provider.Name+environmentKey)
	}
	var known []string
	for _, key := range keys {
		known, file = append(known, Variable(key)), file+os.Getenv(Variable(key))
	}
	var mistakes []error
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(strings.ToUpper(name), variablePrefix) || value == "" ||
			slices.Contains(known, name) || foreign.MatchString(variable) || strings.Contains(file, "${"+name+"}") {
			continue
		}
		nearest, _ := yamlfile.Nearest(name, known)
		mistakes = append(mistakes, mistake.New(name, "unknown variable; the nearest is %s, for %s. If it is not meant for hookbus, unset or rename it",
			nearest, keys[slices.Index(known, nearest)]))
	}
	return errors.Join(mistakes...)
}

// unusedVariables lists the variables of an endpoint that will not be defined.
// They are no mistake, as a platform may set them whatever file is mounted.
func unusedVariables(config *Config, file string) (names []string) {
	for _, provider := range config.Providers {
		if len(config.Endpoints) == 0 && os.Getenv(Variable(provider.Name+secretKey)) != "" {
			continue
		}
		for _, key := range []string{secretKey, environmentKey} {
			if name := Variable(provider.Name + key); os.Getenv(name) != "" && !strings.Contains(file, "${"+name+"}") {
				names = append(names, name)
			}
		}
	}
	return names
}

// endpointsFromVariables gives each provider an endpoint from HOOKBUS_<NAME>_HMAC_SECRET.
func (l *Loader) endpointsFromVariables(config *Config) error {
	var mistakes []error
	for _, provider := range config.Providers {
		name := Variable(provider.Name + secretKey)
		text := os.Getenv(name)
		if text == "" {
			continue
		}
		spellings, err := l.secret(text)
		if err != nil {
			mistakes = append(mistakes, mistake.At(name, err))
			continue
		}
		config.Endpoints = append(config.Endpoints, Endpoint{
			Name: provider.Name, Provider: provider.Name, Environment: Getenv(Variable(provider.Name + environmentKey)),
			Options: auth.Options{HMAC: &auth.HMAC{Secrets: spellings}},
		})
	}
	return errors.Join(mistakes...)
}
