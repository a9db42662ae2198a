// Package console is the read-only web console: its page and the API behind it.
package console

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/topics"
)

//go:embed assets
var assets embed.FS

const (
	rateMinutes = 30
	// listed is how many of the newest events a list shows.
	listed = 50
)

// Console is the read-only API behind the page. It keeps no events of its own,
// so every replica shows the same.
type Console struct {
	Version string
	Reader  *read.Reader
	// Source returns the cluster and the topics in force.
	Source func() (kafka.Connection, topics.Set)
	Up     func(bridge.Server) bool
}

// Route adds the page and its API to a group, which must guard them.
func (c *Console) Route(g *echo.Group) {
	g.FileFS("/", "assets/index.html", assets)
	for _, name := range []string{"console.js", "console.css", "icon.svg"} {
		g.FileFS("/"+name, "assets/"+name, assets)
	}
	g.GET("/api/status", c.answer(c.status))
	g.GET("/api/events", c.answer(c.events))
	g.GET("/api/trace", c.answer(c.trace))
	g.GET("/api/record", c.answer(c.record))
	g.GET("/api/lag", c.answer(c.lag))
}

func (c *Console) answer(query func(context.Context, url.Values, topics.Set) (any, error)) echo.HandlerFunc {
	return func(e echo.Context) error {
		_, declared := c.Source()
		result, err := query(e.Request().Context(), e.QueryParams(), declared)
		if _, badRequest := errors.AsType[*echo.HTTPError](err); badRequest {
			return err
		}
		if err != nil {
			return echo.NewHTTPError(http.StatusBadGateway, err.Error())
		}
		return e.JSON(http.StatusOK, result)
	}
}

// status counts records by the minute from the offsets alone.
func (c *Console) status(ctx context.Context, _ url.Values, declared topics.Set) (any, error) {
	status := struct {
		Version     string    `json:"version"`
		Kafka       bool      `json:"kafka"`
		Redis       bool      `json:"redis"`
		Quarantined int64     `json:"quarantined"`
		Since       time.Time `json:"since"`
		PerMinute   []int64   `json:"perMinute"`
		Error       string    `json:"error,omitempty"`
	}{Version: c.Version, Kafka: c.Up(bridge.Kafka), Redis: c.Up(bridge.Redis), Since: time.Now().Truncate(time.Minute).Add((1 - rateMinutes) * time.Minute)}

	quarantine, err := c.Reader.Spans(ctx, []string{declared.Quarantine()}, kafka.Earliest, kafka.Latest)
	for _, span := range quarantine {
		status.Quarantined += span.To - span.From
	}
	var before int64
	for minute := 0; minute <= rateMinutes && err == nil; minute++ {
		var offsets []read.Span
		offsets, err = c.Reader.Spans(ctx, declared.Names(), kafka.At(status.Since.Add(time.Duration(minute)*time.Minute)), kafka.Latest)
		var sum int64
		for _, offset := range offsets {
			sum += offset.From
		}
		if minute > 0 {
			status.PerMinute = append(status.PerMinute, max(sum-before, 0))
		}
		before = sum
	}
	if err != nil { // Health matters most when Kafka cannot be read.
		status.PerMinute, status.Error = nil, err.Error()
	}
	return status, nil
}

// row is an event in a list: where it lies, and its attributes without its data.
type row struct {
	kafka.TopicPartition
	Offset    int64           `json:"offset"`
	Published time.Time       `json:"published"`
	Event     json.RawMessage `json:"event"`
	Late      bool            `json:"late,omitempty"`
	Copies    int             `json:"copies,omitempty"`
}

func rowOf(record read.Record) row {
	r := row{TopicPartition: record.TopicPartition, Offset: record.Offset, Published: record.Published}
	if event, err := record.Event(); err == nil {
		event.Data, event.DataBase64 = json.RawMessage("null"), nil
		r.Event = event.AppendJSON(nil)
	}
	return r
}

// events returns the newest events, newest first. The page passes back the ends
// that it was given, so that a poll reads only what is new.
func (c *Console) events(ctx context.Context, query url.Values, declared topics.Set) (any, error) {
	names := declared.Names()
	if query.Has("quarantine") {
		names = []string{declared.Quarantine()}
	}
	spans, err := c.Reader.Spans(ctx, names, kafka.Earliest, kafka.Latest)
	if err != nil {
		return nil, err
	}
	seen, ends := strings.Split(query.Get("after"), "."), make([]string, len(spans))
	for i := range spans {
		span := &spans[i]
		span.From, ends[i] = max(span.From, span.To-listed), strconv.FormatInt(span.To, 10)
		if len(seen) == len(spans) {
			after, _ := strconv.ParseInt(seen[i], 10, 64)
			span.From = max(span.From, after)
		}
	}
	var newest []read.Record
	err = read.Scanner{Reader: c.Reader}.Scan(ctx, spans, func(record read.Record) error {
		newest = append(newest[max(0, len(newest)+1-listed):], record)
		return nil
	})
	rows := []row{}
	for _, record := range slices.Backward(newest) {
		rows = append(rows, rowOf(record))
	}
	return map[string]any{"rows": rows, "ends": strings.Join(ends, ".")}, err
}

func (c *Console) trace(ctx context.Context, query url.Values, declared topics.Set) (any, error) {
	id := strings.TrimSpace(query.Get("id"))
	if id == "" {
		return nil, echo.NewHTTPError(http.StatusBadRequest, "give an id")
	}
	timeline, err := read.Scanner{Reader: c.Reader}.Trace(ctx, declared.Names(), id, query.Has("all"))
	if err != nil {
		return nil, err
	}
	rows := make([]row, len(timeline.Steps()))
	for i, step := range timeline.Steps() {
		rows[i] = rowOf(step.Record)
		rows[i].Late, rows[i].Copies = step.Late, step.Copies
	}
	return map[string]any{"rows": rows, "omitted": timeline.Omitted + timeline.Unreadable}, nil
}

// record returns an envelope as text, as a browser that parsed it would round its numbers.
func (c *Console) record(ctx context.Context, query url.Values, declared topics.Set) (any, error) {
	partition, errPartition := strconv.Atoi(query.Get("partition"))
	offset, errOffset := strconv.ParseInt(query.Get("offset"), 10, 64)
	if errPartition != nil || errOffset != nil || partition < 0 || !slices.Contains(declared.Names(), query.Get("topic")) {
		return nil, echo.NewHTTPError(http.StatusBadRequest, "give one of hookbus's topics, a partition and an offset")
	}
	span := read.Span{TopicPartition: kafka.TopicPartition{Topic: query.Get("topic"), Partition: partition}, From: offset, To: offset + 1}
	var records []read.Record
	err := read.Scanner{Reader: c.Reader}.Scan(ctx, []read.Span{span}, func(record read.Record) error {
		records = append(records, record)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(records) == 0 || records[0].Offset != offset {
		return nil, echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("%s has no record at offset %d", span.TopicPartition, offset))
	}
	envelope := bytes.NewBuffer(nil)
	if json.Indent(envelope, records[0].Value, "", "  ") != nil {
		envelope.Write(records[0].Value)
	}
	event, _ := records[0].Event() // A foreign record has no body to show.
	return map[string]string{"envelope": envelope.String(), "body": string(event.DataBase64)}, nil
}

func (c *Console) lag(ctx context.Context, _ url.Values, declared topics.Set) (any, error) {
	return admin.Groups{Reader: c.Reader}.Lag(ctx, declared.Names())
}
