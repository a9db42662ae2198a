package schema

import (
	"reflect"
	"strconv"
	"time"
)

// attribute writes one field of Event as a member of the envelope.
type attribute struct {
	index int
	// member is the text before the value: ,"name":
	member string
	// append leaves out a value that is absent.
	append func(dst []byte, member string, field reflect.Value) []byte
}

// attributes follows from the declaration of Event: every field but the payload, in order.
var attributes = func() (all []attribute) {
	for field := range reflect.TypeFor[Event]().Fields() {
		if field.Type.Kind() != reflect.Slice {
			all = append(all, attribute{field.Index[0], `,"` + field.Tag.Get("json") + `":`, appenderFor(field.Type)})
		}
	}
	return all
}()

func appenderFor(fieldType reflect.Type) func([]byte, string, reflect.Value) []byte {
	switch {
	case fieldType.Kind() == reflect.String:
		return func(dst []byte, member string, field reflect.Value) []byte {
			return appendText(dst, member, field.String())
		}
	case fieldType == reflect.TypeFor[time.Time]():
		return func(dst []byte, member string, field reflect.Value) []byte {
			t, _ := reflect.TypeAssert[time.Time](field)
			return appendTime(dst, member, t)
		}
	case fieldType == reflect.TypeFor[*int32]():
		return func(dst []byte, member string, field reflect.Value) []byte {
			if field.IsNil() {
				return dst
			}
			return strconv.AppendInt(append(dst, member...), field.Elem().Int(), 10)
		}
	case fieldType.Kind() == reflect.Int32:
		return func(dst []byte, member string, field reflect.Value) []byte {
			if field.IsZero() {
				return dst
			}
			return strconv.AppendInt(append(dst, member...), field.Int(), 10)
		}
	case fieldType.Kind() == reflect.Bool:
		return func(dst []byte, member string, field reflect.Value) []byte {
			if !field.Bool() {
				return dst
			}
			return append(append(dst, member...), "true"...)
		}
	}
	panic("schema: an attribute cannot be a " + fieldType.String())
}
