package forward

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/signature"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// Options is how the service is called.
type Options struct {
	// Secrets sign each request as Standard Webhooks does, one signature for each.
	Secrets []secret.Value `mapstructure:"secrets"`
	// Timeout is how long the service has to answer.
	Timeout time.Duration    `mapstructure:"timeout"`
	TLS     tlsconfig.Client `mapstructure:"tls"`
	// Proxy is the URL of one to go through. The environment's is never used, as the service is usually internal.
	Proxy secret.Value `mapstructure:"proxy"`
}

// Validate returns an error that has the key at fault.
func (o Options) Validate() error {
	_, _, err := o.open()
	return err
}

func (o Options) open() (*http.Client, signer, error) {
	if o.Timeout <= 0 {
		return nil, nil, mistake.New("timeout", "must be above zero")
	}
	client, err := o.TLS.HTTP(o.Timeout)
	if err != nil {
		return nil, nil, mistake.At("tls", err)
	}
	transport := client.Transport.(*http.Transport)
	if transport.Proxy = nil; o.Proxy != "" {
		proxy, err := url.Parse(string(o.Proxy))
		if err != nil || proxy.Hostname() == "" {
			return nil, nil, mistake.New("proxy", "give its whole URL, such as http://proxy.example.com:3128")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	// A dead HTTP/2 connection would otherwise take every request.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: o.Timeout / 2, PingTimeout: o.Timeout / 2}
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 4096 // Every connection that was needed once is kept.
	transport.MaxResponseHeaderBytes, transport.DisableCompression = maxReply, true
	transport.WriteBufferSize = 16 << 10 // One write for a usual event.
	signer, err := newSigner(o.Secrets)
	return client, signer, err
}

// signer has one Webhook for each secret.
type signer []*standardwebhooks.Webhook

// minSecret is the 24 bytes that Standard Webhooks asks for.
const minSecret = 24

var secretFormat = signature.KeyFormat{Algorithm: signature.HMACSHA256, Encoding: "base64", Prefix: "whsec_"}

func newSigner(secrets []secret.Value) (s signer, err error) {
	for i, value := range secrets {
		if secret.Place(secrets, i+1) != i+1 {
			continue
		}
		key, err := secretFormat.Secret(string(value))
		if err != nil || len(key) < minSecret {
			return nil, mistake.New(mistake.Index("secrets", i), "give whsec_ and at least 24 random bytes in base64, as from: echo whsec_$(openssl rand -base64 32)")
		}
		webhook, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, mistake.At(mistake.Index("secrets", i), err)
		}
		s = append(s, webhook)
	}
	return s, nil
}

func (s signer) sign(header http.Header, id string, now time.Time, body []byte) {
	if len(s) == 0 {
		return
	}
	id = url.QueryEscape(id) // The bridge's ids are hex, but any producer's must be fit for a header.
	signatures := make([]string, len(s))
	for i, webhook := range s {
		signatures[i], _ = webhook.Sign(id, now, body) // It never fails.
	}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
}
