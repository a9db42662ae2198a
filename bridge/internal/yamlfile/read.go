// Package yamlfile reads the YAML that people write by hand, strictly and
// without guessing at types, and names the key behind every error.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxValues stops aliases that refer to one another from filling the memory.
const maxValues = 100_000

// Read parses a file. Keys are put in lower case, and every scalar stays the
// text that was typed, so that the secret 0123 does not become 83. A key with
// no value is an error: an empty "hmac:" must not mean "no signature".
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
	return new(reader).mapping(root, "")
}

type reader struct{ values int }

func (r *reader) value(node *yaml.Node, path string) (any, error) {
	if r.values++; r.values > maxValues || len(path) > 1000 {
		return nil, errors.New("the file has too many values, or an alias that refers to itself")
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return r.value(node.Alias, path)
	case !strings.HasPrefix(node.Tag, "!!"):
		return nil, fmt.Errorf("%s: a value that begins with ! needs quotes (line %d)", path, node.Line)
	case node.Tag == "!!null", node.Kind == yaml.MappingNode && len(node.Content) == 0:
		return nil, fmt.Errorf("%s: is empty (line %d); give it a value or remove it", path, node.Line)
	case node.Kind == yaml.MappingNode:
		return r.mapping(node, path+".")
	case node.Kind == yaml.ScalarNode:
		return node.Value, nil
	}
	list := make([]any, len(node.Content))
	for i, element := range node.Content {
		var err error
		if list[i], err = r.value(element, fmt.Sprintf("%s[%d]", path, i)); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (r *reader) mapping(node *yaml.Node, prefix string) (map[string]any, error) {
	merged, own := map[string]any{}, map[string]any{}
	for i := 0; i < len(node.Content); i += 2 {
		keyNode := node.Content[i]
		key := strings.ToLower(keyNode.Value)
		if _, twice := own[key]; twice {
			return nil, fmt.Errorf("%s%s: is set twice (line %d); keep one", prefix, key, keyNode.Line)
		}
		if strings.Contains(key, ".") {
			return nil, fmt.Errorf("%s%s: nest the key instead of joining it with dots (line %d)", prefix, key, keyNode.Line)
		}
		value, err := r.value(node.Content[i+1], prefix+key)
		if err != nil {
			return nil, err
		}
		if base, ok := value.(map[string]any); ok && keyNode.Tag == "!!merge" {
			maps.Copy(merged, base)
		} else {
			own[key] = value
		}
	}
	maps.Copy(merged, own)
	return merged, nil
}
