package auth_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// The signatures are from: printf '{"a":"é"}' | openssl dgst -sha256 -hmac 'first secret'
const (
	body           = `{"a":"é"}`
	firstBase64    = "h6uJqw4oXtXE6r5VqN8WCPpDKgrFODZdJ4dMHVl0yso="
	firstHex       = "87ab89ab0e285ed5c4eabe55a8df1608fa432a0ac538365d27874c1d5974caca"
	secondBase64   = "RcMIYSTd8NGWFvHBupxRKqrN5Q7Vr9+HMTsP+trUpSY="
	timestamp      = "1772359200"
	timestampedHex = "80171abce9ad2eb7474ae80a2b8b7f015e3303d62413d876ccdee3791748556d" // of timestamp.body
)

var signedAt = time.Unix(1772359200, 0)

func methods(t testing.TB, provider *provider.Provider, options auth.Options) *auth.Methods {
	m, err := auth.New(options, provider)
	require.NoError(t, err)
	return m
}

func hmacOf(layout string, secrets ...secret.Value) auth.Options {
	return auth.Options{HMAC: &auth.HMAC{Secrets: secrets, Signed: auth.Layout(layout)}}
}

// delivery takes its headers as pairs of name and value.
func delivery(text string, headers ...string) *bridge.Request {
	d := &bridge.Request{HTTP: httptest.NewRequest(http.MethodPost, "/", nil), Body: []byte(text), Received: signedAt, ClientIP: netip.MustParseAddr("203.0.113.9")}
	for i := 0; i < len(headers); i += 2 {
		d.HTTP.Header.Set(headers[i], headers[i+1])
	}
	return d
}

// verdict is "ok", the reason for a rejection, or "unavailable".
func verdict(t testing.TB, m *auth.Methods, d *bridge.Request) string {
	_, err := m.Verify(t.Context(), *d)
	if err == nil {
		require.NoError(t, m.Screen(*d), "screening must never refuse what is authentic")
		return "ok"
	}
	if rejection, ok := errors.AsType[*bridge.Rejection](err); ok {
		return rejection.Reason
	}
	return "unavailable"
}

func TestSignaturesAreThoseOfOpenSSL(t *testing.T) {
	for provider, want := range map[*provider.Provider]string{yuno.Provider: firstBase64, paylead.Provider: firstHex} {
		request := delivery(body).HTTP
		require.NoError(t, methods(t, provider, hmacOf("", "first secret", "second secret")).Sign(request, []byte(body)))
		require.Equal(t, want, request.Header.Get(provider.Signatures[0].Signature.Header[0]))
	}
}

func TestAnyOneSecretMayMatchAndNothingElse(t *testing.T) {
	m := methods(t, yuno.Provider, hmacOf("", "first secret", "second secret"))
	for signature, want := range map[string]string{
		firstBase64: "ok", secondBase64: "ok", firstHex: "ok", "sha256=" + strings.ToUpper(firstHex): "ok",
		"": "signature_missing", firstHex[:32]: "signature_malformed", firstBase64[:40]: "signature_malformed", timestampedHex: "signature_mismatch",
	} {
		require.Equal(t, want, verdict(t, m, delivery(body, "x-hmac-signature", signature)), signature)
	}
	require.Equal(t, "signature_mismatch", verdict(t, m, delivery(body+"\n", "x-hmac-signature", firstBase64)))

	matched, err := m.Verify(t.Context(), *delivery(body, "x-hmac-signature", secondBase64))
	require.NoError(t, err)
	require.Equal(t, 2, matched[bridge.CredentialHMAC])
}

func TestASignedTimestampMustBePresentAndRecent(t *testing.T) {
	m := methods(t, paylead.Provider, hmacOf("{timestamp}.{body}", "first secret"))
	for _, c := range []struct {
		signature, timestamp string
		later                time.Duration
		want                 string
	}{
		{timestampedHex, timestamp, 62 * time.Minute, "ok"},
		{timestampedHex, timestamp, 121 * time.Minute, "timestamp"},
		{timestampedHex, timestamp, -121 * time.Minute, "timestamp"},
		{timestampedHex, "1772359201", 0, "signature_mismatch"},
		{timestampedHex, "1772359200000", 0, "signature_mismatch"},
		{timestampedHex, "2026-03-01T10:00:00Z", 0, "signature_mismatch"},
		{firstHex, timestamp, 0, "signature_mismatch"},
		{firstHex, "", 0, "timestamp"},
	} {
		d := delivery(body, "X-paylead-signature-256", c.signature, "X-paylead-timestamp", c.timestamp)
		d.Received = signedAt.Add(c.later)
		require.Equal(t, c.want, verdict(t, m, d), c)
	}
	unsigned := delivery(body, "X-paylead-signature-256", firstHex, "X-paylead-timestamp", "1")
	require.Equal(t, "ok", verdict(t, methods(t, paylead.Provider, hmacOf("", "first secret")), unsigned))
}

