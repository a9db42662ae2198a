package schema

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	opening    = `{"specversion":"1.0"`
	beforeData = `,"datacontenttype":"application/json","data":`
)

// scan reads an envelope that is spelled just as AppendJSON spells one, with no
// escapes in its attributes. Decoding is most of what a consumer does, and this is
// several times faster than encoding/json, to which it leaves any other record.
func scan(value []byte, e *Event) bool {
	rest, ok := bytes.CutPrefix(value, []byte(opening))
	fields := reflect.ValueOf(e).Elem()
	for _, attribute := range attributes {
		if after, present := bytes.CutPrefix(rest, []byte(attribute.member)); ok && present {
			rest, ok = scanValue(after, fields.Field(attribute.index))
		}
	}
	data, hasData := bytes.CutPrefix(rest, []byte(beforeData))
	data, closed := bytes.CutSuffix(data, []byte("}"))
	if !ok || !hasData || !closed || !json.Valid(data) {
		return false
	}
	e.Data = bytes.Clone(bytes.TrimSpace(data))
	return true
}

func scanValue(text []byte, field reflect.Value) (rest []byte, ok bool) {
	if field.Kind() == reflect.String || field.Kind() == reflect.Struct {
		text, opened := bytes.CutPrefix(text, []byte(`"`))
		content, rest, closed := bytes.Cut(text, []byte(`"`))
		if !opened || !closed || !isLiteral(content) {
			return nil, false
		}
		if t, isTime := reflect.TypeAssert[*time.Time](field.Addr()); isTime {
			return rest, t.UnmarshalText(content) == nil
		}
		field.SetString(string(content))
		return rest, true
	}
	end := max(bytes.IndexByte(text, ','), 0)
	word := string(text[:end])
	if field.Kind() == reflect.Bool {
		field.SetBool(true)
		return text[end:], word == "true"
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
	}
	n, err := strconv.ParseInt(word, 10, 32)
	reflect.Indirect(field).SetInt(n)
	return text[end:], err == nil && word == strconv.FormatInt(n, 10)
}

// isLiteral reports whether the content of a JSON string stands for itself.
func isLiteral(content []byte) bool {
	for _, c := range content {
		if c < ' ' || c == '\\' {
			return false
		}
	}
	return utf8.Valid(content)
}
