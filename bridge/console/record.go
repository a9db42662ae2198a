package console

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge/history/search"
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
	in := kafka.TopicPartition{Topic: query.Get("topic"), Partition: partition}
	if errPartition != nil || errOffset != nil || !s.reads(ctx, in.Topic) {
		return nil, echo.NewHTTPError(http.StatusBadRequest, "give one of hookbus's topics, a partition and an offset")
	}
	r, err := s.search.Record(ctx, in, offset)
	return recordOf(r), err
}

func recordOf(r read.Record) *record {
	event, _ := r.Event() // A record that is no envelope has no body to show.
	result := &record{row: rowOf(search.Summarise(r)), TraceParent: headers.Get(r.Headers, "traceparent"), Envelope: string(r.Value), Body: string(event.DataBase64)}
	var indented bytes.Buffer
	if event.ID != "" && len(r.Value) <= maxIndented && json.Indent(&indented, r.Value, "", "  ") == nil {
		result.Envelope = indented.String()
	}
	return result
}
