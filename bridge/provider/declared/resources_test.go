package declared_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

func TestAScopeSaysWhichEventsAreAboutOneResource(t *testing.T) {
	for scope, want := range map[string][]bool{"": {false, false, false}, "account": {true, false, false}, "provider": {true, true, true}} {
		p := load(t, fmt.Sprintf("{name: acme, retries: 1d, event: {type: type, subject: order, account: shop, live: live, scope: %q}}", scope))
		resource := func(endpoint, shop string, live bool) schema.Resource {
			body := fmt.Appendf(nil, `{"type":"paid","order":"order-1001","shop":%q,"live":%t}`, shop, live)
			return (&bridge.Endpoint{Name: endpoint, Provider: p}).Events(provider.Request{Body: body})[0].Resource()
		}
		first := resource("a", "one", true)
		require.Equal(t, first, resource("a", "ONE", true))
		require.Equal(t, want, []bool{first == resource("b", "one", true), first == resource("a", "two", true), first == resource("b", "one", false)}, scope)
	}
}

func TestNoEventIsMadeStaleByAnotherAccountsOrByOneWithNoState(t *testing.T) {
	const (
		report     = `{"notificationItems":[{"NotificationRequestItem":{"eventCode":"REPORT_AVAILABLE","success":"true","pspReference":"batch_1.csv","merchantAccountCode":%q,"eventDate":%q}}]}`
		capability = `{"id":"evt_%[1]s","type":"capability.updated","account":%[1]q,"created":%q,"data":{"object":{"id":"card_payments","status":"active"}}}`
		charge     = `{"id":"evt_%[1]s","type":"charge.updated","account":%[1]q,"created":%q,"data":{"object":{"id":"ch_1","status":"succeeded"}}}`
		wise       = `{"event_type":%q,"data":{"resource":{"id":111,"profile_id":222},"current_state":"funds_refunded","occurred_at":%q}}`
		chat       = `{"event_id":%q,"team_id":"T1","event_time":%q,"event":{"type":"message","channel":"C1"}}`
	)
	for _, c := range []struct {
		provider, body, later, earlier string
		stale                          bool
	}{
		{"adyen", report, "ShopNL", "ShopDE", false}, {"adyen", report, "ShopNL", "ShopNL", true},
		{"stripe", capability, "acct_A", "acct_B", false}, {"stripe", charge, "acct_A", "", true},
		{"wise", wise, "transfers#refund", "transfers#state-change", false}, {"wise", wise, "transfers#state-change", "transfers#state-change", true},
		{"wise", wise, "balances#update", "balances#update", false}, {"slack", chat, "Ev2", "Ev1", false},
	} {
		later := one(t, c.provider, fmt.Sprintf(c.body, c.later, "2026-03-01T10:00:02Z"))
		earlier := one(t, c.provider, fmt.Sprintf(c.body, c.earlier, "2026-03-01T10:00:01Z"))
		seen := map[schema.Resource]schema.Latest{later.Resource(): schema.Latest{}.With(&later.Event)}
		stale, unknown := seen[earlier.Resource()].Judge(&earlier.Event)
		require.Equal(t, []bool{c.stale, false}, []bool{stale, unknown}, c)
		require.Equal(t, later.Stateless, later.Status == "", c)
	}
}
