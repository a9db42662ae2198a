// Package contract generates what other languages and the docs know of hookbus's
// records, from the catalogs and topics.yaml. Its test keeps the files current:
//
//	go test ./bridge/test/contract -update
package contract

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/schema"
)

type object = map[string]any

func envelope() object {
	properties := object{"specversion": object{"const": "1.0"}, "datacontenttype": object{"enum": []string{"application/json", "application/octet-stream"}}}
	required := []string{"specversion", "datacontenttype"}
	for _, a := range attributes() {
		if properties[a.name] = a.schema(); a.required() {
			required = append(required, a.name)
		}
	}
	names, families := []string{}, []string{provider.FamilyQuarantine}
	for _, p := range registry.BuiltIn {
		names, families = append(names, p.Name), append(families, p.FamilyNames()...)
	}
	for name, examples := range map[string][]string{"provider": names, "family": families} {
		properties[name].(object)["examples"] = slices.Compact(slices.Sorted(slices.Values(examples)))
	}
	return object{
		"title":       "hookbus envelope",
		"description": "A webhook as a CloudEvents 1.0 event in structured JSON mode. Later releases may add attributes, types and families.",
		"type":        "object",
		"required":    required,
		"if":          object{"properties": object{"type": object{"const": schema.TypeQuarantined}}},
		"then":        object{"required": []string{"reason", "data_base64"}, "not": object{"required": []string{"data"}}},
		"else":        object{"required": []string{"data"}, "not": object{"required": []string{"data_base64"}}},
		"properties":  properties,
	}
}

// EnvelopeSchema returns the envelope's JSON Schema.
func EnvelopeSchema() []byte {
	document := envelope()
	document["$schema"] = "http://json-schema.org/draft-07/schema#"
	return indent(document)
}

func indent(document object) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(document) // It holds only maps, lists and scalars.
	return text.Bytes()
}

// strict is the schema with no room for attributes that it does not describe,
// so that the bridge cannot write one unnoticed.
var strict = sync.OnceValues(func() (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(EnvelopeSchema()))
	if err != nil {
		return nil, err
	}
	document.(object)["additionalProperties"] = false
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("envelope.json", document); err != nil {
		return nil, err
	}
	return compiler.Compile("envelope.json")
})

// Validate checks a record's value against the schema.
func Validate(value []byte) error {
	compiled, err := strict()
	if err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return err
	}
	return compiled.Validate(document)
}
