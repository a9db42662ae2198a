package declared_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/declared"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/contract"
)

const acme = `name: acme
retries: 3d
verify:
  signature: {from: "header:X-Sig", encoding: hex}
  signed: "{body}"
event:
  id: id
  type: type
  subject: data.id
families:
  - {name: payment, types: [pay*ed]}
`

func load(t *testing.T, text string) *provider.Provider {
	p, err := declared.Load([]byte(text))
	require.NoError(t, err)
	return p
}

func TestAMistakeNamesItsKeyAndTheRemedy(t *testing.T) {
	const last = "  subject: data.id\n"
	for _, c := range [][3]string{
		{"name: acme", "name: a.b", `name: "a.b" cannot name a provider; use`},
		{"retries: 3d\n", "", "retries: is missing; add it"},
		{"3d", "3", `retries: "3" is not a duration`},
		{"subject:", "subjet:", "event.subjet: unknown key; did you mean subject?"},
		{"  type: type\n", "", "event.type: is missing"},
		{"encoding: hex", "encoding: b64", `verify[0].signature.encoding: "b64" is not known; use one of hex, base64`},
		{"header:X-Sig", "X-Sig", "verify[0].signature.from: a path is for a signature in each item of a batch; write header:Name"},
		{`"{body}"`, "body", `verify[0].signed: is fixed text`},
		{`"{body}"`, `"{bdy}"`, `verify[0].signed: {bdy} is not known; use {body}`},
		{`"{body}"`, `"{body"`, `verify[0].signed: has a brace without its partner`},
		{`"{body}"`, `{body}`, `in quotes`},
		{`"{body}"`, `"{timestamp}{body}"`, "verify[0].timestamp: is missing, but signed has {timestamp}"},
		{"  signed:", "  timestamp: {from: \"header:T\"}\n  signed:", "verify[0].signed: lacks {timestamp}"},
		{"  id: id", "  id: data.id", "event.subject: is also event.id, so a resource's later events would be dropped"},
		{"  id: id", "  id: text:1", "event.id: is the same for several events"},
		{"  id: id", "  id: header:authorization", "event.id: the Authorization header cannot be published"},
		{"  id: id", "  id: header:x-sig", "event.id: the X-Sig header cannot be published"},
		{"  id: id", "  id: query:id", `event.id: "query:id" is not a reference; write a path`},
		{"data.id", `[a, "$.items[0].id"]`, `event.subject[1]: "$.items[0].id" is not a path; join member names with dots`},
		{"data.id", "outer:id", "event.subject: outer: is for a value around the items of a batch"},
		{last, last + "  amount: a\n", "event.units: is missing; write minor if"},
		{last, last + "  amount: a\n  units: minor\n", "event.currency: is missing"},
		{last, last + "  time: [header:a, header:b, header:c, header:d, header:e, header:f, header:g, header:h, header:i]\n", "event: refers to 9 headers"},
		{"name: payment", "name: quarantine", `families[0].name: "quarantine" cannot name a family`},
		{"pay*ed", "acme.paid", `families[0].types[0]: write the event's name without the provider`},
		{"families:", "shared_key: true\nfamilies:", `event.account: must be given, and be covered by the signature`},
		{last, last + "  account: header:X-Shop\nshared_key: true\n", `event.account: must be given, and be covered`},
		{"families:", "test_accounts: 0\nfamilies:", `test_accounts: has no effect without shared_key`},
		{"families:", "each: events\nfamilies:", `each: put [] after the list`},
		{"families:", "minor_units: {EURO: 2}\nfamilies:", `minor_units.EURO: give a three-letter currency`},
		{"families:", "samples: {body: '{\"kind\":\"a\"}'}\nfamilies:", `samples[0].body: would be quarantined, as the body has no recognisable event type`},
	} {
		require.Contains(t, acme, c[0])
		_, err := declared.Load([]byte(strings.Replace(acme, c[0], c[1], 1)))
		require.ErrorContains(t, err, c[2])
	}

	_, err := declared.Load([]byte(strings.NewReplacer("acme", "a b", "data.id", "a b", "{body}", "{b}").Replace(acme)))
	require.Len(t, strings.Split(err.Error(), "\n"), 3, err)
}

