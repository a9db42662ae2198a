package buffer

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/internal/pause"
)

const (
	reverifyEvery = time.Second
	// reverifyPage is how many names are read at once, and reverifyAtOnce how many requests are being published.
	reverifyPage, reverifyAtOnce = 500, 8
)

// reverify goes through the kept requests once for each configuration, and then through those that other
// replicas keep: during a rolling restart, some still have the wrong secret.
func (d *drain) reverify(ctx context.Context) {
	var settings *Settings
	var at shelf
	var after float64
	for wait := reverifyEvery; pause.For(ctx, wait); {
		if now, here := d.settings.Load(), d.location.Load().shelf(); now != settings || here != at {
			settings, at, after = now, here, 0
		}
		if wait = reverifyEvery; d.Status().Rejected == 0 || d.outage() != nil {
			continue
		}
		err := at.change(ctx, settings.rejected) // Those that are too old go.
		if err == nil {
			after, err = d.reverifyAfter(ctx, settings, at, after)
		}
		if err != nil {
			wait = d.lease()
		}
	}
}

// reverifyAfter returns the score up to which nothing is left to do. A failure holds up no later request.
func (d *drain) reverifyAfter(ctx context.Context, settings *Settings, at shelf, after float64) (done float64, failure error) {
	for done = after; ; {
		page, err := at.redis().ZRangeByScoreWithScores(ctx, at.order(), &redis.ZRangeBy{Min: "(" + strconv.FormatFloat(after, 'f', -1, 64), Max: "+inf", Count: reverifyPage}).Result()
		if err != nil || len(page) == 0 {
			return done, errors.Join(failure, err)
		}
		var all errgroup.Group
		all.SetLimit(reverifyAtOnce)
		for _, kept := range page {
			name, _ := kept.Member.(string)
			endpointName, rest, _ := strings.Cut(name, " ")
			if endpoint := settings.endpoints[endpointName]; endpoint != nil && !strings.HasPrefix(rest, fingerprint(endpoint)) && ctx.Err() == nil {
				all.Go(func() error { return d.publishIfAuthentic(ctx, settings, at, endpoint, name) })
			}
		}
		after = page[len(page)-1].Score
		if failure = errors.Join(failure, all.Wait(), ctx.Err()); failure == nil {
			done = after
		}
	}
}

// publishIfAuthentic removes a kept request once Kafka has its events. One that is not stays, as the secrets may change again.
func (d *drain) publishIfAuthentic(ctx context.Context, settings *Settings, at shelf, endpoint *bridge.Endpoint, name string) error {
	sealed, err := at.redis().HGet(ctx, at.entries(), name).Bytes()
	if errors.Is(err, redis.Nil) { // Another replica was first.
		return nil
	} else if err != nil {
		return err
	}
	events, authentic := authenticEvents(settings.keys[endpoint.Name], at.prefix+name, sealed, endpoint)
	if !authentic {
		return nil
	}
	publishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.timeouts.Kafka)
	defer cancel()
	for _, result := range d.pipeline.Ingest(publishing, events) {
		if d.observer.Recovered(result); result.Outcome == bridge.Unavailable {
			err = result.Err
		}
	}
	if err != nil {
		return err
	}
	return at.change(ctx, settings.rejected, name, "")
}

// authenticEvents returns those of an entry that opens, is signed with one of the endpoint's secrets, and is of its accounts.
func authenticEvents(keys keyring, place string, sealed []byte, endpoint *bridge.Endpoint) (events []bridge.Event, authentic bool) {
	payload, errOpen := unseal(keys, place, sealed)
	values, errHeader := url.ParseQuery(string(payload.Kept))
	header := http.Header(values)
	signatures, signs := endpoint.Auth.(bridge.Reverifier)
	if errOpen != nil || errHeader != nil || !signs ||
		signatures.Reverify(bridge.Request{Endpoint: endpoint, HTTP: &http.Request{Header: header}, Body: payload.Body, Received: payload.Received}) != nil {
		return nil, false
	}
	payload.Endpoint, payload.Kept, payload.Name = endpoint, endpoint.Provider.Keep(header), place
	events, err := endpoint.OwnEvents(bridge.Parse(payload))
	return events, err == nil
}
