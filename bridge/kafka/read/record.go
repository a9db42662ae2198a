package read

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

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
	Headers    []kgo.RecordHeader
}

// NewRecord returns a record that shares the bytes of the fetch it came in.
func NewRecord(r *kgo.Record) Record {
	return Record{kafka.TopicPartition{Topic: r.Topic, Partition: int(r.Partition)}, r.Offset, r.Timestamp, r.Key, r.Value, r.Headers}
}

// Clone returns a copy that does not keep the rest of its fetch in memory.
func (r Record) Clone() Record {
	r.Key, r.Value, r.Headers = slices.Clone(r.Key), slices.Clone(r.Value), slices.Clone(r.Headers)
	for i, header := range r.Headers {
		r.Headers[i] = kgo.RecordHeader{Key: strings.Clone(header.Key), Value: slices.Clone(header.Value)}
	}
	return r
}

// Head returns the part of the value that has the attributes.
func (r Record) Head() []byte {
	head, _ := split(r.Value)
	return head
}

// Attributes returns the event without its payload. In a record laid out as the
// bridge does it, the payload is not even read.
func (r Record) Attributes() (schema.Event, error) {
	value := r.Value
	if head, data := split(value); data != nil && bytes.HasPrefix(head, []byte(`{"specversion":`)) && bytes.HasSuffix(head, []byte(`"application/json","data":`)) {
		value = slices.Concat(head, []byte("0}"))
	}
	event, err := schema.Decode(value)
	if err != nil {
		event, err = schema.Decode(r.Value)
	}
	event.Data, event.DataBase64 = nil, nil
	return event, err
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

// AppendLine appends the record's value on one line. Numbers and strings keep their
// spelling, but for the controls that JSON allows and a terminal could obey.
func (r Record) AppendLine(dst []byte) ([]byte, error) {
	line, err := jsontext.AppendFormat(dst, r.Value, append(slices.Clip(jsonpass.Lenient), jsontext.PreserveRawStrings(true))...)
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
