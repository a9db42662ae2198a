package buffer

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	registryKey = keyPrefix + "deployments"

	// A running replica renews its registration every renewEvery. One that has not for
	// runningFor is taken to be gone.
	renewEvery = 2 * time.Second
	runningFor = 10 * time.Second
	// registrationLifetime is how long Redis remembers a deployment that is gone.
	registrationLifetime = 30 * 24 * time.Hour
)

//go:embed lua/register.lua
var registerScript string

// registration is what some replicas have told Redis about themselves.
type registration struct {
	Owner
	// holds has the names of their endpoints, and of their keys.
	holds []string
	// first and last are how long ago it was made, and last renewed.
	first, last time.Duration
}

func (r registration) field() string { return strings.Join(r.holds, ",") + r.suffix() }

func (r registration) running() bool { return r.last < runningFor }

// registry is the deployments that use a Redis, or lately did. It decides whose a queue is.
type registry []registration

// owns reports whether the events that were stored for one owner are another's to publish.
// They are if both have the same cluster, or if the first one's addresses have come to lead
// to the second one's cluster: it was rebuilt, or had not been reached yet.
//
// Until me has reached Kafka, it is a presumption, good only for counting.
func (r registry) owns(me, stored Owner) bool {
	cluster := me.Cluster
	if !me.reached() {
		cluster = r.clusterAt(me)
	}
	switch {
	case !me.sameScope(stored):
		return false
	case me == stored, cluster != "" && cluster == stored.Cluster:
		return true
	case cluster == "":
		return !stored.reached() && me.sharesBroker(stored) && !r.at(me).anyReached()
	}
	return r.clusterAt(stored) == cluster && (!me.reached() || !r.at(stored).anyWaiting())
}

// at returns the registrations that list any of an owner's addresses.
func (r registry) at(o Owner) registry {
	return slices.DeleteFunc(slices.Clone(r), func(g registration) bool { return !g.sharesBroker(o) })
}

func (r registry) anyReached() bool { return slices.ContainsFunc(r, registration.reached) }

// anyWaiting reports whether a running replica has yet to find out where its addresses lead it.
func (r registry) anyWaiting() bool {
	return slices.ContainsFunc(r, func(g registration) bool { return !g.reached() && g.running() })
}

// clusterAt returns the last of the clusters that have followed one another at an owner's addresses.
// It returns "" if there was none, or if there were ever two at once, as in two networks.
func (r registry) clusterAt(o Owner) string {
	there := slices.DeleteFunc(r.at(o), func(g registration) bool { return !g.reached() })
	if len(there) == 0 {
		return ""
	}
	slices.SortFunc(there, func(a, b registration) int { return cmp.Compare(b.first, a.first) })
	current := there[0]
	for _, next := range there[1:] {
		switch {
		case next.Cluster == current.Cluster:
			current.last = min(current.last, next.last)
		case current.running(), current.last < next.first:
			return ""
		default:
			current = next
		}
	}
	return current.Cluster
}

// claimants returns the running replicas whose queue it is.
func (r registry) claimants(q *queue) registry {
	return slices.DeleteFunc(slices.Clone(r), func(g registration) bool {
		return !g.running() || !slices.Contains(g.holds, q.endpoint) || !r.owns(g.Owner, q.owner)
	})
}

// canOpen reports whether any of the replicas has the key that sealed an entry.
func (r registry) canOpen(sealed []byte) bool {
	return slices.ContainsFunc(r, func(g registration) bool { return slices.Contains(g.holds, keyName(sealed)) })
}

// registry returns the registrations.
func (s *server) registry(ctx context.Context) (registry, error) { return s.register(ctx, "", "", 0) }

// register renews one registration, and ends another as of some time ago. Either may be "".
func (s *server) register(ctx context.Context, renew, end string, ago time.Duration) (r registry, err error) {
	args := []any{renew, end, ago.Milliseconds(), registrationLifetime.Milliseconds(), runningFor.Milliseconds()}
	reply, err := s.eval(ctx, registerScript, []string{bytesKey, registryKey}, args).StringSlice()
	if err != nil {
		return nil, err
	}
	now, _ := strconv.ParseInt(reply[0], 10, 64) // The script wrote it.
	for pair := range slices.Chunk(reply[1:], 2) {
		var first, last int64
		_, _ = fmt.Sscan(pair[1], &first, &last) // What cannot be read is as good as old.
		holds, owner := cutOwner(pair[0])
		r = append(r, registration{
			Owner: owner, holds: strings.Split(holds, ","),
			first: time.Duration(now-first) * time.Millisecond, last: time.Duration(now-last) * time.Millisecond,
		})
	}
	return r, nil
}

// registrar keeps one replica's registration current.
type registrar struct {
	registration
	with               *server
	renewed, confirmed time.Time
}

// renew does nothing while the registration is recent and right.
func (r *registrar) renew(ctx context.Context, at *location, settings *Settings) error {
	next := registration{Owner: at.owner, holds: settings.holds}
	if r.with == at.server && r.field() == next.field() && time.Since(r.renewed) < renewEvery {
		return nil
	}
	var end string
	if r.with == at.server && r.sameScope(next.Owner) && r.Cluster != next.Cluster {
		end = r.field() // The replica has seen its addresses lead elsewhere, so that cluster ended when it was last seen.
	}
	if _, err := at.server.register(ctx, next.field(), end, time.Since(r.confirmed)); err != nil {
		return err
	}
	*r = registrar{next, at.server, time.Now(), at.confirmed}
	return nil
}
