package declared

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
	"github.com/hookbus/hookbus/bridge/provider"
)

// Load compiles a declaration. It returns every mistake that it can find, each
// beginning with the key at fault.
func Load(text []byte) (*provider.Provider, error) {
	settings, err := yamlfile.Read(text)
	if err != nil {
		return nil, err
	}
	var d Declaration
	if err := yamlfile.Decode(settings, &d); err != nil {
		return nil, err
	}
	c := &compiler{provider: &provider.Provider{Declaration: string(text)}, reader: new(reader)}
	// A later step would only repeat an earlier one's mistakes in other words.
	for _, step := range []func(*Declaration){func(d *Declaration) { c.form("", reflect.ValueOf(d)) }, c.compile, c.samples} {
		if step(&d); c.mistakes != nil {
			return nil, errors.Join(c.mistakes...)
		}
	}
	return c.provider, nil
}

type compiler struct {
	provider *provider.Provider
	reader   *reader
	mistakes []error
}

func (c *compiler) fail(key, format string, args ...any) { c.check(key, fmt.Errorf(format, args...)) }

func (c *compiler) check(key string, err error) {
	if err != nil {
		c.mistakes = append(c.mistakes, mistake.At(key, err))
	}
}

func (c *compiler) path(key, text string) jsonpass.Path {
	path, err := jsonpass.ParsePath(text)
	c.check(key, err)
	return path
}

var (
	providerName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}$`)
	familyName   = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)
	currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)
)

const day = 24 * time.Hour

func (c *compiler) compile(d *Declaration) {
	p := c.provider
	p.Name, p.Retries, p.MinBody, p.Reply = strings.ToLower(d.Name), *d.Retries, int(d.BodyLimit), d.Reply
	p.Read, p.AppendIdentity, p.Unfilled, p.SilentCapture = c.reader.read, c.reader.appendIdentity, c.reader.unfilled, d.SilentCapture
	if !providerName.MatchString(p.Name) || p.Name == "hookbus" || p.Name == provider.FamilyQuarantine {
		c.fail("name", "%q cannot name a provider; use up to 32 letters, digits and hyphens, such as acme-pay", d.Name)
	}
	if *d.Retries > 365*day {
		c.fail("retries", "is over a year; give the time from the first attempt to the last, such as 3d")
	}
	if d.Each != "" {
		p.Batch = c.batch(d.Each)
	}
	for i := range d.Verify {
		p.Signatures = append(p.Signatures, c.scheme(fmt.Sprintf("verify[%d]", i), &d.Verify[i]))
	}
	c.events(d)
	c.sharedKey(d)
	if d.API != nil {
		p.API = c.api(d.API)
	}
	for i, text := range d.Minimal {
		c.keep(c.path(fmt.Sprintf("minimal[%d]", i), text))
	}
	if h := d.Handshake; h != nil {
		p.Handshake = &provider.Handshake{Name: strings.ToLower(h.Type), Echo: c.path("handshake.echo", h.Echo)}
		if p.Batch != nil {
			c.fail("handshake", "cannot be combined with each; remove one")
		}
	}
	kept := len(p.Headers)
	if p.Batch != nil {
		kept += len(p.Batch.Outer)
	}
	if kept > provider.MaxKept {
		c.fail("event", "refers to %d headers and outer values; keep to %d", kept, provider.MaxKept)
	}
}

func (c *compiler) batch(text string) *provider.Batch {
	batch := new(provider.Batch)
	list, item, found := strings.Cut(text, "[]")
	if !found {
		c.fail("each", `put [] after the list, as in "events[]"`)
	} else if list != "" {
		batch.List = c.path("each", list)
	}
	if item != "" {
		batch.Item = c.path("each", strings.TrimPrefix(item, "."))
	}
	return batch
}
