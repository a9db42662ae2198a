package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// PageSize is the most events that a page has.
const PageSize = 50

// Query asks for a page.
type Query struct {
	Filter
	// Before and After are a page's Older and Newer. Until and Since, if not nil, stand in for an empty one.
	Before, After string
	Until, Since  *kafka.Moment
	// Limit, if above zero, makes the page shorter.
	Limit int
}

// Page is some matching events, newest first.
type Page struct {
	Events []*history.Delivery
	// Older continues the list, and is empty at its end. Newer asks for what has been published since.
	Older, Newer string
	Progress     Progress
}

// List reads back from the newest records until it has a page, or its time is up.
func (e *Engine) List(ctx context.Context, query Query) (Page, error) {
	r, err := e.Recent.Current(ctx)
	if err != nil {
		return Page{}, err
	}
	spans := slices.DeleteFunc(slices.Clone(r.Spans), func(span read.Span) bool { return !query.covers(e.topics, span.Topic) })
	if err := e.narrow(ctx, spans, &query); err != nil {
		return Page{}, err
	}
	w := newWalk(newMatcher(query.Filter), spans, min(cmp.Or(max(query.Limit, 0), PageSize), PageSize))
	page, total := Page{Newer: formatBookmark(spans, w.offsets())}, w.left()
	for size := (stepSize{began: time.Now()}); !w.done() && size.timeLeft() && err == nil; {
		err = w.read(func(unread []read.Span, v visitor) ([]read.Span, error) {
			return size.read(ctx, e, r, unread, v)
		})
	}
	if err != nil && !errors.Is(err, ErrBusy) {
		return Page{}, err
	}
	page.Events, page.Progress = w.rows, Progress{w.done(), total - w.left(), w.left(), err != nil}
	if w.left() > 0 {
		page.Older = formatBookmark(spans, w.offsets())
	}
	return page, nil
}

// narrow cuts the spans down to the part that the query asks for.
func (e *Engine) narrow(ctx context.Context, spans []read.Span, query *Query) error {
	before, errBefore := parseBookmark(spans, query.Before)
	after, errAfter := parseBookmark(spans, query.After)
	err := cmp.Or(errBefore, errAfter)
	if err == nil && query.Until != nil && before == nil {
		before, err = e.offsetsAt(ctx, spans, *query.Until)
	}
	if err == nil && query.Since != nil && after == nil {
		after, err = e.offsetsAt(ctx, spans, *query.Since)
	}
	if err != nil {
		return err
	}
	for i := range spans {
		if before != nil {
			spans[i].To = min(spans[i].To, before[i])
		}
		if after != nil {
			spans[i].From = max(spans[i].From, after[i])
		}
		spans[i].To = max(spans[i].To, spans[i].From)
	}
	return nil
}

func (e *Engine) offsetsAt(ctx context.Context, spans []read.Span, moment kafka.Moment) ([]int64, error) {
	offsets := make([]int64, len(spans))
	return offsets, e.records.take(ctx, func() error {
		all, err := e.reader.Spans(ctx, read.TopicsOf(spans), kafka.Latest, moment)
		for _, at := range all {
			if i := slices.IndexFunc(spans, func(span read.Span) bool { return span.TopicPartition == at.TopicPartition }); i >= 0 {
				offsets[i] = at.To
			}
		}
		return err
	})
}
