// Package mistake is the errors in a configuration, each with the key at fault.
package mistake

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Mistake is what is wrong with one key.
type Mistake struct {
	// Key is a path such as endpoints[0].hmac. It is empty for a mistake of a whole file.
	Key string
	Err error
}

func (m *Mistake) Error() string {
	if m.Key == "" {
		return m.Err.Error()
	}
	return m.Key + ": " + m.Err.Error()
}

func (m *Mistake) Unwrap() error { return m.Err }

// New returns a mistake with a message that says what to do.
func New(key, format string, args ...any) error { return &Mistake{key, fmt.Errorf(format, args...)} }

// Index returns the key of a list's element.
func Index(key string, i int) string { return fmt.Sprintf("%s[%d]", key, i) }

// List returns the single mistakes of which errors.Join made err. Any other error is one with no key.
func List(err error) (mistakes []*Mistake) {
	switch err := err.(type) { //nolint:errorlint // What wraps a mistake adds to its message, and must be kept.
	case nil:
	case *Mistake:
		mistakes = append(mistakes, err)
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			mistakes = append(mistakes, List(part)...)
		}
	default:
		mistakes = append(mistakes, &Mistake{Err: err})
	}
	return mistakes
}

// At puts each of the mistakes in err under a key.
func At(key string, err error) error {
	var all []error
	for _, m := range List(err) {
		separator := "."
		if key == "" || m.Key == "" || m.Key[0] == '[' {
			separator = ""
		}
		all = append(all, &Mistake{key + separator + m.Key, m.Err})
	}
	return errors.Join(all...)
}

// In says that the mistakes in err are in another file, whose keys are its own.
func In(file string, err error) error {
	var all []error
	for _, m := range List(err) {
		all = append(all, &Mistake{Err: fmt.Errorf("%s: %w", file, m)})
	}
	return errors.Join(all...)
}

// Steps returns the names and indexes of the key.
func (m *Mistake) Steps() []string {
	return strings.FieldsFunc(m.Key, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

// related reports whether two mistakes are about one key, or one lies below the other.
func (m *Mistake) related(other *Mistake) bool {
	a, b := m.Steps(), other.Steps()
	if n := min(len(a), len(b)); n > 0 {
		return slices.Equal(a[:n], b[:n])
	}
	return false
}

// Then joins the mistakes of one pass over a file with those of the next. A value that
// the first refused is missing in the second, so what that says of a related key is left out.
func Then(first, next error) error {
	all, causes := []error{first}, List(first)
	for _, m := range List(next) {
		if !slices.ContainsFunc(causes, m.related) {
			all = append(all, m)
		}
	}
	return errors.Join(all...)
}
