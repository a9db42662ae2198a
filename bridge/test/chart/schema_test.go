package chart

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

var update = flag.Bool("update", false, "rewrite values.schema.json")

type object = map[string]any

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
		properties := s["properties"].(object)
		properties["config"], properties["resources"] = configuration, object{"$ref": "#/definitions/resources"}
		return s
	}
	s := schemaLike(all)
	properties := s["properties"].(object)
	for key := range defaults {
		properties[key] = process(key)
	}
	properties["command"].(object)["properties"].(object)["as"] = object{"enum": []string{"serve", "sync"}}
	properties["forwarders"] = object{"type": "object", "propertyNames": object{"pattern": "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$"}, "additionalProperties": process("forwarder")}
	properties["providers"] = object{"type": "object", "additionalProperties": object{"type": "string"}}
	properties["config"], properties["environment"], properties["global"] = configuration, object{"enum": []string{"", "live", "sandbox"}}, object{}
	s["$schema"], s["definitions"] = "http://json-schema.org/draft-07/schema#", object{
		"config": keysOf(reflect.TypeFor[config.Config]()), "resources": schemaLike(object{"requests": object{}, "limits": object{}}),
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

// keysOf allows only the keys of a type of the configuration. hookbus itself judges their values.
func keysOf(t reflect.Type) object {
	switch t.Kind() {
	case reflect.Pointer:
		return keysOf(t.Elem())
	case reflect.Slice: // One element may stand for the list.
		s := keysOf(t.Elem())
		if len(s) > 0 {
			s["items"] = keysOf(t.Elem())
		}
		return s
	case reflect.Struct:
		properties := object{}
		for key, field := range yamlfile.Keys(t) {
			properties[key] = keysOf(field)
		}
		return object{"properties": properties, "additionalProperties": false}
	}
	return object{}
}