func TestADeclarationMeansTheSameHoweverItWasSaved(t *testing.T) {
	const body = `{"id":"e","type":"Payment.Failed","data":{"id":"p"}}`
	want := parse(load(t, acme), body)[0]
	require.Equal(t, []string{"acme.payment.failed", "payment"}, []string{want.Type, want.Family})
	for _, text := range []string{
		"\uFEFF" + acme, strings.ReplaceAll(acme, "\n", "\r\n"), "---\n" + acme, strings.Replace(acme, "pay*ed", `"other, pay*ed "`, 1),
		strings.NewReplacer("acme", "Acme", "hex", "HEX", "name: payment", "Name: Payment", "pay*ed", "PAY*ED", "header:", "Header: ").Replace(acme),
	} {
		got := parse(load(t, text), body)[0]
		require.Equal(t, []string{want.ID, want.Type, want.Family}, []string{got.ID, got.Type, got.Family})
	}
}

func TestAnIdIsTheIdentityOnlyIfTheSignatureCoversIt(t *testing.T) {
	for signed, want := range map[string]bool{"{body}": true, "{header:X-Request}": false} {
		p := load(t, strings.Replace(acme, "{body}", signed, 1))
		require.Equal(t, want, parse(p, `{"id":"e","type":"a","n":1}`)[0].ID == parse(p, `{"id":"e","type":"a","n":2}`)[0].ID, signed)
		_, err := auth.New(auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{"s"}}}, p)
		require.Equal(t, want, err == nil, "content that is not signed needs a second credential")
	}
}

// The signature is from: printf '1772359200000{}' | openssl dgst -sha512 -hmac s
func TestSHA512AndMillisecondsAreThoseOfOpenSSL(t *testing.T) {
	p := load(t, strings.Replace(acme, `  signed: "{body}"`, `  algorithm: hmac-sha512
  timestamp: {from: "header:X-At", format: milliseconds}
  signed: "{timestamp}{body}"`, 1))
	methods, err := auth.New(auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{"s"}}}, p)
	require.NoError(t, err)
	request := vector{Body: "{}", Headers: map[string]string{
		"X-At":  "1772359200000",
		"X-Sig": "ea23510b3d6bef81a0c0bbbfe18048a6ecda0d6f789d86999c5debeefae3914a13eb26702b6c5de1515c38b1df6f1736c61fcefa996785229f12577ca1afe2d6",
	}}.request(&bridge.Endpoint{Provider: p, Auth: methods})
	require.Equal(t, "ok", verdict(t, request))

	require.NoError(t, methods.Sign(request.HTTP, request.Body))
	request.Received = time.Now()
	require.Len(t, request.HTTP.Header.Get("X-At"), 13)
	require.Equal(t, "ok", verdict(t, request))
}

func TestTheEditorsSchemaTakesEveryBuiltInDeclarationAndNoTypo(t *testing.T) {
	for _, p := range registry.BuiltIn[len(registry.Native):] {
		require.NoError(t, contract.ValidateDeclaration(p.Declaration), p.Name)
	}
	require.Error(t, contract.ValidateDeclaration(strings.Replace(acme, "subject", "subjet", 1)))
	require.Error(t, contract.ValidateDeclaration(strings.Replace(acme, "hex", "b64", 1)))
}

func FuzzWhateverLoadsCanBeUsed(f *testing.F) {
	f.Add(acme, `{"id":1,"type":"paid"}`)
	for _, p := range registry.BuiltIn[len(registry.Native):] {
		f.Add(p.Declaration, string(p.Sample(provider.Sample{Name: p.Catalog[0].Name}).Body))
	}
	f.Fuzz(func(t *testing.T, text, body string) {
		p, err := declared.Load([]byte(text))
		if err != nil {
			return
		}
		steps := []sender.Step{{Request: provider.Request{Body: []byte(body)}}}
		for _, eventType := range p.Catalog {
			steps = append(steps, sender.SampleStep(p, provider.Sample{Name: eventType.Name, Resource: "r", Amount: "1.5", Status: "s", Time: signedAt}))
		}
		options := vector{}.options("00ff")
		methods, _ := auth.New(options, p)
		for _, step := range steps {
			for _, e := range endpointOf(p).Events(step.Request) {
				require.NoError(t, contract.Validate(e.AppendJSON(nil)))
			}
			if methods != nil {
				request := vector{}.request(nil)
				_ = methods.Sign(request.HTTP, step.Body) // An item may have no place for its signature.
				methods.Explain(request.HTTP.Header, step.Body, nil)
			}
		}
	})
}
