package kafkaconfig_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer/awsiam"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/kafkaconfig"
)

func build(t *testing.T, options kafkaconfig.SASL) sasl.Mechanism {
	mechanism, err := options.Build()
	require.NoError(t, err)
	require.Equal(t, "OAUTHBEARER", mechanism.Name())
	return mechanism
}

func tokenOf(t *testing.T, mechanism sasl.Mechanism) string {
	_, first, err := mechanism.Start(t.Context())
	require.NoError(t, err)
	return strings.TrimPrefix(strings.Split(string(first), "\x01")[1], "auth=Bearer ")
}

// issuer answers with a status and a body in which %d counts the requests.
func issuer(t *testing.T, status int, body string) kafkaconfig.SASL {
	requests := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, body, requests.Add(1))
	}))
	t.Cleanup(server.Close)
	return kafkaconfig.SASL{Mechanism: "oauthbearer", TokenURL: server.URL, ClientID: "bridge", ClientSecret: "hunter2"}
}

func TestTheFirstMessageOfOAuthBearerFollowsItsRFC(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	mechanism := build(t, kafkaconfig.SASL{Mechanism: "OAUTHBEARER", TokenFile: file, Extensions: []string{"logicalCluster=lkc-1"}})
	for _, token := range []string{"vF9dft4qmTc2Nvb3RlckBhbHRhdmlzdGEuY29tCg==", "renewed"} {
		require.NoError(t, os.WriteFile(file, []byte("\ufeff"+token+"\r\n"), 0o600))
		_, first, err := mechanism.Start(t.Context())
		require.NoError(t, err)
		require.Equal(t, "n,,\x01auth=Bearer "+token+"\x01logicalCluster=lkc-1\x01\x01", string(first))
	}
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, _, err := mechanism.Start(t.Context())
	require.ErrorContains(t, err, "it is empty")
}

func TestATokenIsKeptUntilABrokerRefusesIt(t *testing.T) {
	options := issuer(t, 200, `{"access_token":"t%d","expires_in":3600}`)
	mechanism := build(t, options)
	require.Equal(t, "t1", tokenOf(t, mechanism))
	session, _, err := mechanism.Start(t.Context())
	require.NoError(t, err)
	require.Equal(t, "t1", tokenOf(t, mechanism))

	done, response, err := session.Next(t.Context(), []byte(`{"status":"invalid_token"}`))
	require.NoError(t, err)
	require.False(t, done)
	require.Equal(t, "\x01", string(response))
	require.Equal(t, "t2", tokenOf(t, mechanism))
}

func TestOnlyAnIssuersRefusalIsFinalAndItsBodyIsNotRepeated(t *testing.T) {
	for status, temporary := range map[int]bool{400: false, 401: false, 429: true, 503: true} {
		options := issuer(t, status, `{"error":"invalid_client","error_description":"hunter2 %d"}`)
		_, _, err := build(t, options).Start(t.Context())
		require.ErrorContains(t, err, fmt.Sprint(status))
		require.NotContains(t, err.Error(), "hunter2")
		require.Equal(t, temporary, kafka.Temporary(err), status)
	}
}

// These are the example keys of AWS's documentation.
const keyID, secretKey = "AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"

// useExampleAWSKeys puts keys in the environment, so that the default chain looks no further.
func useExampleAWSKeys(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": keyID, "AWS_SECRET_ACCESS_KEY": secretKey, "AWS_SESSION_TOKEN": "session", "AWS_PROFILE": "", "AWS_DEFAULT_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

func TestTheTokenForMSKIsTheOneThatAWSsSignerMakes(t *testing.T) {
	useExampleAWSKeys(t)
	mechanism := build(t, kafkaconfig.SASL{Mechanism: "AWS_MSK_IAM", Region: "eu-west-1"})
	libraries, err := awsiam.Mechanism("eu-west-1")
	require.NoError(t, err)
	var token string
	require.Eventually(t, func() bool { // They differ if a second ends between them.
		want, _, err := signer.GenerateAuthTokenFromCredentialsProvider(t.Context(), "eu-west-1", credentials.NewStaticCredentialsProvider(keyID, secretKey, "session"))
		token = tokenOf(t, mechanism)
		return err == nil && token == want && tokenOf(t, libraries) == want
	}, time.Minute, time.Millisecond)

	decoded, err := base64.RawURLEncoding.DecodeString(token)
	require.NoError(t, err)
	signed, err := url.Parse(string(decoded))
	require.NoError(t, err)
	require.Equal(t, "kafka-cluster:Connect", signed.Query().Get("Action"))
	require.Regexp(t, "^"+keyID+`/\d{8}/eu-west-1/kafka-cluster/aws4_request$`, signed.Query().Get("X-Amz-Credential"))

	_, err = kafkaconfig.Options{Brokers: []string{"localhost:9098"}, SASL: kafkaconfig.SASL{Mechanism: "aws-msk-iam", Region: "eu-west-1"}}.Connection()
	require.ErrorContains(t, err, "tls.enabled: aws-msk-iam works only over TLS")
}

func TestAMistakeInSASLNamesItsKey(t *testing.T) {
	for want, options := range map[string]kafkaconfig.SASL{
		"mechanism: use plain":                  {Username: "u", Password: "p"},
		"username: set both":                    {Mechanism: "plain", Username: "u"},
		"password: oauthbearer does not use it": {Mechanism: "oauthbearer", Password: "p"},
		"token_url: set token_url":              {Mechanism: "oauthbearer"},
		"token_url: use an https URL":           {Mechanism: "oauthbearer", TokenURL: "http://issuer.example/token", ClientID: "c", ClientSecret: "s"},
		"token_file: set either":                {Mechanism: "oauthbearer", TokenFile: "/token", ClientID: "c"},
		"token_file: give an absolute path":     {Mechanism: "oauthbearer", TokenFile: "token"},
		"extensions[1]: write it as name=value": {Mechanism: "oauthbearer", TokenFile: "/token", Extensions: []string{"a=b", "a: b"}},
		"region: give the cluster's AWS region": {Mechanism: "aws-msk-iam", Region: "EU West"},
	} {
		_, err := options.Build()
		require.ErrorContains(t, err, want)
	}
}
