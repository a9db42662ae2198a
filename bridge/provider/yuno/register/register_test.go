package register_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

const account = "5d0c7a52-81f4-4b6e-9c3d-2a7e64f1b908"

// newTrigger is a payment trigger that only the dashboard offers.
const newTrigger = "SPLIT_UPDATE"

type object = map[string]any

// yuno stands in for the Webhooks API. Each request and each answer is
// validated against Yuno's OpenAPI file.
type yuno struct {
	t        *testing.T
	url      string
	spec     *jsonschema.Compiler
	webhooks []object
	writes   []string
	// refusal, if set, answers the next write.
	refusal string
	status  int
}

func newYuno(t *testing.T) *yuno {
	y := &yuno{t: t}
	file, err := os.Open(filepath.Join(servers.YunoDocs(), "webhooks-api.openapi.json"))
	servers.Need(t, err == nil, "Yuno's OpenAPI file in HOOKBUS_TEST_YUNO_DOCS")
	defer file.Close()
	document, err := jsonschema.UnmarshalJSON(file)
	require.NoError(t, err)
	for _, schema := range document.(object)["components"].(object)["schemas"].(object) {
		schema.(object)["additionalProperties"] = false
	}
	y.spec = jsonschema.NewCompiler()
	y.spec.AssertFormat()
	require.NoError(t, y.spec.AddResource("api.json", document))
	mux := http.NewServeMux()
	y.handle(mux, "GET /v1/webhooks", "/webhooks", y.list)
	y.handle(mux, "POST /v1/webhooks", "/webhooks", y.create)
	y.handle(mux, "PATCH /v1/webhooks/{id}", "/webhooks/{webhook_id}", y.update)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	y.url = server.URL
	t.Setenv("YUNO_PUBLIC_API_KEY", "public")
	t.Setenv("YUNO_PRIVATE_SECRET_KEY", "private")
	return y
}

var sharedAnswers = map[int]string{400: "InvalidCreateRequest", 401: "Unauthorized", 404: "WebhookNotFound", 409: "WebhookConflict", 502: "UpstreamError"}

func (y *yuno) handle(mux *http.ServeMux, pattern, path string, serve func(*http.Request, object) (int, any)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		operation := "paths/" + strings.ReplaceAll(path, "/", "~1") + "/" + strings.ToLower(r.Method)
		var body object
		if text, _ := io.ReadAll(r.Body); r.Method != http.MethodGet {
			assert.NoError(y.t, json.Unmarshal(text, &body))
			assert.NotRegexp(y.t, `"(\*\*\*)?"[,}]`, string(text), "this would overwrite or delete a secret")
			y.validate(operation+"/requestBody", text)
			y.writes = append(y.writes, r.Method+" "+strings.Join(slices.Sorted(maps.Keys(body)), " "))
		}
		var status int
		var answer any
		switch {
		case r.Header.Get("public-api-key") != "public" || r.Header.Get("private-secret-key") != "private":
			status, answer = 401, object{"code": "INVALID_CREDENTIALS", "messages": []string{"no"}}
		case body != nil && y.refusal != "":
			status, answer = y.status, object{"code": y.refusal, "messages": []string{fmt.Sprint("refused ", body["hmac_client_secret"])}}
		default:
			status, answer = serve(r, body)
		}
		text, _ := json.Marshal(answer)
		if name := sharedAnswers[status]; name != "" {
			y.validate("components/responses/"+name, text)
		} else {
			y.validate(fmt.Sprint(operation, "/responses/", status), text)
		}
		w.WriteHeader(status)
		_, _ = w.Write(text)
	})
}

func (y *yuno) validate(pointer string, text []byte) {
	text = bytes.ReplaceAll(text, []byte(newTrigger), []byte("REFUND")) // The file does not know it either.
	schema, err := y.spec.Compile("api.json#/" + pointer + "/content/application~1json/schema")
	if value, _ := jsonschema.UnmarshalJSON(strings.NewReader(string(text))); assert.NoError(y.t, err) {
		assert.NoError(y.t, schema.Validate(value))
	}
}

func masked(webhook object) object {
	shown := maps.Clone(webhook)
	for _, name := range []string{"api_key", "secret", "hmac_client_secret", "oauth2_client_secret"} {
		if shown[name] != nil {
			shown[name] = "***"
		}
	}
	return shown
}

func (y *yuno) list(r *http.Request, _ object) (int, any) {
	assert.Equal(y.t, "account_id="+account, r.URL.RawQuery)
	list := []object{}
	for _, webhook := range y.webhooks {
		list = append(list, masked(webhook))
	}
	return 200, list
}

func (y *yuno) create(_ *http.Request, body object) (int, any) {
	body["id"], body["state"] = fmt.Sprint(len(y.webhooks)), "ACTIVE"
	y.webhooks = append(y.webhooks, body)
	return 201, masked(body)
}

func (y *yuno) update(r *http.Request, body object) (int, any) {
	webhook := y.webhooks[slices.IndexFunc(y.webhooks, func(w object) bool { return w["id"] == r.PathValue("id") })]
	if body["clear_renewal_days"] == true {
		delete(body, "clear_renewal_days")
		delete(webhook, "renewal_days")
	}
	maps.Copy(webhook, body)
	return 200, masked(webhook)
}

