// Package yamlfile reads the YAML that people write by hand, strictly and
// without guessing at types, and names the key behind every error.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
)

// These stop aliases that refer to one another from filling the memory.
const (
	maxValues = 100_000
	maxPath   = 1000
)

// Read parses a file. Keys are put in lower case, and every scalar stays the
// text that was typed, so that the secret 0123 does not become 83. A key with
// no value is a mistake: an empty "hmac:" must not mean "no signature".
//
// The error joins all the mistakes. Unless the file is not YAML at all, the keys
// that are in order are returned with it.
func Read(data []byte) (map[string]any, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document, second yaml.Node
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return map[string]any{}, nil
	case err != nil && strings.Contains(err.Error(), "anchor"): // Its text would quote a secret.
		return nil, errors.New("a value begins with * or &: put it in quotes")
	case err != nil:
		return nil, fmt.Errorf("%w (look for tabs, no-break spaces and ``` from a paste, and quote values that have symbols, such as \"${NAME}\")", err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, errors.New("there is more after a line of ---: keep to one document")
	}
	root := document.Content[0]
	if root.Tag == "!!null" {
		return map[string]any{}, nil
	}
	if root.Kind != yaml.MappingNode {
		return nil, errors.New("the file must hold keys and values")
	}
	r := new(reader)
	settings := r.mapping(root, "")
	if r.values > maxValues {
		return nil, errors.New("the file has too many values, or an alias that refers to itself")
	}
	return settings, errors.Join(r.mistakes...)
}

type reader struct {
	values   int
	mistakes []error
}

func (r *reader) refuse(path string, node *yaml.Node, problem, remedy string) {
	r.mistakes = append(r.mistakes, mistake.New(path, "%s (line %d)%s", problem, node.Line, remedy))
}

// value returns nil for a mistake.
func (r *reader) value(node *yaml.Node, path string) any {
	if len(path) > maxPath {
		r.values = maxValues
	}
	switch r.values++; {
	case r.values > maxValues:
	case node.Kind == yaml.AliasNode:
		return r.value(node.Alias, path)
	case !strings.HasPrefix(node.Tag, "!!"):
		r.refuse(path, node, "a value that begins with ! needs quotes", "")
	case node.Tag == "!!null", node.Kind == yaml.MappingNode && len(node.Content) == 0:
		r.refuse(path, node, "is empty", "; give it a value or remove it")
	case isBraced(node):
		r.refuse(path, node, "a value that begins with { needs to be in quotes", "")
	case node.Kind == yaml.MappingNode:
		return r.mapping(node, path+".")
	case node.Kind == yaml.ScalarNode:
		return node.Value
	default:
		list := make([]any, len(node.Content))
		for i, element := range node.Content {
			list[i] = r.value(element, fmt.Sprintf("%s[%d]", path, i))
		}
		return list
	}
	return nil
}

func (r *reader) mapping(node *yaml.Node, prefix string) map[string]any {
	merged, own := map[string]any{}, map[string]any{}
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		key := strings.ToLower(keyNode.Value)
		if _, twice := own[key]; twice {
			r.refuse(prefix+key, keyNode, "is set twice", "; keep one")
			continue
		}
		value := r.value(node.Content[i+1], prefix+key)
		if keyNode.Tag != "!!merge" {
			own[key] = value
		} else if !merge(merged, value) {
			r.refuse(prefix+key, keyNode, "must name keys to merge", "; write <<: *name or <<: [*first, *second]")
		}
	}
	maps.Copy(merged, own)
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	return merged
}

// merge copies the value of a << key. Of several mappings the first wins, as YAML says.
func merge(into map[string]any, value any) (ok bool) {
	bases, isList := value.([]any)
	if !isList {
		bases = []any{value}
	}
	for _, base := range slices.Backward(bases) {
		keys, ok := base.(map[string]any)
		if !ok {
			return false
		}
		maps.Copy(into, keys)
	}
	return true
}

// isBraced recognises {text}, which YAML takes for a key with neither a colon nor a value.
func isBraced(node *yaml.Node) bool {
	if node.Kind != yaml.MappingNode || node.Style != yaml.FlowStyle || len(node.Content) != 2 {
		return false
	}
	key, value := node.Content[0], node.Content[1]
	return value.Tag == "!!null" && value.Column == key.Column+len(key.Value)
}
