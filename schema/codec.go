package schema

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"
	"unicode/utf8"
)

// ErrNotEnvelope is wrapped by the error for a record that hookbus did not write.
var ErrNotEnvelope = errors.New("not a hookbus envelope")

// Decode reads a Kafka record's value. Attributes that it does not know are
// ignored, so that a consumer keeps working when the bridge adds one.
func Decode(value []byte) (Event, error) {
	var record struct {
		SpecVersion string `json:"specversion"`
		Event
	}
	e := &record.Event
	if scan(value, e) {
		record.SpecVersion = "1.0"
	} else {
		*e = Event{}
		if err := json.Unmarshal(value, &record); err != nil {
			return Event{}, fmt.Errorf("%w: %w", ErrNotEnvelope, err)
		}
	}
	switch {
	case record.SpecVersion != "1.0":
		return Event{}, fmt.Errorf("%w: specversion is not 1.0", ErrNotEnvelope)
	case e.ID == "" || e.Source == "" || e.Type == "" || e.Time.IsZero() || e.TimeSource == "":
		return Event{}, fmt.Errorf("%w: id, source, type, time or timesource is missing", ErrNotEnvelope)
	}
	return *e, nil
}

// MarshalJSON returns the envelope. encoding/json compacts what it returns and
// escapes HTML in it; use AppendJSON where Data must keep its bytes.
func (e Event) MarshalJSON() ([]byte, error) {
	return e.AppendJSON(nil), nil
}

// AppendJSON appends the envelope to dst. Data, which must be valid JSON, is
// copied byte for byte.
func (e *Event) AppendJSON(dst []byte) []byte {
	return append(append(e.AppendHead(dst), e.Data...), '}')
}

// AppendHead appends all that precedes Data in the envelope. With Data and a
// closing brace after it, a writer has the whole, and need not copy Data.
func (e *Event) AppendHead(dst []byte) []byte {
	dst = append(dst, opening...)
	fields := reflect.ValueOf(e).Elem()
	for _, attribute := range attributes {
		dst = attribute.append(dst, attribute.member, fields.Field(attribute.index))
	}
	if len(e.Data) > 0 {
		return append(dst, beforeData...)
	}
	// An SDK parses what is labelled as JSON, so a quarantined body has that label only if it can.
	contentType := "application/octet-stream"
	if utf8.Valid(e.DataBase64) && json.Valid(e.DataBase64) {
		contentType = "application/json"
	}
	dst = appendText(dst, `,"datacontenttype":`, contentType)
	dst = append(dst, `,"data_base64":"`...)
	return append(base64.StdEncoding.AppendEncode(dst, e.DataBase64), '"')
}

// appendText appends a string attribute, unless it is empty.
func appendText(dst []byte, name, value string) []byte {
	if value == "" {
		return dst
	}
	dst = append(append(dst, name...), '"')
	start := 0
	for i := range len(value) {
		switch c := value[i]; {
		case c == '"' || c == '\\':
			dst, start = append(append(dst, value[start:i]...), '\\'), i
		case c < ' ':
			dst = fmt.Appendf(append(dst, value[start:i]...), `\u%04x`, c)
			start = i + 1
		}
	}
	return append(append(dst, value[start:]...), '"')
}

// appendTime writes t in TimeLayout, unless it is zero. It pads RFC 3339, which the time package
// formats several times faster than any other layout.
func appendTime(dst []byte, name string, t time.Time) []byte {
	if t.IsZero() {
		return dst
	}
	dst = append(append(dst, name...), '"')
	start := len(dst)
	dst = t.UTC().AppendFormat(dst, time.RFC3339Nano)
	dst = dst[:len(dst)-len("Z")]
	const zero = "0000-00-00T00:00:00.000000000Z\""
	return append(dst, zero[min(len(dst)-start, len(TimeLayout)-1):]...)
}
