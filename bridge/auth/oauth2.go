package auth

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// OAuth2 is a bearer JWT that the provider gets from the user's identity provider.
type OAuth2 struct {
	Issuer string `mapstructure:"issuer"`
	// One of Audience and ClientID is required, as an issuer serves others too.
	Audience string `mapstructure:"audience"`
	ClientID string `mapstructure:"client_id"`
	// Header carries the token. The default is Authorization.
	Header string `mapstructure:"header"`
	// JWKSURL serves the issuer's keys. The default comes from OpenID discovery.
	JWKSURL string `mapstructure:"jwks_url"`
	// CA replaces the system's authorities toward the issuer.
	CA secret.PEM `mapstructure:"ca"`

	// These are only for getting a token, as `send` does and `register` tells Yuno to.
	TokenURL     string       `mapstructure:"token_url"`
	ClientSecret secret.Value `mapstructure:"client_secret"`
	Scope        string       `mapstructure:"scope"`
}

// A shared-secret algorithm would let anyone sign with the issuer's public key.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

type oauth2Method struct {
	OAuth2
	keys   *issuerKeys
	tokens oauth2.TokenSource
	passed verified
}

// HeaderName returns the header that carries the token.
func (o *OAuth2) HeaderName() string {
	return http.CanonicalHeaderKey(cmp.Or(o.Header, "Authorization"))
}

func (o *OAuth2) build() (method, error) {
	m := &oauth2Method{OAuth2: *o}
	m.Header = o.HeaderName()
	switch {
	case o.Issuer == "", o.JWKSURL == "" && !tlsconfig.SecureURL(o.Issuer):
		return nil, mistake.New("issuer", "give the https URL that tokens have as their iss")
	case o.Audience == "" && o.ClientID == "":
		return nil, mistake.New("audience", "set audience or client_id, or any token of this issuer would pass")
	case o.JWKSURL != "" && !tlsconfig.SecureURL(o.JWKSURL):
		return nil, mistake.New("jwks_url", "must be an https URL")
	case o.TokenURL != "" && !tlsconfig.SecureURL(o.TokenURL):
		return nil, mistake.New("token_url", "must be an https URL")
	case !httpguts.ValidHeaderFieldName(m.Header):
		return nil, mistake.New("header", "give the name of a header")
	}
	client, err := tlsconfig.Client{CA: o.CA}.HTTP(issuerTimeout)
	if err != nil {
		return nil, err
	}
	m.keys = &issuerKeys{client: client, issuer: o.Issuer, url: o.JWKSURL}
	grant := clientcredentials.Config{TokenURL: o.TokenURL, ClientID: o.ClientID, ClientSecret: string(o.ClientSecret), Scopes: strings.Fields(o.Scope)}
	m.tokens = grant.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, client))
	return m, nil
}

func (m *oauth2Method) presented(r bridge.Request) (string, error) {
	scheme, token, _ := strings.Cut(r.HTTP.Header.Get(m.Header), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return "", reject("token_missing", "the ", m.Header, " header has no bearer token")
	}
	return strings.TrimSpace(token), nil
}

func (m *oauth2Method) verify(ctx context.Context, r bridge.Request) (none bridge.Matches, err error) {
	text, err := m.presented(r)
	if err != nil {
		return none, err
	}
	return none, m.passed.check([]byte(text), func() (time.Time, error) { return m.validate(ctx, text) })
}

// claims has the names under which identity providers put the client's id.
type claims struct {
	jwt.Claims
	ClientID        string `json:"client_id"`
	AuthorizedParty string `json:"azp"`
	Okta            string `json:"cid"`
	Entra           string `json:"appid"`
}

func (m *oauth2Method) validate(ctx context.Context, text string) (expiry time.Time, err error) {
	const reason = "token_invalid"
	token, err := jwt.ParseSigned(text, algorithms)
	var c claims
	if err != nil || token.UnsafeClaimsWithoutVerification(&c) != nil {
		return expiry, reject(reason, "the bearer token is not a JWT signed with a public-key algorithm")
	}
	// The claims are judged first, so that a token that is not even meant for
	// this endpoint never causes a call to the issuer.
	expected := jwt.Expected{Issuer: m.Issuer}
	if m.Audience != "" {
		expected.AnyAudience = jwt.Audience{m.Audience}
	}
	switch err := c.Validate(expected); {
	case err != nil:
		return expiry, reject(reason, "the bearer token is refused: ", strings.TrimPrefix(err.Error(), "go-jose/go-jose/jwt: "))
	case c.Expiry == nil:
		return expiry, reject(reason, "the bearer token never expires")
	case m.ClientID != "" && cmp.Or(c.ClientID, c.AuthorizedParty, c.Okta, c.Entra) != m.ClientID:
		return expiry, reject(reason, "the bearer token was issued to another client")
	}

	keys, err := m.keys.find(ctx, token.Headers[0].KeyID)
	if err != nil {
		return expiry, fmt.Errorf("cannot get the token issuer's keys: %w", err)
	}
	for _, key := range keys {
		if token.Claims(key.Public()) == nil {
			return c.Expiry.Time(), nil
		}
	}
	return expiry, reject(reason, "the bearer token is not signed by the issuer")
}

// sign leaves alone a token that the caller has put in the request.
func (m *oauth2Method) sign(r *http.Request, _ []byte) error {
	if r.Header.Get(m.Header) != "" {
		return nil
	}
	if m.TokenURL == "" {
		return fmt.Errorf("the endpoint needs a bearer token: set oauth2.token_url, client_id and client_secret, or pass --header '%s: Bearer …'", m.Header)
	}
	token, err := m.tokens.Token()
	if err != nil {
		return fmt.Errorf("getting a token: %w", err)
	}
	r.Header.Set(m.Header, "Bearer "+token.AccessToken)
	return nil
}
