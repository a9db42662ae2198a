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
	"github.com/xhit/go-str2duration/v2"
)

// Size is a number of bytes, written as 512KiB or 64MB.
type Size int64

func (s Size) String() string { return humanize.IBytes(uint64(max(s, 0))) }

// Decode fills target from what Read returns. Fields with no key keep their
// values, so target may hold defaults. The hooks run before the built-in ones.
func Decode(settings map[string]any, target any, hooks ...mapstructure.DecodeHookFunc) error {
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result:           target,
		WeaklyTypedInput: true, // A single value may stand for a list of one.
		ZeroFields:       true,
		DecodeHook:       mapstructure.ComposeDecodeHookFunc(append(hooks, checkKeys, parseText)...),
	})
	if err != nil {
		return err
	}
	err = decoder.Decode(settings)
	if failure, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		if unknown, ok := errors.AsType[*unknownKey](failure); ok {
			path := strings.TrimPrefix(failure.Name()+"."+unknown.key, ".")
			return fmt.Errorf("%s: %w", path, unknown)
		}
		return fmt.Errorf("%s: %w", failure.Name(), failure.Unwrap())
	}
	return err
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

type unknownKey struct {
	key   string
	known []string
}

func (u *unknownKey) Error() string {
	return "unknown key; the keys here are " + strings.Join(u.known, ", ")
}

func checkKeys(_, to reflect.Type, value any) (any, error) {
	given, isMap := value.(map[string]any)
	_, isList := value.([]any)
	switch kind := to.Kind(); {
	case kind == reflect.Pointer, kind == reflect.Slice:
		return value, nil
	case kind != reflect.Struct && (isMap || isList):
		return nil, errors.New("must be a single value; put it in quotes if it has symbols")
	case kind != reflect.Struct:
		return value, nil
	}
	known := slices.Sorted(maps.Keys(Keys(to)))
	if !isMap {
		return nil, fmt.Errorf("must hold keys: %s", strings.Join(known, ", "))
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, key) {
			return nil, &unknownKey{key, known}
		}
	}
	return value, nil
}

func parseText(_, to reflect.Type, value any) (any, error) {
	text, ok := value.(string)
	if !ok {
		return value, nil
	}
	switch to {
	case reflect.TypeFor[time.Duration]():
		return parseDuration(text)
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
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }), nil
	}
	return value, nil
}

// parseDuration reads a Go duration, in which d and w are units too.
func parseDuration(text string) (time.Duration, error) {
	// A capital M is left to fail, as it could mean months.
	d, err := str2duration.ParseDuration(strings.NewReplacer(" ", "", "W", "w", "D", "d", "H", "h", "S", "s").Replace(text))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration; give it a unit, as in 500ms, 5s, 15m, 2h or 10d", text)
	}
	return d, nil
}
