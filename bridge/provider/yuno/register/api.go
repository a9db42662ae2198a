package register

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/provider/yuno/yunoapi"
)

// remedies is keyed by the API's error codes.
var remedies = map[string]string{
	"NOT_AUTHENTICATED":      "check both API keys",
	"INVALID_CREDENTIALS":    "check both API keys; sandbox and live have their own",
	"INVALID_ACCOUNT_ID":     "check --account",
	"WEBHOOK_ALREADY_EXISTS": "another webhook has this name, or this URL and one of these events; pass its --name to take it over",
	"WEBHOOK_URL_UNSAFE":     "--url must resolve to a public address",
	"WEBHOOK_NOT_FOUND":      "it was deleted meanwhile; run the command again",
	"WEBHOOK_UPSTREAM_ERROR": "it is safe to run the command again",
}

// API is Yuno's Webhooks API, for one account.
type API struct {
	Client  yunoapi.Client
	Account string
}

// fields is a webhook, or a change to one, as the API writes it.
type fields map[string]any

func (f fields) text(name string) string {
	text, _ := f[name].(string)
	return text
}

func (f fields) list(name string) (texts []string) {
	values, _ := f[name].([]any)
	for _, value := range values {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}

func (a API) call(ctx context.Context, method, path string, body fields, into any) error {
	request := apiclient.Request{Method: method, URL: a.Client.Base + "/v1" + path, Header: http.Header{"Content-Type": {"application/json"}}}
	if body != nil {
		body["account_id"] = a.Account
		request.Body, _ = json.Marshal(body) // It holds only text, numbers and lists.
	}
	answer, err := a.Client.Do(ctx, request)
	if err != nil {
		return fmt.Errorf("%s %s: %w", method, request.URL, err)
	}
	if answer.Status/100 == 2 {
		return json.Unmarshal(answer.Body, into)
	}
	var refusal struct {
		Code     string
		Messages []string
	}
	_ = json.Unmarshal(answer.Body, &refusal) // A gateway's error page leaves only the status.
	text := fmt.Sprintf("Yuno answered %d %s %q", answer.Status, refusal.Code, refusal.Messages)
	for _, name := range secretFields { // A message may quote the value that it refuses.
		if value := body.text(name); value != "" {
			text = strings.ReplaceAll(text, value, "<secret>")
		}
	}
	if remedy := remedies[refusal.Code]; remedy != "" {
		text += ": " + remedy
	}
	return errors.New(text)
}
