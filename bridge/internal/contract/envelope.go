// Package contract generates what other languages and the docs know of hookbus's
// records, from the catalogs and topics.yaml. Its test keeps the files current:
//
//	go test ./bridge/internal/contract -update
package contract

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/app"
	"github.com/hookbus/hookbus/schema"
)

type object = map[string]any

func envelope() object {
	text := func(description string) object {
		return object{"type": "string", "minLength": 1, "pattern": `^[^\x00-\x1f\x7f-\x9f]+$`, "description": description}
	}
	matching := func(pattern, description string) object {
		return object{"type": "string", "pattern": pattern, "description": description}
	}
	instant := func(description string) object {
		return object{"type": "string", "format": "date-time", "pattern": `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}Z$`, "description": description}
	}
	oneOf := func(description string, values ...any) object {
		return object{"type": "string", "enum": values, "description": description}
	}
	examples := func(attribute object, values []string) object {
		attribute["examples"] = slices.Compact(slices.Sorted(slices.Values(values)))
		return attribute
	}
	var names, families []string
	for _, provider := range app.Providers {
		names, families = append(names, provider.Name), append(families, provider.Families()...)
	}
	return object{
		"title":       "hookbus envelope",
		"description": "A webhook as a CloudEvents 1.0 event in structured JSON mode. Later releases may add attributes, types and families.",
		"type":        "object",
		"required":    []string{"specversion", "id", "source", "type", "time", "timesource", "recordedtime", "provider", "family", "dedupe", "datacontenttype"},
		"if":          object{"properties": object{"type": object{"const": schema.TypeQuarantined}}},
		"then":        object{"required": []string{"reason", "data_base64"}, "not": object{"required": []string{"data"}}},
		"else":        object{"required": []string{"data"}, "not": object{"required": []string{"data_base64"}}},
		"properties": object{
			"specversion":     object{"const": "1.0"},
			"datacontenttype": object{"const": "application/json"},
			"id":              matching("^[0-9a-f]{32}$", "Names the notification, not a movement of money. Copies share it."),
			"source":          matching("^/[^/]+/[^/]+$", "/<provider>/<endpoint name>"),
			"type":            text("The provider and its event name, in lower case."),
			"subject":         text("The resource id, and the record's key."),
			"time":            instant("The resource's updated_at, else the time of receipt."),
			"timesource":      oneOf("Only payload times say anything about order.", schema.TimeFromPayload, schema.TimeFromReceipt),
			"recordedtime":    instant("The time of receipt."),
			"provider":        examples(text("Who sent the webhook."), names),
			"family":          examples(text("The group of events that share a topic."), append(families, bridge.FamilyQuarantine)),
			"account":         text("Yuno's account id."),
			"status":          text("The resource's status."),
			"substatus":       text("The resource's sub-status."),
			"transactionid":   text("The Yuno transaction that triggered the event."),
			"orderid":         text("Yuno's merchant_order_id."),
			"subscriptionid":  text("The subscription that a renewal belongs to."),
			"attempt":         object{"type": "integer", "minimum": math.MinInt32, "maximum": math.MaxInt32, "description": "Yuno's retry counter."},
			"consumerid":      text("Paylead's consumer_id."),
			"dedupe":          oneOf("What was known of earlier copies.", schema.DedupeFirst, schema.DedupeAmbiguous, schema.DedupeUnchecked, schema.DedupeAged),
			"redacted":        object{"const": true, "description": "Parts of data were removed."},
			"refetch":         matching("^/v1/", "The path in Yuno's API that returns the resource's current state."),
			"reason":          text("Why the body was quarantined."),
			"data":            object{"type": "object", "description": "The request body as it was received."},
			"data_base64":     object{"type": "string", "contentEncoding": "base64", "description": "The bytes of a quarantined body."},
		},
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
