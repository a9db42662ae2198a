package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/harness"
)

func TestVerifyTakesHeadersInEveryWayAndSaysWhichSecretMatches(t *testing.T) {
	t.Setenv("HOOKBUS_YUNO_HMAC_SECRET", harness.Secret)
	const text = `{"type_event":"payment.purchase"}`
	mac := hmac.New(sha256.New, []byte(harness.Secret))
	mac.Write([]byte(text))
	header, body := "x-hmac-signature: "+base64.StdEncoding.EncodeToString(mac.Sum(nil)), write(t, "body.json", text)

	for _, args := range [][]string{
		{body, "--header", header},
		{body, "--headers", write(t, "headers.txt", "\uFEFF"+header+"\r\n")},
		{write(t, "request.http", "POST /webhooks/yuno HTTP/1.1\r\n"+header+"\r\n\r\n"+text)},
	} {
		require.Contains(t, succeeds(t, append([]string{"verify", "yuno"}, args...)...), "matches hmac.secrets[0]", args)
	}
	out := fails(t, "the signature does not match", "verify", "yuno", write(t, "other.json", "{}"), "--header", header)
	require.Contains(t, out.Stdout, "No configured secret matches")
	require.NotContains(t, out.Stdout, harness.Secret)
	fails(t, "--headers or --header", "verify", "yuno", body)
	fails(t, "Name: value", "verify", "yuno", body, "--header", "no colon")
}
