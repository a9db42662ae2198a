package bridge_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider/paylead"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema"
)

func TestACompressedBodyIsTheSameEventOrIsQuarantinedAsSent(t *testing.T) {
	const plain = `{"event_type":"reward_created","resource_id":"r1","consumer_id":"c1"}`
	endpoint := &bridge.Endpoint{Name: "paylead", Provider: paylead.Provider, MaxBody: len(plain)}
	packed := servers.Gzip(plain)
	require.Equal(t, parse(endpoint, plain), parseExactly(endpoint, packed))
	require.Equal(t, parse(endpoint, plain), parseExactly(endpoint, servers.Gzip(plain[:9])+servers.Gzip(plain[9:])))

	for body, reason := range map[string]string{
		servers.Gzip(plain + " "):                "more than limits.body",
		servers.Gzip(strings.Repeat(" ", 1<<20)): "more than limits.body",
		servers.Gzip(servers.Gzip("{}")):         "compressed twice",
		packed[:len(packed)-1]:                   "not valid gzip",
		packed + "more":                          "not valid gzip",
		packed[:2]:                               "not valid gzip",
	} {
		event := parseExactly(endpoint, body)
		require.Equal(t, []any{schema.TypeQuarantined, []byte(body)}, []any{event.Type, event.DataBase64})
		require.Contains(t, event.Reason, reason)
	}
}

func parseExactly(endpoint *bridge.Endpoint, body string) schema.Event {
	return bridge.Parse(bridge.Payload{Endpoint: endpoint, Received: received, Body: []byte(body)})[0].Event
}
