package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Split returns the single mistakes of which errors.Join made err.
func Split(err error) (mistakes []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	switch {
	case err == nil:
		return nil
	case !ok:
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		mistakes = append(mistakes, Split(part)...)
	}
	return mistakes
}

// At puts a prefix, such as "kafka.", before each of the mistakes in err.
func At(prefix string, err error) error {
	mistakes := Split(err)
	for i, mistake := range mistakes {
		mistakes[i] = fmt.Errorf("%s%w", prefix, mistake)
	}
	return errors.Join(mistakes...)
}

// Nearest returns the first of the known words that the fewest edits turn word
// into, and whether they are few enough for a slip of the hand.
func Nearest(word string, known []string) (nearest string, slip bool) {
	word = strings.ToLower(word[:min(len(word), 256)])
	least := -1
	for _, candidate := range known {
		if edits := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); least < 0 || edits < least {
			nearest, least = candidate, edits
		}
	}
	return nearest, least >= 0 && least <= max(2, len(word)/3)
}

// Unknown is the mistake of a word that is not one of the known ones.
func Unknown(what, word string, known []string) error {
	if nearest, slip := Nearest(word, known); slip {
		return fmt.Errorf("unknown %s %q; did you mean %s?", what, word, nearest)
	}
	return fmt.Errorf("unknown %s %q; use one of %s", what, word, strings.Join(known, ", "))
}

// Then joins the mistakes of one pass over a file with those of the next. A value
// that the first refused is missing in the second, so what that says of the same
// key, or of a key above or below it, is left out.
func Then(first, next error) error {
	mistakes := Split(first)
	earlier := mistakes
	for _, mistake := range Split(next) {
		if !slices.ContainsFunc(earlier, func(cause error) bool { return related(Key(cause), Key(mistake)) }) {
			mistakes = append(mistakes, mistake)
		}
	}
	return errors.Join(mistakes...)
}

// Key returns the key with which a mistake begins.
func Key(mistake error) string {
	key, _, _ := strings.Cut(mistake.Error(), ": ")
	return key
}

func related(a, b string) bool {
	a, b = strings.ReplaceAll(a, "[", ".")+".", strings.ReplaceAll(b, "[", ".")+"."
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