func (y *yuno) register(methods string, args ...string) harness.Output {
	dir := y.t.TempDir()
	require.NoError(y.t, os.WriteFile(dir+"/c.yaml", []byte("endpoints: [{name: live, provider: yuno, "+methods+"}]"), 0o600))
	out := harness.Command(y.t, dir, append([]string{"register", "--config", "c.yaml", "--api", y.url, "--account", account, "--url", "https://hooks.example"}, args...)...)
	require.NotContains(y.t, out.Stdout+out.Stderr, "hunter")
	return out
}

func TestRegisterShowsThenCreatesAndIsHarmlessTwice(t *testing.T) {
	y := newYuno(t)
	const methods = `hmac: {secrets: [hunter1-6f1d0c84, old]}, api_key: {keys: hunter2, secrets: hunter3},
  oauth2: {issuer: "https://id.example", client_id: yuno, client_secret: hunter4, token_url: "https://id.example/token", scope: hooks, header: x-token}`
	preview := y.register(methods).Stdout
	require.Regexp(t, `url +- +https://hooks.example/webhooks/live`, preview)
	require.Contains(t, preview, ": unreferenced_refund, payout, banking, payment_method_domain.")
	require.Contains(t, preview, ": payment.split_update, subscription.cancel_scheduled, subscription.cancel_schedule_canceled, enrollment.expiration, enrollment.update.")
	require.Empty(t, y.writes)

	require.Zero(t, y.register(methods, "--execute").Code)
	require.Subset(t, y.webhooks[0], object{
		"name": "hookbus-live", "url": "https://hooks.example/webhooks/live", "hmac_client_secret": "hunter1-6f1d0c84", "api_key": "hunter2", "secret": "hunter3",
		"oauth2_client_secret": "hunter4", "oauth2_scope": "hooks", "oauth2_authorization_name": "X-Token", "report_triggers": []any{"CREATE", "UPDATE"},
	})
	first := maps.Clone(y.webhooks[0])
	require.Contains(t, y.register(methods, "--execute").Stdout, "All that Yuno shows of the webhook matches")
	require.Equal(t, []object{first}, y.webhooks)
}

func TestRegisterTakesOverByURLAndChangesOnlyWhatDiffers(t *testing.T) {
	y := newYuno(t)
	y.webhooks = []object{
		{"id": "other", "name": "analytics", "url": "https://elsewhere.example"},
		{
			"id": "ours", "name": "made by hand", "url": "https://hooks.example/webhooks/live", "state": "INACTIVE", "api_key": "kept", "hmac_client_secret": "stale",
			"payment_triggers": []string{"REFUND", "PRECHARGEBACK"}, "subscription_triggers": []string{"CLOSE_TO_RENEWAL"}, "renewal_days": 3,
		},
	}
	out := y.register("hmac: {secrets: hunter1-6f1d0c84}", "--events", "payment.refund,payment.pre_chargeback,report", "--execute")
	require.Contains(t, out.Stdout, "left as they are: api_key")
	require.Equal(t, []string{"PATCH account_id clear_renewal_days hmac_client_secret name report_triggers state subscription_triggers"}, y.writes)
	require.Subset(t, y.webhooks[1], object{"state": "ACTIVE", "api_key": "kept", "hmac_client_secret": "hunter1-6f1d0c84", "subscription_triggers": []any{}})
}

func TestRegisterKeepsTriggersThatItDoesNotKnowUnlessEventsAreNamed(t *testing.T) {
	y := newYuno(t)
	y.webhooks = []object{{"id": "ours", "name": "hookbus-live", "payment_triggers": []string{newTrigger}}}
	require.Zero(t, y.register("hmac: {secrets: hunter1-6f1d0c84}", "--execute").Code)
	require.Subset(t, y.webhooks[0]["payment_triggers"], []any{newTrigger, "PURCHASE"})

	require.Zero(t, y.register("hmac: {secrets: hunter1-6f1d0c84}", "--execute", "--events", "payment.purchase").Code)
	require.Equal(t, []any{"PURCHASE"}, y.webhooks[0]["payment_triggers"])
}

func TestRegisterExplainsRefusals(t *testing.T) {
	y := newYuno(t)
	const hmac = "hmac: {secrets: hunter1-6f1d0c84}"
	fails := func(want, methods string, args ...string) {
		out := y.register(cmp.Or(methods, hmac), append(args, "--execute")...)
		require.Equal(t, 1, out.Code)
		require.Contains(t, out.Stderr, want)
	}
	fails("Yuno's mask", hmac+", api_key: {keys: '***', secrets: '***'}")
	fails("Yuno cannot send", "basic: {username: a, password: 6f1d0c84b7e2a953}")
	fails("needs token_url", "oauth2: {issuer: 'https://id.example', audience: a}")
	fails(`no trigger for "payout"`, "", "--events", "payout")
	fails("--url: give the public https URL", "", "--url", "http://hooks.example")
	fails("--api: use", "", "--api", "http://api.example")
	require.Empty(t, y.writes)

	for _, c := range []struct {
		status       int
		code, remedy string
	}{{400, "WEBHOOK_URL_UNSAFE", "public address"}, {409, "WEBHOOK_ALREADY_EXISTS", "--name"}, {502, "WEBHOOK_UPSTREAM_ERROR", "safe to run"}, {404, "WEBHOOK_NOT_FOUND", "deleted"}} {
		y.status, y.refusal = c.status, c.code
		fails(c.remedy, "")
	}
	t.Setenv("YUNO_PRIVATE_SECRET_KEY", "wrong")
	fails("401 INVALID_CREDENTIALS", "")
}
