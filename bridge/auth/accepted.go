package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// Accepted is a list of secrets of which any one may match. Holding digests
// keeps a comparison from revealing even a secret's length.
type Accepted [][sha256.Size]byte

// Accept prepares a list for matching.
func Accept(values ...secret.Value) Accepted {
	digests := make(Accepted, len(values))
	for i, value := range values {
		digests[i] = sha256.Sum256([]byte(value))
	}
	return digests
}

// Match returns the place of the given secret in the list, from 1, or 0. It
// takes the same time wherever and whether it matches.
func (a Accepted) Match(given string) (place int) {
	digest := sha256.Sum256([]byte(given))
	for i := range a {
		place = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(digest[:], a[i][:]), i+1, place)
	}
	return place
}

func requireSecrets(values []secret.Value) error {
	if len(values) == 0 {
		return errors.New("give at least one value")
	}
	for i, value := range values {
		if value == "" {
			return mistake.New(mistake.Index("", i), "is empty; give it a value or remove it")
		}
	}
	return nil
}
