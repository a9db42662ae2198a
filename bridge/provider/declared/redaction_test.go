package declared_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/contract"
	"github.com/hookbus/hookbus/bridge/topics"
)

// redacting returns an endpoint whose events all go to one topic, with the given rules.
func redacting(t *testing.T, p *provider.Provider, rules string) *bridge.Endpoint {
	endpoint := &bridge.Endpoint{Name: p.Name, Provider: p}
	file := "topics: [{name: t, families: " + p.Name + ".other, redact: " + rules + "}, {name: q, families: quarantine}]"
	set, err := topics.Parse([]byte(file), "", []*provider.Provider{p}, endpoint)
	require.NoError(t, err)
	endpoint.Families, err = set.Topics.Routes(endpoint)
	require.NoError(t, err)
	return endpoint
}

func TestEverySampleIsValidAndItsMinimalCopyHasNoPersonalData(t *testing.T) {
	for _, p := range registry.BuiltIn[len(registry.Native):] {
		endpoint := redacting(t, p, "{preset: minimal}")
		for _, eventType := range p.Catalog {
			e := endpoint.Events(sampleOf(p, eventType.Name).Request)[0]
			require.NoError(t, contract.Validate(e.AppendJSON(nil)))
			require.NotEmpty(t, eventType.Summary)
			require.Contains(t, string(e.Copy(0).Data), `"r1"`)
			require.NotRegexp(t, `payer@|refund order|hmacSignature|Street`, string(e.Copy(0).Data))
		}
	}
}

func TestThePresetKeepsOnlyTheValueThatWasRead(t *testing.T) {
	const body = `{"data":{"id":"p1","email":"a@example.com"},"list":[{"v":"first"},{"v":"second"}],"n":{"0":"zero","1":"one"}}`
	for keys, want := range map[string]string{
		`event: {type: "text:a", subject: data.*}`:                                              `{"data":{"id":"p1"}}`,
		`event: {type: "text:a", subject: [data.id, list.0.v]}`:                                 `{"data":{"id":"p1"}}`,
		`event: {type: "text:a", subject: list.1.v, status: n.0}`:                               `{"list":[{"v":"second"}],"n":{"0":"zero"}}`,
		`event: {type: "text:a", time: data.*}`:                                                 `{}`,
		`event: {type: "text:a", subject: n.*}, families: {name: b, types: b, status: "*.*"}`:   `{"n":{"0":"zero"}}`,
		`event: {type: "text:a", amount: data.*, currency: data.*, units: major, live: data.*}`: `{}`,
		`event: {type: "text:a"}`:                                                               `{}`,
		`event: {type: "text:a"}, minimal: [list.0.v, n.*]`:                                     `{"list":[{"v":"first"}],"n":{"0":"zero","1":"one"}}`,
	} {
		e := redacting(t, load(t, "{name: acme, retries: 1d, "+keys+"}"), "{preset: minimal}").Events(provider.Request{Header: http.Header{}, Body: []byte(body)})[0]
		require.Equal(t, want, string(e.Copy(0).Data), keys)
		require.Equal(t, e.Status, e.Copy(0).Status, keys)
	}
}

func TestEachItemOfABatchKeepsWhatWasReadInIt(t *testing.T) {
	p := load(t, `{name: acme, retries: 1d, each: "[]", event: {type: "text:a", status: d.*}}`)
	const body = `[{"d":{"a":1,"b":2}},{"d":{"b":3,"a":4}}]`
	events := redacting(t, p, "{preset: minimal}").Events(provider.Request{Body: []byte(body)})
	require.Equal(t, []string{`{"d":{"a":1}}`, `{"d":{"b":3}}`}, []string{string(events[0].Copy(0).Data), string(events[1].Copy(0).Data)})

	dropped := redacting(t, p, "{preset: minimal, drop: d.b, allow_unknown: d}").Events(provider.Request{Body: []byte(body)})[1].Copy(0)
	require.Equal(t, []string{"{}", ""}, []string{string(dropped.Data), dropped.Status})
}

func TestAdyensFlatNamesCanBeDropped(t *testing.T) {
	adyen := builtIn(t, "adyen")
	for rule, country := range map[string]bool{"billingAddress.street": true, "*.street": true, "billingAddress": false} {
		e := redacting(t, adyen, "{drop: additionalData."+rule+"}").Events(sampleOf(adyen, "chargeback").Request)[0]
		require.Contains(t, string(e.Data), "Sample Street")
		require.NotContains(t, string(e.Copy(0).Data), "Sample Street", rule)
		require.Equal(t, country, bytes.Contains(e.Copy(0).Data, []byte("billingAddress.country")), rule)
	}
}

func TestAPathThatAReferenceNamesIsKnownToRedaction(t *testing.T) {
	endpoint := redacting(t, builtIn(t, "shopify"), `{preset: minimal, keep: "*.product_id"}`)
	e := endpoint.Events(provider.Request{Header: http.Header{"X-Shopify-Topic": {"a"}}, Body: []byte(`{"id":1,"item":{"product_id":2,"note":3}}`)})[0]
	require.Equal(t, `{"id":1,"item":{"product_id":2}}`, string(e.Copy(0).Data))
}
