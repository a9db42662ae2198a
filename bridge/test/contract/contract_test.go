package contract_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/contract"
)

var update = flag.Bool("update", false, "write the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	asyncAPI, err := contract.AsyncAPI()
	require.NoError(t, err)
	page, err := contract.EventsPage()
	require.NoError(t, err)
	envelopePage, err := os.ReadFile("../../../docs/envelope.md")
	require.NoError(t, err)
	referencePage, err := os.ReadFile("../../../docs/providers-reference.md")
	require.NoError(t, err)
	for path, want := range map[string][]byte{
		"schema/envelope.schema.json": contract.EnvelopeSchema(),
		"schema/asyncapi.json":        asyncAPI,
		"docs/envelope.md":            contract.WithAttributeTable(envelopePage),
		"schema/provider.schema.json": contract.DeclarationSchema(),
		"docs/providers-reference.md": contract.WithKeyTable(referencePage),
		"docs/events.md":              page,
	} {
		if *update {
			require.NoError(t, os.WriteFile("../../../"+path, want, 0o600))
		}
		have, err := os.ReadFile("../../../" + path)
		require.NoError(t, err)
		require.Equal(t, string(want), string(have), "%s is out of date; run: go test ./bridge/test/contract -update", path)
	}
}

func TestTheSchemaRefusesWhatTheBridgeMustNotWrite(t *testing.T) {
	const good = `{"specversion":"1.0","id":"00112233445566778899aabbccddeeff","source":"/yuno/yuno","type":"yuno.a","subject":"s",` +
		`"time":"2026-03-01T10:00:00.120000000Z","timesource":"payload","recordedtime":"2026-03-01T10:00:01.000000000Z",` +
		`"provider":"yuno","family":"other","dedupe":"first","datacontenttype":"application/json","data":{}}`
	require.NoError(t, contract.Validate([]byte(good)))
	for old, wrong := range map[string]string{".120000000Z": ".12Z", `"s"`: `"s\n"`, `"first"`: `"maybe"`, `"data":{}`: `"data_base64":""`, `"subject"`: `"surprise"`} {
		require.Error(t, contract.Validate([]byte(strings.Replace(good, old, wrong, 1))), wrong)
	}
}
