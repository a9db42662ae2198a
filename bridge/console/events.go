package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge/history/search"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/kafka"
)

// page is a search.Page.
type page struct {
	Rows     []row           `json:"rows"`
	Older    string          `json:"older"`
	Newer    string          `json:"newer"`
	Progress search.Progress `json:"progress"`
}

func listEvents(ctx context.Context, s *session, values url.Values) (any, error) {
	query, err := s.readQuery(values)
	if err != nil {
		return nil, echo.NewHTTPError(http.StatusBadRequest, err.Error())
	}
	listed, err := s.search.List(ctx, query)
	result := page{[]row{}, listed.Older, listed.Newer, listed.Progress}
	for _, d := range listed.Events {
		r := rowOf(*d)
		if query.Topic == "" {
			r.Delivery = d.Key()
		}
		result.Rows = append(result.Rows, r)
	}
	return result, err
}

func (s *session) readQuery(values url.Values) (search.Query, error) {
	field := func(name string) string { return strings.ToLower(input.Text(values.Get(name))) }
	query := search.Query{
		Filter: search.Filter{Endpoint: field("endpoint"), Type: field("type"), Status: field("status"), Topic: values.Get("topic")},
		Before: values.Get("before"), After: values.Get("after"),
	}
	query.Limit, _ = strconv.Atoi(values.Get("limit"))
	if endpoint := s.Endpoints[query.Endpoint]; endpoint != nil {
		query.Provider = endpoint.Provider
	}
	if query.Topic != "" && !slices.Contains(s.Topics.Names(), query.Topic) {
		return query, errors.New("the topic is not in topics.yaml")
	}
	until := input.Text(values.Get("until"))
	if until == "" {
		return query, nil
	}
	for _, text := range []string{until, until + "Z"} { // The page shows times in UTC, without a zone.
		if moment, err := kafka.ParseMoment(text, time.Now()); err == nil {
			query.Until = &moment
			return query, nil
		}
	}
	return query, errors.New("write the time as 2026-03-01 09:00, in UTC, or as how long ago, such as 2h")
}
