package yamlfile

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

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
