// Package property runs property tests from a fixed seed, and makes up JSON for them.
package property

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// Check is rapid.Check with seed 1, unless -rapid.seed or RAPID_SEED gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Object draws a JSON object, with json.Number for numbers. Its names and values
// come from small sets, so that two draws are often nearly equal.
func Object(t *rapid.T, depth int) map[string]any {
	object := map[string]any{}
	for range rapid.IntRange(0, 4).Draw(t, "members") {
		object[text.Draw(t, "name")] = value(t, depth)
	}
	return object
}

var text = rapid.SampledFrom([]string{"", "a", "b", "retry", "a\"", "a\\", "a,", "é", "😀", "\n", "1", "long name one", "long name two"})

func value(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case kind == 0 && depth > 0:
		return Object(t, depth-1)
	case kind == 1 && depth > 0:
		list := make([]any, rapid.IntRange(0, 3).Draw(t, "elements"))
		for i := range list {
			list[i] = value(t, depth-1)
		}
		return list
	case kind == 2:
		return text.Draw(t, "text")
	}
	return rapid.SampledFrom([]any{
		nil, true, false, json.Number("1"), json.Number("1.0"), json.Number("10.10"), json.Number("10.1"),
		json.Number("7615917337495251231"), json.Number("7615917337495251232"),
	}).Draw(t, "scalar")
}

// Spell writes a value in one of its many spellings: with any order of members,
// white space and escapes.
func Spell(t *rapid.T, value any) string {
	space := rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space")
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, name := range rapid.Permutation(slices.Sorted(maps.Keys(value))).Draw(t, "order") {
			parts = append(parts, Spell(t, name)+":"+Spell(t, value[name]))
		}
		return space + "{" + strings.Join(parts, ",") + space + "}"
	case []any:
		for _, element := range value {
			parts = append(parts, Spell(t, element))
		}
		return "[" + space + strings.Join(parts, ",") + "]" + space
	case string:
		if rapid.Bool().Draw(t, "escape") {
			for _, unit := range utf16.Encode([]rune(value)) {
				parts = append(parts, fmt.Sprintf(`\u%04X`, unit))
			}
			return `"` + strings.Join(parts, "") + `"`
		}
	}
	plain, _ := json.Marshal(value) // All that Object draws can be marshalled.
	return space + string(plain) + space
}
