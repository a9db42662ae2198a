package config

import (
	"reflect"

	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

// dropSecrets takes out of the settings what a Reader does not need, before any reference in it is followed.
func (l *Loader) dropSecrets(settings map[string]any) {
	delete(settings, "tls")
	delete(settings, "buffer")
	if !l.Forwards {
		delete(settings, "forward")
	}
	admin, _ := settings["admin"].(map[string]any)
	delete(admin, "token")
	for key := range yamlfile.Keys(reflect.TypeFor[auth.Options]()) {
		dropFromEndpoints(settings, key)
	}
}

func dropFromEndpoints(settings map[string]any, key string) {
	endpoints, isList := settings["endpoints"].([]any)
	if !isList {
		endpoints = []any{settings["endpoints"]}
	}
	for _, endpoint := range endpoints {
		keys, _ := endpoint.(map[string]any)
		delete(keys, key)
	}
}
