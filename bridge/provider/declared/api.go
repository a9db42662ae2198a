package declared

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
)

// api compiles how a sender is asked.
func (c *compiler) api(given *API) *api.API {
	compiled := &api.API{Connect: given.connect, Keeps: given.Keeps, Hints: c.types("api.hints", given.Hints)}
	for key, address := range map[string]string{"api.url": given.URL, "api.sandbox_url": given.SandboxURL} {
		if address != "" && !tlsconfig.SecureURL(address) {
			c.fail(key, "must be an https URL")
		}
	}
	for name, value := range given.Headers {
		c.onlyMarks("api.headers."+name, value, "{key}", "{secret}", "{basic}")
	}
	check := c.request("api.check", &Request{Path: given.Check})
	compiled.Check = func(ctx context.Context, client api.Client) error {
		_, err := client.Read(ctx, apiclient.Request{Method: http.MethodGet, URL: client.Options.URL + check.Path})
		return err
	}
	if given.List != nil {
		if compiled.List = c.list(given.List); c.reader.other.id == nil || c.reader.other.time == nil {
			c.fail("api.list", "needs event.id and event.time, by which a listed event is told from its webhook and placed in a range")
		}
	}
	if given.Fetch != nil {
		compiled.Fetch = c.fetcher(given).fetch
	} else if given.Hints != nil {
		c.fail("api.hints", "has no effect without api.fetch")
	}
	return compiled
}

func (a *API) connect(options api.Options, environment schema.Environment) (_ api.Client, err error) {
	if options.URL, err = (api.Hosts{Live: a.URL, Sandbox: a.SandboxURL}).Choose(options.URL, environment); err != nil {
		return api.Client{}, err
	}
	key, secret := string(options.Key), string(options.Secret)
	credentials := strings.NewReplacer("{key}", key, "{secret}", secret, "{basic}", base64.StdEncoding.EncodeToString([]byte(key+":"+secret)))
	header, all := http.Header{}, strings.Join(slices.Collect(maps.Values(a.Headers)), "")
	for name, value := range a.Headers {
		header.Set(name, credentials.Replace(value))
	}
	needed := slices.DeleteFunc([]string{"key", "secret"}, func(name string) bool {
		return !strings.Contains(all, "{"+name+"}") && !strings.Contains(all, "{basic}")
	})
	client, err := api.NewClient(options, header)
	return client, cmp.Or(err, options.Uses(needed))
}

var mark = regexp.MustCompile(`\{\w+\}`)

func (c *compiler) onlyMarks(key, text string, known ...string) {
	for _, found := range mark.FindAllString(text, -1) {
		if !slices.Contains(known, found) {
			c.fail(key, "cannot have %s; the marks here are [%s]", found, strings.Join(known, ", "))
		}
	}
}

func (c *compiler) list(given *Request) func(context.Context, api.Client, api.Window, func([]byte) error) error {
	r, reader := c.request("api.list", given, "{since}", "{until}", "{since_unix}", "{until_unix}"), c.reader
	unbounded := !strings.Contains(given.Path+given.Post, "{since")
	return func(ctx context.Context, client api.Client, window api.Window, visit func([]byte) error) error {
		since, until := window.Since.UTC().Truncate(time.Second), window.Until.UTC().Truncate(time.Second).Add(time.Second)
		marks := map[string]string{
			"{since}": since.Format(time.RFC3339), "{since_unix}": strconv.FormatInt(since.Unix(), 10),
			"{until}": until.Format(time.RFC3339), "{until_unix}": strconv.FormatInt(until.Unix(), 10),
		}
		return r.run(ctx, client, marks, nil, func(event jsonpass.Value, _ time.Time) (last bool, err error) {
			var draft provider.Draft
			if unbounded {
				reader.read(event, &draft)
			}
			return !draft.Time.IsZero() && draft.Time.Before(since), visit(event.Raw())
		})
	}
}
