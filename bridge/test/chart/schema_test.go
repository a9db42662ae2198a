package chart

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

var update = flag.Bool("update", false, "rewrite values.schema.json")

type object = map[string]any

// Helm reads no as false and 0123 as 83, so a text must be given as one.
var text, texts = object{"type": "string"}, object{"type": "object", "additionalProperties": object{"type": "string"}}

func within(schema any) object { return schema.(object)["properties"].(object) }

func TestTheSchemaIsCurrent(t *testing.T) {
	values, err := os.ReadFile(filepath.Join(chart, "values.yaml"))
	require.NoError(t, err)
	want, err := chartSchema(values)
	require.NoError(t, err)
	path := filepath.Join(chart, "values.schema.json")
	if *update {
		require.NoError(t, os.WriteFile(path, append(want, '\n'), 0o600))
	}
	have, err := os.ReadFile(path)
	require.NoError(t, err)
	require.JSONEq(t, string(want), string(have), "run: go test ./bridge/test/chart -update")
}

// chartSchema returns the chart's JSON Schema, given its values.yaml. It allows the keys
// that have a default and, in config, those of the configuration.
func chartSchema(values []byte) ([]byte, error) {
	var all object
	if err := yaml.Unmarshal(values, &all); err != nil {
		return nil, err
	}
	defaults := map[string]object{}
	for _, key := range []string{"pod", "serve", "sync", "forwarder", "command"} {
		defaults[key] = all[key].(object)
	}
	configuration := object{"$ref": "#/definitions/config"}
	process := func(key string) object {
		given := maps.Clone(defaults["pod"])
		maps.Copy(given, defaults[key])
		s := schemaLike(given)
		properties := within(s)
		properties["config"], properties["resources"] = configuration, object{"$ref": "#/definitions/resources"}
		properties["args"] = object{"type": "array", "items": text}
		properties["labels"], properties["annotations"] = texts, texts
		return s
	}
	s := schemaLike(all)
	properties := within(s)
	for key := range defaults {
		properties[key] = process(key)
	}
	within(properties["command"])["as"] = object{"enum": []string{"serve", "sync"}}
	delete(within(properties["command"]), "config")
	keys := keysOf("", reflect.TypeFor[config.Config]())
	for _, ownedByChart := range []string{"listen", "tls", "topics", "providers"} {
		delete(within(keys), ownedByChart)
	}
	delete(within(within(keys)["admin"]), "listen")
	properties["forwarders"] = object{"type": "object", "propertyNames": object{"pattern": "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"}, "additionalProperties": process("forwarder")}
	properties["providers"] = texts
	properties["config"], properties["environment"], properties["global"] = configuration, object{"enum": []string{"", "live", "sandbox"}}, object{}
	const reference = `secret:[a-z0-9][a-z0-9.-]*/[\w.-]+`
	s["$schema"], s["definitions"] = "http://json-schema.org/draft-07/schema#", object{
		"config": keys, "resources": schemaLike(object{"requests": object{}, "limits": object{}}),
		"secret": object{"type": "string", "pattern": `^(` + reference + `|file:.+|\$\{\w+\})$`},
		"text":   object{"type": "string", "if": object{"pattern": "^secret:"}, "then": object{"pattern": "^" + reference + "$"}},
	}
	return json.MarshalIndent(s, "", "  ")
}

// schemaLike allows what has the shape of an example. An empty object allows any keys.
func schemaLike(example any) object {
	members, _ := example.(object)
	if len(members) == 0 {
		kinds := map[reflect.Kind]string{reflect.String: "string", reflect.Int: "integer", reflect.Bool: "boolean", reflect.Slice: "array", reflect.Map: "object"}
		return object{"type": kinds[reflect.TypeOf(example).Kind()]}
	}
	properties := object{}
	for key, member := range members {
		properties[key] = schemaLike(member)
	}
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

// keysOf allows only the keys of a part of the configuration, and only references for its secrets. hookbus itself judges the other values.
func keysOf(key string, t reflect.Type) object {
	switch {
	case t == reflect.TypeFor[secret.Value]() && !slices.Contains([]string{"url", "username", "client_id", "proxy"}, key):
		return object{"$ref": "#/definitions/secret"}
	case t.Kind() == reflect.String:
		return object{"$ref": "#/definitions/text"}
	case t.Kind() == reflect.Pointer:
		return keysOf(key, t.Elem())
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		return object{"type": "array", "items": keysOf(key, t.Elem())}
	case t.Kind() == reflect.Slice: // One element may stand for the list.
		return object{"if": object{"type": "array"}, "then": object{"items": keysOf(key, t.Elem())}, "else": keysOf(key, t.Elem())}
	case t.Kind() == reflect.Struct:
		properties := object{}
		for key, field := range yamlfile.Keys(t) {
			properties[key] = keysOf(key, field)
		}
		return object{"properties": properties, "additionalProperties": false}
	}
	return object{}
}
