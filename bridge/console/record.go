package console

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/headers"
	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// maxIndented is the largest envelope that is indented. Deep nesting can make one grow a hundredfold.
const maxIndented = 128 << 10

// record is one record in full.
type record struct {
	row
	TraceParent string `json:"traceparent,omitempty"`
	// Envelope is text, as a browser that parsed it would round its numbers.
	Envelope string `json:"envelope"`
	// Body is a quarantined body.
	Body string `json:"body,omitempty"`
}

func showRecord(ctx context.Context, s *session, query url.Values) (any, error) {
	partition, errPartition := strconv.Atoi(query.Get("partition"))
	offset, errOffset := strconv.ParseInt(query.Get("offset"), 10, 64)
	place := kafka.TopicPartition{Topic: query.Get("topic"), Partition: partition}
	if errPartition != nil || errOffset != nil || !slices.Contains(s.Topics.Names(), place.Topic) {
		return nil, echo.NewHTTPError(http.StatusBadRequest, "give one of hookbus's topics, a partition and an offset")
	}
	var result *record
	err := s.records.take(ctx, func() error {
		spans, err := s.reader.Spans(ctx, []string{place.Topic}, kafka.Earliest, kafka.Latest)
		i := slices.IndexFunc(spans, func(span read.Span) bool {
			return span.TopicPartition == place && span.From <= offset && offset < span.To
		})
		if i < 0 {
			return err
		}
		spans[i].From, spans[i].To = offset, offset+1
		return read.Scanner{Reader: s.reader, FetchBytes: 16 << 10}.Scan(ctx, spans[i:i+1], func(r read.Record) error {
			result = recordOf(r)
			return nil
		})
	})
	if err == nil && result == nil {
		err = echo.NewHTTPError(http.StatusNotFound, fmt.Sprintf("%s has no record at offset %d; retention may have removed it", place, offset))
	}
	return result, err
}

func recordOf(r read.Record) *record {
	event, _ := r.Event() // A record that is no envelope has no body to show.
	result := &record{row: rowOf(summarise(r)), TraceParent: headers.Get(r.Headers, "traceparent"), Envelope: string(r.Value), Body: string(event.DataBase64)}
	var indented bytes.Buffer
	if event.ID != "" && len(r.Value) <= maxIndented && json.Indent(&indented, r.Value, "", "  ") == nil {
		result.Envelope = indented.String()
	}
	return result
}
