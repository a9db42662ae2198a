package declared_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/provider"
)

// verifyAndParse times the two steps that depend on the provider.
func verifyAndParse(b *testing.B, p *provider.Provider, body string, events int, headers ...string) {
	methods, err := auth.New(auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{"secret"}}}, p)
	require.NoError(b, err)
	request := bridge.Request{
		Endpoint: &bridge.Endpoint{Name: p.Name, Provider: p, Auth: methods},
		HTTP:     httptest.NewRequest(http.MethodPost, "/", nil), Body: []byte(body), Received: time.Now(),
	}
	for i := 0; i < len(headers); i += 2 {
		request.HTTP.Header.Set(headers[i], headers[i+1])
	}
	require.NoError(b, methods.Sign(request.HTTP, request.Body))
	b.ReportAllocs()
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		payload, _, err := bridge.Verify(b.Context(), request)
		if parsed := bridge.Parse(payload); err != nil || len(parsed) != events || parsed[0].Reason != "" {
			b.Fatal(err, len(parsed))
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
}

// BenchmarkSameSize gives each provider the very same payment object, in its own wrapping.
func BenchmarkSameSize(b *testing.B) {
	yuno := builtIn(b, "yuno")
	body := string(yuno.Sample(provider.Sample{Name: "payment.purchase", Resource: "p", Time: time.Now()}).Body)
	_, rest, _ := strings.Cut(body, `"payment":`)
	b.Run("yuno", func(b *testing.B) { verifyAndParse(b, yuno, body, 1) })
	stripe := `{"id":"evt_1","type":"payout.paid","created":1772359200,"livemode":true,"pending_webhooks":1,"data":{"object":` +
		strings.Replace(rest, "{", `{"total":2490,"currency":"usd",`, 1)
	b.Run("stripe", func(b *testing.B) { verifyAndParse(b, builtIn(b, "stripe"), stripe, 1) })
	b.Run("shopify", func(b *testing.B) { // Its identity takes the whole content, as Yuno's does.
		verifyAndParse(b, builtIn(b, "shopify"), `{"id":1,"total_price":"24.90","currency":"USD",`+body[1:], 1, "X-Shopify-Topic", "orders/paid",
			"X-Shopify-Event-Id", "e", "X-Shopify-Shop-Domain", "example.myshopify.com", "X-Shopify-Triggered-At", "2026-03-01T10:00:00Z")
	})
}

func BenchmarkBatch(b *testing.B) {
	const item = `{"id":"EV1","created_at":"2026-03-01T10:00:00.000Z","resource_type":"payments","action":"confirmed","links":{"payment":"PM1"}}`
	for _, n := range []int{1, 100, bridge.MaxBatch} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			verifyAndParse(b, builtIn(b, "gocardless"), `{"events":[`+strings.Repeat(item+",", n-1)+item+`]}`, n)
		})
	}
}

// BenchmarkEscapedNames has bodies whose look-ups once each respelled every name.
func BenchmarkEscapedNames(b *testing.B) {
	names := strings.Repeat(`"\n":0,`, 74_000)
	b.Run("yuno", func(b *testing.B) {
		verifyAndParse(b, builtIn(b, "yuno"), `{`+names+`"type_event":"a`+strings.Repeat(".", 126)+`"}`, 1)
	})
	b.Run("stripe", func(b *testing.B) {
		verifyAndParse(b, builtIn(b, "stripe"), `{"type":"a","data":{"object":{`+names+`"id":1}}}`, 1)
	})
}
