package jsonpass

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendCanonical appends the one spelling shared by all values that are equal
// as JSON: no white space, members sorted by the bytes of their names, strings
// with the fewest escapes, and numbers as written. An object's own members
// named omit are left out; deeper ones are not.
//
// Event ids are hashes of this form, so it can never change.
func (v Value) AppendCanonical(dst []byte, omit string) []byte {
	switch kind := v.kind(); {
	case v.doc == nil:
		return append(dst, "null"...)
	case kind == '{':
		return v.appendObject(dst, omit)
	case kind == '[':
		dst = append(dst, '[')
		for element := range v.Children() {
			dst = append(element.AppendCanonical(dst, ""), ',')
		}
		return closeWith(dst, ']')
	case kind == '"' && v.doc.nodes[v.index].escaped:
		return appendCanonicalString(dst, v.Raw())
	}
	return append(dst, v.Raw()...)
}

// member is an object's member while the object is being sorted.
type member struct {
	prefix uint64 // the name's first bytes, which settle most comparisons
	index  int32
}

func (v Value) appendObject(dst []byte, omit string) []byte {
	doc := v.doc
	base := len(doc.members) // Enclosing objects hold what lies below.
	for child := range v.Children() {
		if name := child.name(); omit == "" || string(name) != omit {
			var prefix [8]byte
			copy(prefix[:], name)
			doc.members = append(doc.members, member{binary.BigEndian.Uint64(prefix[:]), child.index})
		}
	}
	members := doc.members[base:]
	slices.SortFunc(members, func(a, b member) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		// Members of one name keep their order, as it decides which one counts.
		return cmp.Or(bytes.Compare(Value{doc, a.index}.name(), Value{doc, b.index}.name()), cmp.Compare(a.index, b.index))
	})

	dst = append(dst, '{')
	for _, m := range members {
		child := Value{doc, m.index}
		dst = append(append(append(dst, '"'), child.name()...), '"', ':')
		dst = append(child.AppendCanonical(dst, ""), ',')
	}
	doc.members = doc.members[:base]
	return closeWith(dst, '}')
}

// closeWith ends a container whose every child was followed by a comma.
func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

func appendCanonicalString(dst, quoted []byte) []byte {
	text, err := jsontext.AppendUnquote(nil, quoted)
	if err != nil {
		// An unpaired surrogate. Replacing it would make distinct strings equal.
		return append(dst, quoted...)
	}
	dst, _ = jsontext.AppendQuote(dst, text) // It fails only on what Unquote refuses.
	return dst
}
