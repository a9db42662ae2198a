package contract

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/hookbus/hookbus/bridge/provider/declared"
)

var declarationComments = sync.OnceValue(func() comments { return readComments("bridge", "provider", "declared", "declaration.go") })

// keys returns the keys of a part of the language, with those that it embeds.
func keys(t reflect.Type) (all []attribute) {
	for field := range t.Fields() {
		if field.Anonymous {
			all = append(all, keys(field.Type)...)
		} else {
			all = append(all, attribute{field.Tag.Get("mapstructure"), declarationComments().describe(t, field), field})
		}
	}
	return all
}

func schemaOf(t reflect.Type) object {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return schemaOf(t.Elem())
	case t == reflect.TypeFor[time.Duration]():
		return object{"type": "string", "examples": []string{"5m", "24h", "3d"}}
	case kind == reflect.Int64:
		return object{"type": []string{"string", "integer"}, "examples": []string{"1MiB"}}
	case kind == reflect.Int:
		return object{"type": "integer"}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": schemaOf(t.Elem())}
	case kind == reflect.Slice: // One element may stand for the list.
		return object{"anyOf": []object{schemaOf(t.Elem()), {"type": "array", "items": schemaOf(t.Elem())}}}
	case kind != reflect.Struct:
		return object{"type": "string"}
	}
	properties, required := object{}, []string{}
	for _, key := range keys(t) {
		s := schemaOf(key.field.Type)
		if key.name == "stage" {
			s = object{"anyOf": []object{{"type": "integer"}, s}}
		}
		if s["description"], properties[key.name] = key.description, s; len(key.values()) > 0 {
			s["enum"] = key.values()
		}
		if key.required() {
			required = append(required, key.name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// DeclarationSchema returns the JSON Schema of a provider's declaration.
func DeclarationSchema() []byte {
	s := schemaOf(reflect.TypeFor[declared.Declaration]())
	s["$schema"], s["title"] = "http://json-schema.org/draft-07/schema#", "hookbus provider declaration"
	return indent(s)
}

// ValidateDeclaration checks YAML against that schema, as an editor would.
func ValidateDeclaration(text string) error {
	var document, schema any
	if err := errors.Join(yaml.Unmarshal([]byte(text), &document), json.Unmarshal(DeclarationSchema(), &schema)); err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("provider.schema.json", schema); err != nil {
		return err
	}
	return compiler.MustCompile("provider.schema.json").Validate(document)
}

// WithKeyTable returns the language's reference with its table of keys brought up to date.
func WithKeyTable(page []byte) []byte {
	table := bytes.NewBufferString("| Key | Required | Value |\n| --- | --- | --- |\n")
	var add func(prefix string, t reflect.Type)
	add = func(prefix string, t reflect.Type) {
		for _, key := range keys(t) {
			if _, inherited := reflect.TypeFor[declared.Attributes]().FieldByName(key.field.Name); inherited && strings.HasPrefix(prefix, "families.") {
				continue
			}
			table.WriteString(key.row(prefix))
			inner := key.field.Type
			if inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			if inner.Kind() == reflect.Struct {
				add(prefix+key.name+".", inner)
			}
		}
	}
	add("", reflect.TypeFor[declared.Declaration]())
	return withTable(page, table.String())
}
