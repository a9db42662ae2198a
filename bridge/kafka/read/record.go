package read

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/hookbus/hookbus/bridge/internal/jsonpass"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/schema"
)

// Record is a message read from Kafka.
type Record struct {
	kafka.TopicPartition
	Offset int64
	// Published is the record's Kafka timestamp.
	Published  time.Time
	Key, Value []byte
	Headers    []protocol.Header
}

// Event is schema.Decode of the record's value, several times faster: it spares
// encoding/json the payload, which the bridge writes last. Data is part of Value.
func (r Record) Event() (schema.Event, error) {
	head, data := split(r.Value)
	if !jsontext.Value(data).IsValid(jsonpass.Lenient...) {
		return schema.Decode(r.Value)
	}
	event, err := schema.Decode(slices.Concat(head, []byte("0}")))
	if err != nil {
		return schema.Decode(r.Value)
	}
	event.Data = slices.Clip(bytes.TrimSpace(data))
	return event, nil
}

// Line returns the record's value on one line. Numbers and strings keep their
// spelling, but for the controls that JSON allows and a terminal could obey.
func (r Record) Line() ([]byte, error) {
	line, err := jsontext.AppendFormat(make([]byte, 0, len(r.Value)+1), r.Value, append(slices.Clip(jsonpass.Lenient), jsontext.PreserveRawStrings(true))...)
	if bytes.IndexByte(line, 0xC2) >= 0 { // In UTF-8 they all begin so.
		line = controls.ReplaceAllFunc(line, func(control []byte) []byte { return fmt.Appendf(nil, `\u%04x`, control[1]) })
	}
	return append(line, '\n'), err
}

var controls = regexp.MustCompile(`[\x{80}-\x{9f}]`)

// split cuts an envelope before its data, and drops the closing brace. A
// quotation mark within an attribute is escaped, so cannot mislead. For a record
// of another form, data is nil or not JSON.
func split(value []byte) (head, data []byte) {
	const mark = `,"data":`
	i := bytes.Index(value, []byte(mark))
	if i < 0 || value[len(value)-1] != '}' {
		return value, nil
	}
	return value[:i+len(mark)], value[i+len(mark) : len(value)-1]
}
