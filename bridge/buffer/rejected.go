package buffer

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/schema"
)

// A request whose signature matched no secret is kept, in case it is the secret that is wrong:
//
//	hb:{buffer}:rejected:<deployment>:order     a sorted set of names, scored by when they were kept
//	hb:{buffer}:rejected:<deployment>:entries   a hash of each name's entry, and of "bytes" and "last"
//
// A name is "<endpoint> <fingerprint of the secrets that rejected it> <random>". An entry is as the
// buffer's, with the signed and the kept headers as a URL's query. It opens only in its own place, so
// it can never pass for one that was authenticated.

const keepRejectedFor = 4 * 24 * time.Hour

// A replica keeps so many bytes of bodies a second, and counts a small one as leastWeight.
const (
	rejectedRate  = 1 << 20
	rejectedBurst = 8 << 20
)

//go:embed lua/rejected.lua
var rejectedScript string

// rejections is the requests on their way to Redis.
type rejections struct {
	allowance *rate.Limiter
	waiting   chan bridge.Payload
}

func newRejections() rejections {
	return rejections{rate.NewLimiter(rejectedRate, rejectedBurst), make(chan bridge.Payload, rejectedBurst/leastWeight)}
}

// shelf is where a deployment keeps them. Unlike the buffer's queues, it goes by the configuration alone.
type shelf struct {
	*server
	prefix string
}

func (at *location) shelf() shelf {
	owner := at.owner
	owner.Cluster = ""
	return shelf{at.server, keyPrefix + "rejected:" + digest(owner.suffix(), 8) + ":"}
}

func (s shelf) entries() string { return s.prefix + "entries" }
func (s shelf) order() string   { return s.prefix + "order" }

// change runs the script, with pairs of a name and an entry.
func (s shelf) change(ctx context.Context, limit int64, pairs ...any) error {
	args := append([]any{limit, time.Now().UnixMilli(), keepRejectedFor.Milliseconds()}, pairs...)
	return s.redis().Eval(ctx, rejectedScript, []string{s.entries(), s.order()}, args...).Err()
}

// KeepRejected is for bridge.Pipeline.Mismatched. It waits for nothing, and beyond its allowance does nothing.
func (b *Buffer) KeepRejected(request bridge.Request) {
	settings, endpoint := b.settings.Load(), request.Endpoint
	signatures, signs := endpoint.Auth.(bridge.Reverifier)
	weight := max(len(request.Body), leastWeight)
	if bridge.Compressed(request.Body) { // Reading it costs what it inflates to.
		weight = endpoint.MaxBody
	}
	if !signs || settings.rejected == 0 || len(settings.keys[endpoint.Name]) == 0 || !b.rejections.allowance.AllowN(time.Now(), min(weight, rejectedBurst)) ||
		endpoint.Auth.Screen(request) != nil {
		return
	}
	header := signatures.Signed(request.HTTP.Header)
	for _, name := range slices.Concat(endpoint.Provider.Headers...) {
		header[http.CanonicalHeaderKey(name)] = request.HTTP.Header.Values(name)
	}
	select {
	case b.rejections.waiting <- bridge.Payload{Endpoint: endpoint, Header: header, Body: bytes.Clone(request.Body), Received: request.Received}:
	default:
	}
}

// shelve stores the requests that look like their providers'. When ctx ends, it stores those that are waiting.
func (d *drain) shelve(ctx context.Context) {
	for {
		select {
		case first := <-d.rejections.waiting:
			d.shelveWith(first)
		case <-ctx.Done():
			for len(d.rejections.waiting) > 0 && d.shelveWith(<-d.rejections.waiting) {
				continue
			}
			return
		}
	}
}

// shelveWith stores a request and some of those behind it. It reports whether Redis answered.
func (d *drain) shelveWith(payload bridge.Payload) bool {
	settings, at := d.settings.Load(), d.location.Load().shelf()
	var pairs []any
	for size := 0; ; payload = <-d.rejections.waiting {
		endpoint := payload.Endpoint
		payload.Kept = endpoint.Provider.Keep(payload.Header)
		understood := slices.ContainsFunc(bridge.Parse(payload), func(e bridge.Event) bool { return e.Type != schema.TypeQuarantined })
		if keys := settings.keys[endpoint.Name]; understood && len(keys) > 0 {
			name := endpoint.Name + " " + fingerprint(endpoint) + " " + rand.Text()
			payload.Kept = provider.Kept(url.Values(payload.Header).Encode())
			pairs = append(pairs, name, seal(keys, at.prefix+name, payload))
		}
		if size += max(len(payload.Body), leastWeight); size > batchBytes || len(d.rejections.waiting) == 0 {
			break
		}
	}
	if len(pairs) == 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(context.Background(), d.timeouts.Redis)
	defer cancel()
	return at.change(ctx, settings.rejected, pairs...) == nil // The status says if Redis is failing.
}

// fingerprint tells an endpoint's secrets from its earlier ones.
func fingerprint(endpoint *bridge.Endpoint) string {
	signatures, signs := endpoint.Auth.(bridge.Reverifier)
	if !signs {
		return ""
	}
	return digest("hookbus rejected "+signatures.Fingerprint(), 4)
}
