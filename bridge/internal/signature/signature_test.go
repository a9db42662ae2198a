package signature_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/internal/signature"
)

// This is test case 2 of RFC 4231.
const (
	message  = "what do ya want for nothing?"
	inHex    = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	inBase64 = "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM="
)

func keys(t *testing.T, format signature.KeyFormat, texts ...string) (all []signature.Key) {
	for _, text := range texts {
		key, err := format.Parse(text)
		require.NoError(t, err)
		all = append(all, key)
	}
	return all
}

// match returns the place of the key that signed a body, or why there is no signature.
func match(s signature.Scheme, keys []signature.Key, header, body string) any {
	s.Signature.Header, s.Signed = signature.Header{"New-Name", "Old-Name"}, signature.Layout("{body}")
	m := &signature.Message{Header: http.Header{"Old-Name": {header}}, Body: []byte(body)}
	presented, err := s.Presented(m)
	if err != nil {
		return err
	}
	return s.Match(keys, m, presented)
}

func TestASignatureIsFoundAmongOthersAndNamesItsKey(t *testing.T) {
	format := signature.KeyFormat{Algorithm: signature.HMACSHA256}
	strict := signature.Scheme{Key: format, Hex: true, Signature: signature.Field{Split: ",", Prefix: "v1="}}
	lenient, both, wrong := signature.Scheme{Key: format, Lenient: true}, keys(t, format, "older", "Jefe"), "v1="+strings.Repeat("0", 64)+","
	for header, want := range map[string]any{
		"t=1, " + wrong + " v1=" + strings.ToUpper(inHex): 2,
		wrong:              0,
		"v0=" + inHex:      signature.ErrMissing,
		"v1=" + inHex[:62]: signature.ErrMalformed,
		"v1=" + inBase64:   signature.ErrMalformed,
		strings.Repeat(wrong, 16) + "v1=" + inHex: 0, // Only so many are tried.
	} {
		require.Equal(t, want, match(strict, both, header, message), header)
	}
	for _, header := range []string{inHex, inBase64, "sha256=" + inHex} {
		require.Equal(t, 2, match(lenient, both, header, message), header)
		require.Equal(t, 0, match(lenient, both, header, message+" "), header)
	}
}

func TestASecretIsReadAsItsProviderShowsIt(t *testing.T) {
	for text, format := range map[string]signature.KeyFormat{
		"4A656665": {Encoding: "hex"}, "v1,whsec_SmVmZQ==": {Encoding: "base64", Prefix: "whsec_"}, "SmVmZQ": {Encoding: "base64", Prefix: "whsec_"},
	} {
		secret, err := format.Secret(text)
		require.NoError(t, err)
		require.Equal(t, "Jefe", string(secret), text)
	}
	for _, text := range []string{"whsec_", "hunter2!"} {
		_, err := signature.KeyFormat{Encoding: "base64", Prefix: "whsec_"}.Secret(text)
		require.ErrorContains(t, err, "copy the whole secret")
		require.NotContains(t, err.Error(), text)
	}
}

// The key and the signature are test 2 of RFC 8032, section 7.1.
func TestAPublicKeyVerifiesButCannotSign(t *testing.T) {
	const public, signed = "PUAXw+hDiVqStwqnTRt+vJyYLM8uxJaMwM1V8Sr0Zgw=",
		"92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00"
	s := signature.Scheme{Key: signature.KeyFormat{Algorithm: signature.Ed25519}, Hex: true, Signature: signature.Field{Header: signature.Header{"S"}}}
	key := keys(t, s.Key, public)
	require.Equal(t, []any{1, 0}, []any{match(s, key, signed, "r"), match(s, key, signed, "s")})
	require.ErrorContains(t, s.Sign(key[0], &signature.Message{Header: http.Header{}}, time.Now()), "only the provider can sign")

	weak, err := rsa.GenerateKey(rand.Reader, 1024)
	require.NoError(t, err)
	for text, want := range map[string]string{
		public: "is a key for ed25519", "junk": "is not a public key",
		base64.StdEncoding.EncodeToString(x509.MarshalPKCS1PublicKey(&weak.PublicKey)): "under 2048 bits",
	} {
		_, err := signature.KeyFormat{Algorithm: signature.RSASHA256}.Parse(text)
		require.ErrorContains(t, err, want)
	}
}
