package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"

	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

const (
	issuerTimeout = 3 * time.Second
	// fetchGap keeps made-up key ids from turning into a flood on the issuer.
	fetchGap = time.Second
	// keysMaxAge is when keys are fetched again, to notice a withdrawn one.
	keysMaxAge = 5 * time.Minute
)

// issuerKeys caches an issuer's signing keys. Unlike the ready-made caches, it
// tells "the issuer has no such key" (401) from "the issuer did not say" (503).
type issuerKeys struct {
	client *http.Client
	issuer string
	cached atomic.Pointer[keySet]

	fetching singleflight.Group
	url      string    // only fetch uses these two
	tried    time.Time // when the last fetch began
}

type keySet struct {
	keys    []jose.JSONWebKey
	fetched time.Time
}

// withID returns the keys that may have signed a token; all, if it names none.
func (s *keySet) withID(id string) []jose.JSONWebKey {
	if id == "" {
		return s.keys
	}
	return (&jose.JSONWebKeySet{Keys: s.keys}).Key(id)
}

func (k *issuerKeys) find(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
	if set := k.cached.Load(); set != nil && len(set.withID(id)) > 0 {
		if time.Since(set.fetched) > keysMaxAge {
			k.fetching.DoChan("", k.fetch) // Known keys stay good while the issuer is down.
		}
		return set.withID(id), nil
	}
	select {
	case result := <-k.fetching.DoChan("", k.fetch):
		if result.Err != nil {
			return nil, result.Err
		}
		return k.cached.Load().withID(id), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(fetchGap + issuerTimeout):
		return nil, errors.New("the issuer did not answer in time")
	}
}

func (k *issuerKeys) fetch() (any, error) {
	time.Sleep(fetchGap - time.Since(k.tried))
	k.tried = time.Now()
	if k.url == "" {
		var discovery struct {
			URL string `json:"jwks_uri"`
		}
		if err := k.get(strings.TrimSuffix(k.issuer, "/")+"/.well-known/openid-configuration", &discovery); err != nil {
			return nil, err
		}
		if !tlsconfig.SecureURL(discovery.URL) {
			return nil, errors.New("discovery names no https jwks_uri; set oauth2.jwks_url")
		}
		k.url = discovery.URL
	}

	var document struct{ Keys []json.RawMessage }
	if err := k.get(k.url, &document); err != nil {
		return nil, err
	}
	set := &keySet{fetched: k.tried}
	for _, text := range document.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.Use != "enc" { // One key of a new kind must not hide the rest.
			set.keys = append(set.keys, key)
		}
	}
	if len(set.keys) == 0 {
		return nil, fmt.Errorf("%s lists no signing key", k.url)
	}
	k.cached.Store(set)
	return nil, nil
}

func (k *issuerKeys) get(url string, into any) error {
	response, err := k.client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %d", url, response.StatusCode)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(into)
}
