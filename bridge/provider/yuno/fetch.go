package yuno

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/bridge/provider/yuno/yunoapi"
	"github.com/hookbus/hookbus/schema"
)

func connect(options api.Options, environment schema.Environment) (_ api.Client, err error) {
	hosts := api.Hosts{Live: yunoapi.Base("us"), Sandbox: yunoapi.Base("sandbox")}
	if options.URL, err = hosts.Choose(yunoapi.Base(options.URL), environment); err != nil {
		return api.Client{}, err
	}
	header := yunoapi.Header(string(options.Key), string(options.Secret))
	header.Set(yunoapi.OrganizationHeader, options.Organization)
	client, err := api.NewClient(options, header)
	return client, cmp.Or(err, options.Uses([]string{"key", "secret", "organization"}))
}

func get(ctx context.Context, client api.Client, path string) (*jsonpass.Document, error) {
	doc, _, err := client.JSON(ctx, apiclient.Request{Method: http.MethodGet, URL: client.Options.URL + path})
	return doc, err
}

// check asks for something that needs both the keys and the organization's code.
func check(ctx context.Context, client api.Client) error {
	_, err := client.Read(ctx, apiclient.Request{Method: http.MethodGet, URL: client.Options.URL + "/v1/reports/list?page_size=1"})
	return err
}

// members is a JSON object that is being put together.
type members map[string]json.RawMessage

func fetch(ctx context.Context, client api.Client, target api.Target) ([]api.State, error) {
	prefix, _, _ := strings.Cut(cmp.Or(target.Name, "payment"), ".")
	path := target.Refetch
	if prefix == "payment" {
		path = shapes[prefix].refetch + url.PathEscape(target.ID) + "?transactions_history=true"
	}
	if !strings.HasPrefix(path, "/v1/") {
		return nil, api.ErrUnknown
	}
	doc, err := get(ctx, client, path)
	if err != nil {
		return nil, err
	}
	defer doc.Release()
	resource := doc.Root()
	if nested := resource.Get(shapes[prefix].member); nested.IsObject() && idOf(resource, shapes[prefix].ids) == "" {
		resource = nested
	}
	if prefix == "payment" {
		return paymentStates(resource, target)
	}
	state, err := wrap(prefix, target, json.RawMessage(resource.Raw()))
	return []api.State{state}, err
}

// wrap puts a resource where a webhook has it.
func wrap(prefix string, target api.Target, resource any) (api.State, error) {
	if member := shapes[prefix].member; member != "" {
		resource = map[string]any{member: resource}
	}
	body, err := json.Marshal(struct {
		Account string `json:"account_id,omitempty"`
		Type    string `json:"type"`
		Name    string `json:"type_event"`
		Data    any    `json:"data"`
	}{target.Account, prefix, prefix + ".fetched", resource})
	return api.State{Body: body, Content: body}, err
}

// paymentStates returns the payment once for each transaction, as a webhook has only one. The payment's
// status, totals and time belong to the last. Each earlier one has its own time, and no status of the payment.
func paymentStates(payment jsonpass.Value, target api.Target) (states []api.State, err error) {
	var current members
	if json.Unmarshal(payment.Raw(), &current) != nil || current == nil {
		return nil, errors.New("the answer is not a payment")
	}
	delete(current, "transactions_history")
	delete(current, "transactions")
	past := maps.Clone(current)
	delete(past, "status")
	delete(past, "sub_status")
	amount := payment.Get("amount")
	past["amount"], _ = json.Marshal(members{"value": amount.Get("value").Raw(), "currency": amount.Get("currency").Raw()}) // They were parsed.

	all := history(payment)
	if len(all) > 0 {
		current["transactions"], all = all[len(all)-1].Raw(), all[:len(all)-1]
	}
	var copies []members
	for _, transaction := range all {
		if !unconfirmedCapture(transaction, payment) {
			past["transactions"], past["updated_at"] = transaction.Raw(), changedAt(transaction).Raw()
			copies = append(copies, maps.Clone(past))
		}
	}
	for _, one := range append(copies, current) {
		state, err := wrap("payment", target, one)
		if err != nil {
			return nil, err
		}
		states = append(states, state)
	}
	return states, nil
}

// history returns the newest report of each transaction that has an action, the oldest first.
func history(payment jsonpass.Value) []jsonpass.Value {
	var all []jsonpass.Value
	for _, list := range []jsonpass.Value{payment.Get("transactions_history"), payment.Get("transactions")} {
		if list.IsObject() {
			all = append(all, list)
		} else {
			all = slices.AppendSeq(all, list.Children())
		}
	}
	slices.SortStableFunc(all, func(a, b jsonpass.Value) int {
		return input.Time(changedAt(a).Text()).Compare(input.Time(changedAt(b).Text()))
	})
	var newest []jsonpass.Value
	seen := map[string]bool{}
	for _, transaction := range slices.Backward(all) {
		if id := idOf(transaction, []string{"id", "code"}); !seen[id] && actionOf(transaction) != "" {
			newest, seen[id] = append(newest, transaction), true
		}
	}
	slices.Reverse(newest)
	return newest
}

func actionOf(transaction jsonpass.Value) schema.Action {
	return actions[strings.ToUpper(transaction.Get("type").Text())]
}

func changedAt(transaction jsonpass.Value) jsonpass.Value {
	if at := transaction.Get("updated_at"); at.Text() != "" {
		return at
	}
	return transaction.Get("created_at")
}

// unconfirmedCapture reports whether a capture says that it succeeded, in a payment
// whose status does not bear that out. Yuno says to trust the payment's.
func unconfirmedCapture(transaction, payment jsonpass.Value) bool {
	return actionOf(transaction) == schema.ActionCapture && lower(transaction.Get("status")) == "succeeded" &&
		!slices.Contains([]string{"succeeded", "refunded", "in_dispute", "chargeback"}, lower(payment.Get("status")))
}
