package paylead

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
)

func connect(options api.Options, _ schema.Environment) (api.Client, error) {
	if options.Key != "" || options.Secret != "" {
		return api.Client{}, mistake.New("headers", "Paylead does not publish how a key is sent; give the headers here, in place of key and secret")
	}
	if rest := strings.NewReplacer("{id}", "", "{consumer}", "").Replace(options.URL); !strings.Contains(options.URL, "{id}") || strings.ContainsAny(rest, "{}") {
		return api.Client{}, mistake.New("url", "give a resource's URL with {id} for its id and, if need be, {consumer} for its consumer's")
	}
	client, err := api.NewClient(options, http.Header{})
	return client, cmp.Or(err, options.Uses(nil))
}

// fetch puts the answer, whose shape is not published, beside the ids that a webhook has.
func fetch(ctx context.Context, client api.Client, target api.Target) ([]api.State, error) {
	address, err := apiclient.Fill(client.Options.URL, map[string]string{"{id}": target.ID, "{consumer}": target.Consumer})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", api.ErrUnknown, err)
	}
	doc, _, err := client.JSON(ctx, apiclient.Request{Method: http.MethodGet, URL: address})
	if err != nil {
		return nil, err
	}
	defer doc.Release()
	name := "fetched"
	if i := slices.IndexFunc(families, func(f provider.Family) bool { return f.Takes(target.Name) }); i >= 0 {
		name = strings.Replace(families[i].Types[0], "*", name, 1)
	}
	body, err := json.Marshal(struct {
		EventType  string          `json:"event_type"`
		ResourceID string          `json:"resource_id"`
		ConsumerID string          `json:"consumer_id,omitempty"`
		Resource   json.RawMessage `json:"resource"`
	}{strings.ToUpper(name), target.ID, target.Consumer, doc.Bytes()})
	return []api.State{{Body: body, Content: doc.Root().AppendCanonical(nil, nil)}}, err
}
