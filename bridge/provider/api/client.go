package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/schema"
)

// Options is an endpoint's access to its provider's API.
type Options struct {
	// URL is the provider's own by default.
	URL    string       `mapstructure:"url"`
	Key    secret.Value `mapstructure:"key"`
	Secret secret.Value `mapstructure:"secret"`
	// Headers go with every request, in place of any of the provider's with the same name.
	Headers map[string]secret.Value `mapstructure:"headers"`
	// Organization is Yuno's organization code, without which it gives no report.
	Organization string `mapstructure:"organization"`
	// Types has the patterns of the types that the endpoint subscribes to.
	Types schema.Types `mapstructure:"types"`
	// Rate is the most requests in a second, of all processes together. 0 stands for DefaultRate.
	Rate float64 `mapstructure:"rate"`
}

// DefaultRate is modest, as the provider's limit is shared with the user's own requests.
const DefaultRate = 5

// Client calls one endpoint's API.
type Client struct {
	apiclient.Client
	// Options has the URL that paths follow.
	Options Options
}

// Hosts is the URLs of a provider's two systems. Sandbox is empty where one serves both.
type Hosts struct{ Live, Sandbox string }

// Choose returns the URL that is given, or else the environment's. What an API returns
// may not say which system it is from, so the two must agree.
func (h Hosts) Choose(given string, environment schema.Environment) (string, error) {
	sandbox := environment == schema.EnvironmentSandbox
	switch given = strings.TrimSuffix(given, "/"); {
	case h.Sandbox == "":
	case given == "" && sandbox:
		return h.Sandbox, nil
	case strings.EqualFold(given, h.Sandbox) && !sandbox:
		return "", mistake.New("url", "is the provider's sandbox, so give the endpoint environment: sandbox")
	case strings.EqualFold(given, h.Live) && sandbox:
		return "", mistake.New("url", "is the provider's live system, but the endpoint's environment is sandbox")
	}
	return cmp.Or(given, h.Live), nil
}

// NewClient returns a client of options.URL, which sends the provider's headers and then the user's.
func NewClient(options Options, header http.Header) (Client, error) {
	for name, value := range options.Headers {
		header.Set(name, string(value))
	}
	for name, values := range header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(values[0]) {
			return Client{}, fmt.Errorf("the header %q or its value has a character that no header can have, such as a line break", name)
		}
	}
	if options.Rate != 0 && !(0.01 <= options.Rate && options.Rate <= 1000) {
		return Client{}, mistake.New("rate", "give requests per second, from 0.01 to 1000")
	}
	client, err := apiclient.New(options.URL, header)
	return Client{client, options}, mistake.At("url", err)
}

// Uses checks that just those of key, secret and organization are set which a provider needs or may have.
func (o Options) Uses(needed []string, optional ...string) (err error) {
	for _, key := range [...]struct{ name, value string }{{"key", string(o.Key)}, {"secret", string(o.Secret)}, {"organization", o.Organization}} {
		if isNeeded := slices.Contains(needed, key.name); isNeeded && key.value == "" {
			err = errors.Join(err, mistake.New(key.name, "is missing; this provider's API needs %s", strings.Join(needed, " and ")))
		} else if !isNeeded && key.value != "" && !slices.Contains(optional, key.name) {
			err = errors.Join(err, mistake.New(key.name, "has no effect with this provider; remove the key"))
		}
	}
	return err
}

// JSON makes a request whose answer is JSON. The caller releases the document.
func (c Client) JSON(ctx context.Context, request apiclient.Request) (_ *jsonpass.Document, asOf time.Time, err error) {
	header := http.Header{"Accept": {"application/json"}}
	if request.Body != nil {
		header.Set("Content-Type", "application/json")
	}
	maps.Copy(header, request.Header)
	request.Header = header
	answer, err := c.Read(ctx, request)
	if err != nil {
		return nil, asOf, err
	}
	doc, err := jsonpass.ParseBatch(answer.Body)
	if err != nil {
		return nil, asOf, errors.New("the answer is not JSON") // A parser's words can quote it.
	}
	return doc, answer.AsOf, nil
}
