package servers

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// What an Issuer's tokens say, and what its token endpoint asks for.
const (
	Audience     = "hookbus"
	ClientID     = "yuno"
	ClientSecret = "the client's secret"
)

// Issuer is an identity provider, with discovery, keys and /token.
type Issuer struct {
	*httptest.Server
	// KeyFetches counts the requests for its keys.
	KeyFetches atomic.Int64

	key atomic.Pointer[jose.JSONWebKey]
}

// NewIssuer starts an issuer.
func NewIssuer() *Issuer {
	i, mux := new(Issuer), http.NewServeMux()
	i.Rotate()
	serve := func(pattern string, answer func(*http.Request) any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer(r))
		})
	}
	serve("/.well-known/openid-configuration", func(*http.Request) any { return map[string]string{"issuer": i.URL, "jwks_uri": i.URL + "/keys"} })
	serve("/keys", func(*http.Request) any {
		i.KeyFetches.Add(1)
		return jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Load().Public()}}
	})
	serve("POST /token", func(r *http.Request) any {
		if id, password, _ := r.BasicAuth(); id != ClientID || password != url.QueryEscape(ClientSecret) {
			return map[string]string{"error": "invalid_client"}
		}
		return map[string]any{"access_token": i.Token(nil), "token_type": "Bearer", "expires_in": 3600}
	})
	i.Server = httptest.NewServer(mux)
	return i
}

// Rotate replaces its signing key.
func (i *Issuer) Rotate() {
	i.key.Store(&jose.JSONWebKey{Key: must(rsa.GenerateKey(rand.Reader, 2048)), KeyID: rand.Text(), Use: "sig"})
}

// Token signs a token that is good, but for the claims given.
func (i *Issuer) Token(changes map[string]any) string {
	claims := map[string]any{"iss": i.URL, "aud": Audience, "client_id": ClientID, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, changes)
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: i.key.Load()}, nil))
	return must(jwt.Signed(signer).Claims(claims).Serialize())
}
