package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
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
	// Times has since and until as times, where they were given as how long ago.
	Times map[string]string `json:"times"`
}

func listEvents(ctx context.Context, s *session, values url.Values) (any, error) {
	query, times, err := s.readQuery(ctx, values)
	if err != nil {
		return nil, echo.NewHTTPError(http.StatusBadRequest, err.Error())
	}
	listed, err := s.search.List(ctx, query)
	result := page{[]row{}, listed.Older, listed.Newer, listed.Progress, times}
	for _, d := range listed.Events {
		r := rowOf(*d)
		if query.Topic == "" {
			r.Delivery = d.Key()
		}
		result.Rows = append(result.Rows, r)
	}
	return result, err
}

func (s *session) readQuery(ctx context.Context, values url.Values) (query search.Query, times map[string]string, err error) {
	field := func(name string) string { return strings.ToLower(input.Text(values.Get(name))) }
	query = search.Query{
		Filter: search.Filter{
			Endpoint: field("endpoint"), Type: field("type"), Status: field("status"), Action: field("action"), Result: field("result"), Topic: values.Get("topic"),
		},
		Before: values.Get("before"), After: values.Get("after"),
	}
	query.Limit, _ = strconv.Atoi(values.Get("limit"))
	if endpoint := s.Endpoints[query.Endpoint]; endpoint != nil {
		query.Provider = endpoint.Provider
	}
	if query.Topic != "" && !s.reads(ctx, query.Topic) {
		return query, nil, errors.New("the topic is neither in topics.yaml nor a group's dead-letter topic")
	}
	times = map[string]string{}
	for name, into := range map[string]**kafka.Moment{"since": &query.Since, "until": &query.Until} {
		if text := input.Text(values.Get(name)); text != "" {
			if *into, times[name], err = readMoment(text); err != nil {
				return query, nil, err
			}
		}
	}
	return query, times, nil
}

// readMoment also spells it so that it means the same later.
func readMoment(given string) (_ *kafka.Moment, lasting string, err error) {
	now := time.Now().Truncate(time.Second)
	for _, text := range []string{given, given + "Z"} { // The page shows times in UTC, without a zone.
		moment, err := kafka.ParseMoment(text, now)
		if err != nil {
			continue
		}
		if later, _ := kafka.ParseMoment(text, now.Add(time.Second)); later != moment {
			given = time.UnixMilli(int64(moment)).UTC().Format(time.DateTime)
		}
		return &moment, given, nil
	}
	return nil, "", errors.New("write the time as 2026-03-01 09:00, in UTC, or as how long ago, such as 2h")
}
