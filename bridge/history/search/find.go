package search

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

const (
	// A replica keeps at most maxSearches, each with its newest maxHits records.
	maxSearches = 128
	maxHits     = 400
	// A search is forgotten after searchIdle, or after searchAbandoned if its room is needed.
	searchIdle      = time.Minute
	searchAbandoned = 10 * time.Second
)

type searchKey struct {
	id string
	// related also finds the resources whose events refer to the id.
	related bool
}

// searches is those that somebody has lately asked about. One makes progress
// only while it is being asked about, so leaving its page cancels it.
type searches struct {
	mu   sync.Mutex
	jobs map[searchKey]*job
}

// job is a search. Everyone who looks for the same id shares it.
type job struct {
	searchKey
	asked time.Time
	// turn is held by the request that advances the job.
	turn chan struct{}

	stepSize   stepSize
	partitions string
	passes     []*pass
	// followed has, by key, the pass that reads all of a resource's events.
	followed  map[string]*pass
	hits      []history.Delivery
	truncated bool
}

// ErrTooMany refuses a search while the engine has all that it keeps.
var ErrTooMany = errors.New("too many searches are open; this one starts when another is closed")

// Find takes one step in the search for a resource and, with related, for those whose
// events refer to its id. It returns all that the search has found so far. leads has keys that are known to be of interest.
func (e *Engine) Find(ctx context.Context, id string, related bool, leads ...string) (Found, error) {
	j := e.searches.find(searchKey{id, related})
	if j == nil {
		return Found{}, ErrTooMany
	}
	select {
	case j.turn <- struct{}{}:
		defer func() { <-j.turn }()
	case <-ctx.Done():
		return Found{}, ctx.Err()
	}
	r, err := e.Recent.Current(ctx)
	if err == nil {
		err = j.advance(ctx, e, r, leads)
	}
	if err != nil && !errors.Is(err, ErrBusy) {
		return Found{}, err
	}
	result := j.result()
	result.Progress.Queued = err != nil
	return result, nil
}

func (s *searches) find(key searchKey) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.jobs[key] == nil {
		if len(s.jobs) == maxSearches && s.dropIdle(searchAbandoned) == maxSearches {
			return nil
		}
		if s.jobs == nil {
			s.jobs = map[searchKey]*job{}
		}
		s.jobs[key] = &job{searchKey: key, turn: make(chan struct{}, 1)}
	}
	s.jobs[key].asked = time.Now()
	return s.jobs[key]
}

// Expire forgets the searches that nobody has asked about for a minute.
func (e *Engine) Expire() {
	e.searches.mu.Lock()
	defer e.searches.mu.Unlock()
	e.searches.dropIdle(searchIdle)
}

func (s *searches) dropIdle(idle time.Duration) (left int) {
	maps.DeleteFunc(s.jobs, func(_ searchKey, j *job) bool { return time.Since(j.asked) > idle })
	return len(s.jobs)
}

// advance reads what has been published since the last step, and then further back.
func (j *job) advance(ctx context.Context, e *Engine, r *Recent, leads []string) error {
	if partitions := fingerprint(r.Spans); partitions != j.partitions {
		j.partitions, j.passes, j.followed, j.hits, j.truncated = partitions, nil, map[string]*pass{}, nil, false
		if j.related {
			j.passes = []*pass{newPassByMention(r.Spans, j.id)}
		}
		j.follow(e, r, j.id)
	}
	if leads = slices.DeleteFunc(slices.Clone(leads), func(key string) bool { return j.followed[key] != nil }); len(leads) > 0 {
		j.follow(e, r, leads...)
	}
	for _, p := range j.passes {
		p.update(r)
	}
	for j.stepSize.began = time.Now(); ; {
		j.followHits(e, r)
		p, unread := j.next()
		if p == nil || !j.stepSize.timeLeft() {
			return nil
		}
		if err := p.read(unread, func(v visitor) ([]read.Span, error) {
			return j.stepSize.read(ctx, e, r, unread, v)
		}, j.add); err != nil {
			return err
		}
	}
}

// next returns the pass to advance, and what it should read: anything fresh, or
// else the older records of the pass that has had the least attention.
func (j *job) next() (next *pass, unread []read.Span) {
	for _, p := range j.passes {
		if len(p.fresh) > 0 {
			return p, p.fresh
		}
		if len(p.older) > 0 && !j.truncated && (next == nil || p.done < next.done) {
			next, unread = p, p.older
		}
	}
	return next, unread
}

// followHits adds a pass for the resources that were found through a mention,
// once the last such pass is done. Their latest events may not mention the id.
func (j *job) followHits(e *Engine, r *Recent) {
	if j.truncated || len(j.passes[len(j.passes)-1].older) > 0 {
		return
	}
	var keys []string
	for _, hit := range j.hits {
		for _, key := range append(history.PaymentKeys(&hit.Event), hit.Event.Subject) {
			if key != "" && j.followed[key] == nil {
				keys = append(keys, key)
			}
		}
	}
	if len(keys) > 0 {
		j.follow(e, r, keys...)
	}
}

func (j *job) follow(e *Engine, r *Recent, keys ...string) {
	p := newPassByKey(e.topics, r.Spans, keys)
	for _, key := range keys {
		j.followed[key] = p
	}
	j.passes = append(j.passes, p)
}

// add keeps the hits in the order of publishing, each once.
func (j *job) add(d history.Delivery) {
	i, known := slices.BinarySearchFunc(j.hits, d, history.ByPublishing)
	if !known {
		j.hits = slices.Insert(j.hits, i, d)
	}
	if len(j.hits) > maxHits {
		j.hits, j.truncated = slices.Delete(j.hits, 0, 1), true
	}
}
