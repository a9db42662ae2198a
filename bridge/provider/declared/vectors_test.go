package declared_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/schema"
)

// vector is a request that another party signed or accepted. Made says which, and how.
type vector struct {
	Provider, Made, Key, URL, Body string
	Headers                        map[string]string
}

var signedAt = time.Unix(1772359200, 0)

func vectors(t testing.TB) (all []vector) {
	text, err := os.ReadFile("testdata/vectors.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &all))
	return all
}

func vectorOf(t testing.TB, name string) vector {
	all := vectors(t)
	return all[slices.IndexFunc(all, func(v vector) bool { return v.Provider == name })]
}

func builtIn(t testing.TB, name string) *provider.Provider {
	p, err := registry.BuiltIn.Named(name)
	require.NoError(t, err)
	return p
}

func (v vector) options(keys ...secret.Value) auth.Options {
	options := auth.Options{URL: v.URL, Basic: &auth.Basic{Username: "u", Password: []secret.Value{"p"}}}
	if v.Provider == "wise" || v.Provider == "sendgrid" || strings.HasPrefix(v.Key, "whpk_") {
		options.Signature = &auth.Signature{PublicKeys: keys}
	} else {
		options.HMAC = &auth.HMAC{Secrets: keys}
	}
	return options
}

func (v vector) endpoint(t testing.TB) *bridge.Endpoint {
	p := builtIn(t, v.Provider)
	methods, err := auth.New(v.options(secret.Value(v.Key)), p)
	require.NoError(t, err)
	return &bridge.Endpoint{Name: p.Name, Provider: p, Auth: methods}
}

func (v vector) request(endpoint *bridge.Endpoint) bridge.Request {
	request := httptest.NewRequest(http.MethodPost, "/", nil)
	request.SetBasicAuth("u", "p")
	for name, value := range v.Headers {
		request.Header.Set(name, value)
	}
	return bridge.Request{Endpoint: endpoint, HTTP: request, Body: []byte(v.Body), Received: signedAt}
}

// verdict is "ok", or the reason for the rejection.
func verdict(t testing.TB, request bridge.Request) string {
	_, _, err := bridge.Verify(t.Context(), request)
	if err == nil {
		require.NoError(t, request.Endpoint.Auth.Screen(request), "screening must never refuse what is authentic")
		return "ok"
	}
	rejection, ok := errors.AsType[*bridge.Rejection](err)
	require.True(t, ok, err)
	return rejection.Reason
}

func TestEveryDeclarationHasAVector(t *testing.T) {
	for _, p := range registry.BuiltIn[len(registry.Native):] {
		require.True(t, slices.ContainsFunc(vectors(t), func(v vector) bool { return v.Provider == p.Name && v.Made != "" }), p.Name)
	}
}

func TestTheSendersOwnSignaturesPassAndTamperedOnesDoNot(t *testing.T) {
	signedHeader := regexp.MustCompile(`(?i)timestamp$|^(webhook|svix)-id$`)
	for _, v := range vectors(t) {
		t.Run(v.Provider, func(t *testing.T) {
			endpoint := v.endpoint(t)
			payload, _, err := bridge.Verify(t.Context(), v.request(endpoint))
			require.NoError(t, err)
			for _, event := range bridge.Parse(payload) {
				require.NotEqual(t, schema.TypeQuarantined, event.Type)
				require.NotRegexp(t, `(?i)signature|hmac|authorization`, event.Headers)
			}

			tampered := v.request(endpoint)
			tampered.Body = []byte(strings.Replace(v.Body, "vector", "vectos", 1))
			require.Equal(t, "signature_mismatch", verdict(t, tampered))
			require.Equal(t, "unknown", endpoint.Auth.(*auth.Methods).Explain(tampered.HTTP.Header, tampered.Body, nil).Cause)

			bare := vector{Body: strings.ReplaceAll(v.Body, "hmacSignature", "other")}.request(endpoint)
			require.Equal(t, "signature_missing", verdict(t, bare))

			for name, value := range v.Headers {
				if changed := strings.NewReplacer("1772359200", "1772359201", "msg_1", "msg_2").Replace(value); changed != value {
					tampered := v.request(endpoint)
					tampered.HTTP.Header.Set(name, changed)
					require.Equal(t, "signature_mismatch", verdict(t, tampered), name)
				} else {
					require.NotRegexp(t, signedHeader, name)
				}
			}

			late := v.request(endpoint)
			late.Received = signedAt.Add(48 * time.Hour)
			timed := slices.Contains([]string{"stripe", "paddle", "slack", "sendgrid", "standard-webhooks"}, v.Provider)
			require.Equal(t, map[bool]string{true: "timestamp", false: "ok"}[timed], verdict(t, late))
		})
	}
}

func TestAnyOfSeveralSignaturesMayMatchAnyOfSeveralSecrets(t *testing.T) {
	zeros := strings.Repeat("0", 64)
	for name, change := range map[string]func(http.Header){
		"stripe": func(h http.Header) { h.Set("Stripe-Signature", "v0="+zeros+",v1="+zeros+","+h.Get("Stripe-Signature")) },
		"paddle": func(h http.Header) { h.Set("Paddle-Signature", h.Get("Paddle-Signature")+";h1="+zeros) },
		"mollie": func(h http.Header) {
			h["X-Mollie-Signature"] = []string{"sha256=" + zeros, h.Get("X-Mollie-Signature")}
		},
		"standard-webhooks": func(h http.Header) {
			h.Set("Webhook-Signature", "v1a,AAAA v1,"+strings.Repeat("A", 43)+"= "+h.Get("Webhook-Signature"))
		},
	} {
		v := vectorOf(t, name)
		methods, err := auth.New(v.options("whsec_bmV3ZXI=", secret.Value(v.Key)), builtIn(t, name))
		require.NoError(t, err)
		request := v.request(nil)
		change(request.HTTP.Header)
		matched, err := methods.Verify(t.Context(), request)
		require.NoError(t, err, name)
		require.Equal(t, 2, matched[bridge.CredentialHMAC])
	}
}

func TestAnUnsignedTwinOfASignedHeaderCannotNameTheEvent(t *testing.T) {
	all := vectors(t)
	svix := all[slices.IndexFunc(all, func(v vector) bool { return v.Headers["svix-id"] != "" })]
	request := svix.request(svix.endpoint(t))
	request.HTTP.Header.Set("Webhook-Id", "msg_of_a_later_event")
	require.Equal(t, "signature_mismatch", verdict(t, request))
}

func TestAdyenNeedsEveryItemSignedAndASecondCredential(t *testing.T) {
	v := vectorOf(t, "adyen")
	endpoint := v.endpoint(t)
	for body, want := range map[string]string{
		strings.Replace(v.Body, `2490`, `2491`, 1):                                                  "signature_mismatch",
		strings.Replace(v.Body, `"success":"false"`, `"success":"true"`, 1):                         "signature_mismatch",
		strings.Replace(v.Body, `]}`, `,{"NotificationRequestItem":{"eventCode":"REFUND"}}]}`, 1):   "signature_missing",
		strings.Replace(v.Body, `]}`, `,{"eventCode":"REFUND"}]}`, 1):                               "signature_missing",
		strings.Replace(v.Body, `]}`, `],"notificationItems":[{"NotificationRequestItem":{}}]}`, 1): "signature_missing",
		`{"notificationItems":[]}`: "signature_missing",
		`{"eventCode":"REFUND"}`:   "signature_missing",
		`not JSON`:                 "signature_missing",
		strings.Replace(v.Body, `"live":"false"`, `"live":"true"`, 1): "ok", // Hence the second credential.
	} {
		require.Equal(t, want, verdict(t, vector{Body: body}.request(endpoint)), body)
	}
	options := v.options(secret.Value(v.Key))
	options.Basic, options.Allow = nil, []string{"203.0.113.0/24"}
	_, err := auth.New(options, endpoint.Provider)
	require.ErrorContains(t, err, "basic: adyen's signature leaves part of the body unsigned")
}

func TestAnEndpointsMistakesNameTheKeyAndTheRemedy(t *testing.T) {
	hmac := func(text secret.Value) *auth.HMAC { return &auth.HMAC{Secrets: []secret.Value{text}} }
	public := func(text string) *auth.Signature {
		return &auth.Signature{PublicKeys: []secret.Value{secret.Value(text)}}
	}
	for _, c := range []struct {
		provider string
		options  auth.Options
		want     string
	}{
		{"wise", auth.Options{HMAC: hmac("x")}, "hmac: wise signs with a private key; give its public key as signature"},
		{"stripe", auth.Options{Signature: public("x")}, "signature: stripe signs with a shared secret"},
		{"wise", auth.Options{Signature: public("x")}, "signature.public_keys[0]: is not a public key"},
		{"wise", auth.Options{Signature: public(vectorOf(t, "sendgrid").Key)}, "is a key for ecdsa-sha256, but the provider signs with rsa-sha256"},
		{"adyen-platform", auth.Options{HMAC: hmac("not hex")}, "hmac.secrets[0]: is not in hex"},
		{"standard-webhooks", auth.Options{HMAC: hmac("whsec_")}, "hmac.secrets[0]: has no key in it"},
		{"square", auth.Options{HMAC: hmac("x")}, "url: square signs the address"},
		{"stripe", auth.Options{HMAC: hmac("x"), URL: "https://example.com"}, "url: has no effect"},
		{"stripe", auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{"x"}, Signed: "{body}"}}, "hmac.signed: this provider's declaration says what is signed"},
		{"github", auth.Options{Headers: []auth.Header{{Name: "x-github-event", Values: []secret.Value{"x"}}}}, "is published with github's events"},
	} {
		_, err := auth.New(c.options, builtIn(t, c.provider))
		require.ErrorContains(t, err, c.want)
	}
}