func TestEveryConfiguredMethodMustPass(t *testing.T) {
	options := hmacOf("", "first secret")
	options.APIKey = &auth.APIKey{Keys: []secret.Value{"key"}, Secrets: []secret.Value{"new", "old"}}
	options.Basic = &auth.Basic{Username: "paylead", Password: []secret.Value{"new", "old"}}
	options.Headers = []auth.Header{{Name: "x-token", Values: []secret.Value{"new", "old"}}}
	options.Allow = []string{"2001:db8::/32", "203.0.113.0/24"}
	m := methods(t, yuno.Provider, options)
	good := func() *bridge.Request {
		return delivery(body, "x-hmac-signature", firstBase64, "x-api-key", "key", "x-secret", "old", "x-token", "old",
			"authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("paylead:old")))
	}
	require.Equal(t, "ok", verdict(t, m, good()))

	for header, want := range map[string]string{"x-api-key": "api_key", "x-secret": "api_secret", "x-token": "header", "authorization": "basic"} {
		for _, value := range []string{"", "ol", "OLD"} {
			d := good()
			d.HTTP.Header.Set(header, value)
			require.Equal(t, want, verdict(t, m, d))
			require.Error(t, m.Screen(*d))
		}
	}
	for address, want := range map[string]string{"::ffff:203.0.113.1": "ok", "2001:db8::1": "ok", "203.0.114.1": "address", "": "address"} {
		d := good()
		d.ClientIP, _ = netip.ParseAddr(address)
		require.Equal(t, want, verdict(t, m, d), address)
	}
}

func TestAClientCertificateNeedsTheAuthorityAndASubject(t *testing.T) {
	ours, theirs := servers.NewAuthority(), servers.NewAuthority()
	m := methods(t, paylead.Provider, auth.Options{MTLS: &auth.MTLS{CA: ours.PEM, Subjects: []auth.Subject{"paylead", "CN=hooks"}}})
	for pair, want := range map[tlsconfig.KeyPair]string{
		ours.Issue("paylead", time.Hour):   "ok",
		ours.Issue("hooks", time.Hour):     "ok",
		ours.Issue("CN=hooks", time.Hour):  "certificate",
		ours.Issue("outsider", time.Hour):  "certificate",
		ours.Issue("paylead", -time.Hour):  "certificate",
		theirs.Issue("paylead", time.Hour): "certificate",
	} {
		parsed, err := pair.Certificates()
		require.NoError(t, err)
		d := delivery(body)
		d.HTTP.TLS = &tls.ConnectionState{PeerCertificates: []*x509.Certificate{parsed[0].Leaf}}
		require.Equal(t, want, verdict(t, m, d), parsed[0].Leaf.Subject)
	}
	require.Equal(t, "certificate", verdict(t, m, delivery(body)))
}

func TestABearerTokenMustBeTheIssuersAndMeantForUs(t *testing.T) {
	issuer, impostor := servers.NewIssuer(), servers.NewIssuer()
	defer issuer.Close()
	defer impostor.Close()
	m := methods(t, yuno.Provider, auth.Options{OAuth2: &auth.OAuth2{Issuer: issuer.URL, Audience: servers.Audience, ClientID: servers.ClientID, Header: "x-token"}})
	present := func(token string) string { return verdict(t, m, delivery(body, "x-token", "Bearer "+token)) }

	good := issuer.Token(nil)
	parts, forged := strings.Split(good, "."), strings.Split(issuer.Token(map[string]any{"sub": "x"}), ".")
	require.Equal(t, "ok", present(good))
	require.Equal(t, "ok", present(issuer.Token(map[string]any{"client_id": nil, "azp": servers.ClientID})))
	require.Equal(t, "token_missing", verdict(t, m, delivery(body, "authorization", "Bearer "+good)))
	for name, token := range map[string]string{
		"expired":        issuer.Token(map[string]any{"exp": time.Now().Add(-time.Hour).Unix()}),
		"never expires":  issuer.Token(map[string]any{"exp": nil}),
		"other audience": issuer.Token(map[string]any{"aud": "billing"}),
		"other client":   issuer.Token(map[string]any{"client_id": "billing"}),
		"other issuer":   issuer.Token(map[string]any{"iss": impostor.URL}),
		"other key":      impostor.Token(map[string]any{"iss": issuer.URL}),
		"altered":        parts[0] + "." + forged[1] + "." + parts[2],
		"unsigned":       base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
		"opaque":         "abc",
	} {
		require.Equal(t, "token_invalid", present(token), name)
	}
	require.EqualValues(t, 2, issuer.KeyFetches.Load(), "only a key that is not known is worth asking for")

	issuer.Rotate()
	require.Equal(t, "ok", present(issuer.Token(nil)))
	issuer.Close()
	require.Equal(t, "ok", present(issuer.Token(map[string]any{"sub": "known key"})))
	issuer.Rotate()
	require.Equal(t, "unavailable", present(issuer.Token(nil)))
}

func TestExplainNamesTheCause(t *testing.T) {
	own, other := methods(t, paylead.Provider, hmacOf("", "first secret")), methods(t, yuno.Provider, hmacOf("", "second secret"))
	sloppy := delivery(body).HTTP
	require.NoError(t, methods(t, paylead.Provider, hmacOf("", "first secret\n")).Sign(sloppy, []byte(body)))
	for _, c := range []struct{ body, signature, cause, detail string }{
		{body, firstHex, "", "matches hmac.secrets[0]"},
		{body, "", "header", "is missing"},
		{body, secondBase64, "other_endpoint", `"live"`},
		{body, sloppy.Header.Get("X-paylead-signature-256"), "secret_newline", "trailing newline"},
		{body + "\r\n", firstHex, "trailing_newline", "trailing newline"},
		{"\uFEFF" + body, firstHex, "byte_order_mark", "byte-order mark"},
		{"{\n  \"a\": \"\\u00e9\"\n}", firstHex, "reserialised", "re-serialised"},
		{body, timestampedHex, "layout", `"{timestamp}.{body}"`},
		{`{"a":"e"}`, firstHex, "unknown", "No configured secret"},
	} {
		d := delivery(c.body, "X-paylead-signature-256", c.signature, "X-paylead-timestamp", timestamp)
		got := own.Explain(d.HTTP.Header, d.Body, map[string]*auth.Methods{"own": own, "live": other})
		require.Equal(t, []any{c.cause, c.cause == ""}, []any{got.Cause, got.Match})
		require.Contains(t, got.Detail, c.detail)
	}
}

func FuzzNoOtherHeadersPass(f *testing.F) {
	f.Add(timestampedHex, timestamp, "Basic dTpw")
	f.Add("sha256="+firstBase64, "1e400", "Basic ====")
	f.Add(strings.Repeat("=", 64), "NaN", "Bearer a.b.c")
	options := hmacOf("{timestamp}.{body}", "first secret")
	options.Basic = &auth.Basic{Username: "u", Password: []secret.Value{"p"}}
	m := methods(f, paylead.Provider, options)
	bearer := methods(f, yuno.Provider, auth.Options{OAuth2: &auth.OAuth2{Issuer: "http://" + servers.FreeAddress(), Audience: "a"}})
	f.Fuzz(func(t *testing.T, signature, at, authorization string) {
		d := delivery(body, "X-paylead-signature-256", signature, "X-paylead-timestamp", at, "Authorization", authorization)
		if verdict(t, m, d) == "ok" {
			username, password, _ := d.HTTP.BasicAuth()
			require.Equal(t, []string{timestampedHex, timestamp, "u", "p"}, []string{strings.ToLower(strings.TrimPrefix(signature, "sha256=")), at, username, password})
		}
		require.NotEqual(t, "ok", verdict(t, bearer, d))
	})
}

func TestYunosDomainEventsAreSignedWithATimestamp(t *testing.T) {
	m := methods(t, yuno.Provider, hmacOf("", "first secret"))
	for header, want := range map[string]string{
		"t=" + timestamp + ",v1=" + timestampedHex:                       "ok",
		"t=" + timestamp + ", v1=" + firstHex + ", v1=" + timestampedHex: "ok",
		"t=1772359201,v1=" + timestampedHex:                              "signature_mismatch",
		"t=" + timestamp + ",v1=" + firstHex:                             "signature_mismatch",
		"v1=" + timestampedHex:                                           "timestamp",
		"t=" + timestamp:                                                 "signature_missing",
	} {
		require.Equal(t, want, verdict(t, m, delivery(body, "x-yuno-signature", header)), header)
	}
}
