// Package register makes a webhook at Yuno match an endpoint's configuration,
// through Yuno's Webhooks API.
package register

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
)

// secretFields can be written but not read. Sending back their mask, ***, would
// make it the secret, and sending "" would remove the secret.
var secretFields = []string{"api_key", "secret", "hmac_client_secret", "oauth2_client_secret"}

// oauth2Fields must be sent together.
var oauth2Fields = []string{"oauth2_authentication_url", "oauth2_client_id", "oauth2_client_secret", "oauth2_grant_type"}

// Webhook is what Yuno should have.
type Webhook struct {
	Name, URL string
	// Auth gives Yuno the first of each list of secrets.
	Auth auth.Options
	// Events names families and events. Without any, it is all that hookbus
	// knows, and those that the webhook has already.
	Events []string
	// RenewalDays is how long before a renewal close_to_renewal comes. 0 leaves it as it is.
	RenewalDays int
}

// Change is one field that differs, or may.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// Plan is the difference between a Webhook and what Yuno has. It shows no secret.
type Plan struct {
	// ID is empty where the webhook has yet to be created.
	ID      string   `json:"id,omitempty"`
	Changes []Change `json:"changes"`
	// Resent lists the secrets that Yuno has but does not show. They cannot be
	// compared, so Execute sets them again.
	Resent []string `json:"resent,omitempty"`
	// Unused lists the secrets that Yuno has but the endpoint does not check. They are left.
	Unused []string `json:"unused,omitempty"`
	// No trigger that hookbus knows brings these.
	FamiliesWithoutTrigger []string `json:"families_without_trigger"`
	EventsWithoutTrigger   []string `json:"events_without_trigger"`

	send fields
}

// Plan finds the webhook by its name, or else by its URL, and compares.
func (a API) Plan(ctx context.Context, w Webhook) (*Plan, error) {
	want, err := w.fields()
	if err != nil {
		return nil, err
	}
	if uuid.Validate(a.Account) != nil {
		return nil, errors.New("--account: give the account's id, a UUID, from Yuno's dashboard")
	}
	var existing []fields
	if err := a.call(ctx, http.MethodGet, "/webhooks?account_id="+url.QueryEscape(a.Account), nil, &existing); err != nil {
		return nil, err
	}
	have, err := find(existing, w)
	if err != nil {
		return nil, err
	}
	if have != nil {
		want["state"] = "ACTIVE"
		if len(w.Events) == 0 {
			keepTriggers(have, want)
		}
		if have["renewal_days"] != nil && !slices.Contains(want["subscription_triggers"].([]string), closeToRenewal) {
			want["clear_renewal_days"] = true
		}
	}

	plan := &Plan{ID: have.text("id"), Changes: []Change{}, send: fields{}}
	plan.FamiliesWithoutTrigger, plan.EventsWithoutTrigger = withoutTrigger()
	for _, name := range slices.Sorted(maps.Keys(want)) {
		plan.compare(name, have[name], want[name])
	}
	for _, name := range oauth2Fields {
		if value, wanted := want[name]; wanted {
			plan.send[name] = value
		}
	}
	for _, name := range secretFields {
		if want[name] == nil && have.text(name) != "" {
			plan.Unused = append(plan.Unused, name)
		}
	}
	return plan, nil
}

func find(existing []fields, w Webhook) (fields, error) {
	if i := slices.IndexFunc(existing, func(f fields) bool { return f.text("name") == w.Name }); i >= 0 {
		return existing[i], nil
	}
	switch existing = slices.DeleteFunc(existing, func(f fields) bool { return f.text("url") != w.URL }); len(existing) {
	case 0:
		return nil, nil
	case 1:
		return existing[0], nil
	}
	return nil, fmt.Errorf("%d webhooks have this URL; choose one with --name", len(existing))
}

