package yamlfile

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-viper/mapstructure/v2"

	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
)

// Size is a number of bytes, written as 512KiB or 64MB.
type Size int64

func (s Size) String() string { return humanize.IBytes(uint64(max(s, 0))) }

// Decode fills target from what Read returns. Fields with no key keep their
// values, so target may hold defaults. The hooks run before the built-in ones.
// The error joins all the mistakes, each with its key.
func Decode(settings map[string]any, target any, hooks ...mapstructure.DecodeHookFunc) error {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result:           target,
		WeaklyTypedInput: true, // A single value may stand for a list of one.
		ZeroFields:       true,
		DecodeHook:       mapstructure.ComposeDecodeHookFunc(append(hooks, checkShape, parseText)...),
	})
	if err != nil {
		return err
	}
	unknown := checkKeys(settings, reflect.TypeOf(target), "")
	return errors.Join(append(unknown, byKey(decoder.Decode(settings))...)...)
}

// byKey takes mapstructure's wrapping off each of its errors.
func byKey(err error) (mistakes []error) {
	for _, part := range mistake.List(err) {
		inner := errors.Unwrap(part.Err)
		if failure, ok := part.Err.(*mapstructure.DecodeError); ok { //nolint:errorlint // The layers are taken off one by one.
			mistakes = append(mistakes, &mistake.Mistake{Key: failure.Name(), Err: inner})
		} else if inner != nil {
			mistakes = append(mistakes, byKey(inner)...)
		} else {
			mistakes = append(mistakes, part)
		}
	}
	return mistakes
}

// Keys returns the keys of a struct, and their types.
func Keys(t reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch tag := field.Tag.Get("mapstructure"); tag {
		case ",squash":
			maps.Copy(keys, Keys(field.Type))
		case "", "-":
		default:
			keys[tag] = field.Type
		}
	}
	return keys
}

// checkKeys reports the keys that a type does not have. It gives the value of a
// misspelt one to the key that was meant, so that one slip is one mistake.
func checkKeys(value any, to reflect.Type, path string) (mistakes []error) {
	list, isList := value.([]any)
	given, isMap := value.(map[string]any)
	switch kind := to.Kind(); {
	case kind == reflect.Pointer:
		return checkKeys(value, to.Elem(), path)
	case kind == reflect.Slice && !isList:
		return checkKeys(value, to.Elem(), path+"[0]")
	case kind == reflect.Slice:
		for i, element := range list {
			mistakes = append(mistakes, checkKeys(element, to.Elem(), fmt.Sprintf("%s[%d]", path, i))...)
		}
	case kind == reflect.Map && isMap:
		for _, key := range slices.Sorted(maps.Keys(given)) {
			mistakes = append(mistakes, checkKeys(given[key], to.Elem(), path+"."+key)...)
		}
	case kind == reflect.Struct && isMap:
		return checkStruct(given, Keys(to), strings.TrimPrefix(path+".", "."))
	}
	return mistakes
}

func checkStruct(given map[string]any, keys map[string]reflect.Type, prefix string) (mistakes []error) {
	known := slices.Sorted(maps.Keys(keys))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if keys[key] != nil {
			mistakes = append(mistakes, checkKeys(given[key], keys[key], prefix+key)...)
			continue
		}
		problem := "unknown key; the keys here are " + strings.Join(known, ", ")
		if nearest, slip := Nearest(key, known); strings.Contains(key, ".") {
			problem = "nest the key instead of joining it with dots"
		} else if slip && given[nearest] == nil {
			problem, given[nearest] = "unknown key; did you mean "+nearest+"?", given[key]
		}
		mistakes = append(mistakes, mistake.New(prefix+key, "%s", problem))
	}
	return mistakes
}

func checkShape(_, to reflect.Type, value any) (any, error) {
	_, isMap := value.(map[string]any)
	_, isList := value.([]any)
	switch kind := to.Kind(); {
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Interface:
	case kind == reflect.Struct && !isMap:
		return nil, fmt.Errorf("must hold keys: %s", strings.Join(slices.Sorted(maps.Keys(Keys(to))), ", "))
	case kind == reflect.Map && !isMap:
		return nil, errors.New("must hold names and values, as in {name: value}")
	case kind != reflect.Struct && kind != reflect.Map && (isMap || isList):
		return nil, errors.New("must be a single value; put it in quotes if it has symbols")
	}
	return value, nil
}

func parseText(_, to reflect.Type, value any) (any, error) {
	if list, isList := value.([]any); isList && to == reflect.TypeFor[[]string]() {
		return splitElements(list), nil
	}
	text, ok := value.(string)
	if !ok {
		return value, nil
	}
	switch to {
	case reflect.TypeFor[time.Duration]():
		return input.Duration(text)
	case reflect.TypeFor[Size]():
		size, err := humanize.ParseBytes(text)
		if err != nil || size > 1<<40 || strings.Contains(text, ",") {
			return nil, fmt.Errorf("%q is not a size; write it as 512KiB or 64MB", text)
		}
		return Size(size), nil
	case reflect.TypeFor[int]():
		number, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number", text)
		}
		return number, nil
	case reflect.TypeFor[bool]():
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return true, nil
		case "false", "no", "off", "0":
			return false, nil
		}
		return nil, fmt.Errorf("%q is neither true nor false", text)
	case reflect.TypeFor[[]string]():
		return input.Words(text), nil
	}
	return value, nil
}

// splitElements makes several elements of one that is itself a list. One that is empty,
// or is no text, is left for the error to name.
func splitElements(list []any) []any {
	split := make([]any, 0, len(list))
	for _, element := range list {
		text, _ := element.(string)
		parts := input.List(text)
		if len(parts) == 0 {
			split = append(split, element)
		}
		for _, part := range parts {
			split = append(split, part)
		}
	}
	return split
}

// Trim is the hook for a file in which no value begins or ends with white space.
func Trim(_, _ reflect.Type, value any) (any, error) {
	if text, isText := value.(string); isText {
		return input.Text(text), nil
	}
	return value, nil
}