func TestAPublicKeyIsReadHoweverItWasPasted(t *testing.T) {
	v := vectorOf(t, "wise")
	for _, key := range []string{
		strings.ReplaceAll(v.Key, "\n", "\r\n"), strings.ReplaceAll(v.Key, "\n", " "), strings.ReplaceAll(v.Key, "\n", `\n`),
		regexp.MustCompile(`-----.*-----|\n`).ReplaceAllString(v.Key, ""),
	} {
		pasted := v
		pasted.Key = key
		require.Equal(t, "ok", verdict(t, v.request(pasted.endpoint(t))))
	}
}

func TestExplainFindsTheSpellingOfASignedURL(t *testing.T) {
	v := vectorOf(t, "square")
	v.URL += "/"
	request := v.request(v.endpoint(t))
	explanation := request.Endpoint.Auth.(*auth.Methods).Explain(request.HTTP.Header, request.Body, nil)
	require.Contains(t, explanation.Detail, `Set url: "https://hooks.example.com/webhooks/square"`)
}

// FuzzNoSignatureHeaderPassesAnotherBody replaces one header of a vector, and changes its body.
func FuzzNoSignatureHeaderPassesAnotherBody(f *testing.F) {
	all := vectors(f)
	var endpoints []*bridge.Endpoint
	for i, v := range all {
		endpoints = append(endpoints, v.endpoint(f))
		for name, value := range v.Headers {
			f.Add(uint8(i), name, value)
		}
	}
	f.Add(uint8(0), "Stripe-Signature", "t=1e400,t=NaN,v1=,v1="+strings.Repeat("00", 32)+strings.Repeat(",", 100))
	f.Fuzz(func(t *testing.T, n uint8, name, value string) {
		i := int(n) % len(all)
		request := all[i].request(endpoints[i])
		request.HTTP.Header.Set(name, value)
		verdict(t, request)
		request.Body = []byte(strings.Replace(all[i].Body, "vector", "vectos", 1))
		require.NotEqual(t, "ok", verdict(t, request))
	})
}

