package register

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// hosts names Yuno's environments.
var hosts = map[string]string{"sandbox": "https://api-sandbox.y.uno", "us": "https://api.y.uno", "eu": "https://api.eu.y.uno"}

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
	// Host is sandbox, us, eu or a URL.
	Host                  string
	Account               string
	PublicKey, PrivateKey secret.Value
}

// fields is a webhook, or a change to one, as the API writes it.
type fields map[string]any

func (f fields) text(name string) string {
	text, _ := f[name].(string)
	return text
}

func (a API) call(ctx context.Context, method, path string, body fields, into any) error {
	base, named := hosts[strings.ToLower(a.Host)]
	if !named {
		base = strings.TrimSuffix(strings.TrimSuffix(a.Host, "/"), "/v1")
	}
	if !tlsconfig.SecureURL(base) {
		return fmt.Errorf("--api: use sandbox, us, eu or an https URL, not %q", a.Host)
	}
	var content bytes.Buffer
	if body != nil {
		body["account_id"] = a.Account
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, base+"/v1"+path, &content)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Public-Api-Key", string(a.PublicKey))
	request.Header.Set("Private-Secret-Key", string(a.PrivateKey))
	client, err := tlsconfig.Client{}.HTTP(30 * time.Second)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	answer := json.NewDecoder(io.LimitReader(response.Body, 8<<20))
	if response.StatusCode/100 == 2 {
		return answer.Decode(into)
	}
	var refusal struct {
		Code     string
		Messages []string
	}
	_ = answer.Decode(&refusal) // A gateway's error page leaves only the status.
	text := fmt.Sprintf("Yuno answered %d %s %q", response.StatusCode, refusal.Code, refusal.Messages)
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

// SetKeys sets the account's API keys.
func (a *API) SetKeys(public, private string) {
	a.PublicKey, a.PrivateKey = secret.Value(public), secret.Value(private)
}
