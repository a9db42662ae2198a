package auth

import (
	"crypto/sha256"
	"sync"
	"time"
)

// verified remembers tokens and certificates that passed, as a provider reuses
// one for many deliveries and checking it costs more than all the rest.
type verified struct {
	mu    sync.RWMutex
	until map[[sha256.Size]byte]time.Time
}

const (
	maxVerified = 1024
	// recheckAfter bounds how long a withdrawn signing key outlives its withdrawal.
	recheckAfter = time.Minute
)

// check passes a credential that is remembered. Otherwise it runs verify, which
// returns when the credential expires.
func (v *verified) check(credential []byte, verify func() (time.Time, error)) error {
	digest, now := sha256.Sum256(credential), time.Now()
	v.mu.RLock()
	until := v.until[digest]
	v.mu.RUnlock()
	if now.Before(until) {
		return nil
	}

	until, err := verify()
	if err != nil {
		return err
	}
	if limit := now.Add(recheckAfter); until.After(limit) {
		until = limit
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.until == nil || len(v.until) >= maxVerified {
		v.until = map[[sha256.Size]byte]time.Time{}
	}
	v.until[digest] = until
	return nil
}