func (p *Plan) compare(name string, have, want any) {
	from, to := show(have), show(want)
	if name == "oauth2_authorization_name" && p.ID != "" && strings.EqualFold(cmp.Or(from, "Authorization"), to) {
		return
	}
	switch isSecret := slices.Contains(secretFields, name); {
	case isSecret && from != "":
		p.Resent = append(p.Resent, name)
	case isSecret:
		p.Changes = append(p.Changes, Change{name, "", "<secret>"})
	case from != to:
		p.Changes = append(p.Changes, Change{name, from, to})
	default:
		return
	}
	p.send[name] = want
}

// show writes a value so that equal ones, lists in any order included, read the same.
func show(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case []string:
		return strings.Join(slices.Sorted(slices.Values(value)), ", ")
	case []any:
		texts := make([]string, len(value))
		for i, element := range value {
			texts[i] = show(element)
		}
		return show(texts)
	}
	return fmt.Sprint(value)
}

// Execute carries a plan out, and sets its ID.
func (a API) Execute(ctx context.Context, p *Plan) error {
	var result fields
	update := maps.Clone(p.send)
	if p.ID == "" {
		create := update
		update = fields{}
		if create["oauth2_scope"] != nil { // Only an update takes it.
			for _, name := range append(oauth2Fields, "oauth2_scope") {
				update[name] = create[name]
			}
			delete(create, "oauth2_scope")
		}
		if err := a.call(ctx, http.MethodPost, "/webhooks", create, &result); err != nil {
			return err
		}
		p.ID = result.text("id")
	}
	if len(update) == 0 {
		return nil
	}
	return a.call(ctx, http.MethodPatch, "/webhooks/"+url.PathEscape(p.ID), update, &result)
}

func (w Webhook) fields() (fields, error) {
	chosen, err := chooseTriggers(w.Events)
	switch o := w.Auth; {
	case err != nil:
		return nil, err
	case !strings.HasPrefix(w.URL, "https://") || !tlsconfig.SecureURL(w.URL):
		return nil, errors.New("--url: give the public https URL of the bridge")
	case o.Basic != nil || o.Headers != nil || o.MTLS != nil:
		return nil, errors.New("the endpoint requires basic, headers or mtls, which Yuno cannot send; use hmac, api_key or oauth2")
	case o.OAuth2 != nil && (o.OAuth2.TokenURL == "" || o.OAuth2.ClientID == "" || o.OAuth2.ClientSecret == ""):
		return nil, errors.New("the endpoint's oauth2 needs token_url, client_id and client_secret, for Yuno to get tokens with")
	case w.RenewalDays < 0 || w.RenewalDays > 0 && !slices.Contains(chosen["subscription"], closeToRenewal):
		return nil, errors.New("--renewal-days: must be 1 or more, and needs subscription.close_to_renewal among the events")
	}

	want := fields{"name": w.Name, "url": w.URL}
	for family := range triggers {
		want[family+"_triggers"] = append([]string{}, chosen[family]...)
	}
	if w.RenewalDays > 0 {
		want["renewal_days"] = w.RenewalDays
	}
	secrets := map[string]secret.Value{}
	if o := w.Auth.HMAC; o != nil {
		secrets["hmac_client_secret"] = o.Secrets[0]
	}
	if o := w.Auth.APIKey; o != nil {
		secrets["api_key"], secrets["secret"] = o.Keys[0], o.Secrets[0]
	}
	if o := w.Auth.OAuth2; o != nil {
		secrets["oauth2_client_secret"] = o.ClientSecret
		want["oauth2_authentication_url"], want["oauth2_client_id"] = o.TokenURL, o.ClientID
		want["oauth2_grant_type"], want["oauth2_authorization_name"] = "client_credentials", o.HeaderName()
		if o.Scope != "" {
			want["oauth2_scope"] = o.Scope
		}
	}
	for name, value := range secrets {
		if strings.Trim(string(value), "* ") == "" {
			return nil, fmt.Errorf("the secret for %s is empty or Yuno's mask, ***; configure the real one", name)
		}
		want[name] = string(value)
	}
	return want, nil
}