func TestASecretMayHaveItsVersionBeforeIt(t *testing.T) {
	v := vectorOf(t, "standard-webhooks")
	require.True(t, strings.HasPrefix(v.Key, "whsec_"))
	v.Key = "v1," + v.Key
	require.Equal(t, "ok", verdict(t, v.request(v.endpoint(t))))
}

func TestASignedMemberThatParsersReadDifferentlyIsRejected(t *testing.T) {
	endpoint := vectorOf(t, "adyen").endpoint(t)
	request := vectorOf(t, "adyen").request(endpoint)
	require.NoError(t, endpoint.Auth.(*auth.Methods).Sign(request.HTTP, endpoint.Provider.Sample(provider.Sample{Name: "authorisation"}).Body))
	signed, err := io.ReadAll(request.HTTP.Body)
	require.NoError(t, err)
	for added, want := range map[string]string{
		`"reason":"a","reason":"b"`: "ok", // It is not signed in any case.
		`"originalReference":null`:  "ok",

		`"success":"false"`: "signature_malformed", `"succ\u0065ss":"false"`: "signature_malformed",
		`"Success":"false"`: "signature_malformed", `"ſuccess":"false"`: "signature_malformed",
		`"amount":{"value":1}`: "signature_malformed", `"amount.value":1`: "signature_malformed",
		`"OriginalReference":"P9"`: "signature_malformed", `"originalReference":["P9"]`: "signature_malformed",
		`"originalReference":"P9\ud800"`: "signature_malformed",
	} {
		request.Body = []byte(strings.Replace(string(signed), `"eventCode"`, added+`,"eventCode"`, 1))
		require.Equal(t, want, verdict(t, request), added)
	}
	for _, amount := range []string{`"amount.value":2490,"amount.currency":"EUR"`, `"amount":[{"value":2490,"currency":"EUR"}]`, `"amount":"2490"`} {
		request.Body = regexp.MustCompile(`"amount":{.*?}`).ReplaceAll(signed, []byte(amount))
		require.Equal(t, "signature_malformed", verdict(t, request), amount)
	}
}
