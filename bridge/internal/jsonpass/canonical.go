package jsonpass

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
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
	case kind == '"' && v.doc.nodes[v.index].escapes != 0:
		return appendCanonicalString(dst, v.Raw())
	}
	return append(dst, v.Raw()...)
}

// member is an object's member while the object is being sorted: the first bytes
// of its name above its index, so that sorting numbers does nearly all the work.
type member uint64

// indexBits is room for the nodes of the largest body that can be configured.
const indexBits = 26

func (d *Document) member(m member) Value { return Value{d, int32(m & (1<<indexBits - 1))} }

func (v Value) appendObject(dst []byte, omit string) []byte {
	doc, nodes := v.doc, v.doc.nodes
	base := len(doc.members) // Enclosing objects hold what lies below.
	for i := v.index + 1; i < nodes[v.index].next; i = nodes[i].next {
		if name := (Value{doc, i}).name(); omit == "" || string(name) != omit {
			doc.members = append(doc.members, member(prefix(name)>>indexBits<<indexBits|uint64(i)))
		}
	}
	members := doc.members[base:]
	doc.sort(members)

	dst = append(dst, '{')
	for _, m := range members {
		child := doc.member(m)
		if n := &nodes[child.index]; n.escapes == 0 && n.name.end+1 == n.text.start && !child.IsObject() && !child.IsArray() {
			dst = append(dst, doc.src[n.name.start:n.text.end]...) // A scalar member, already canonical.
		} else {
			dst = append(append(append(dst, '"'), child.name()...), '"', ':')
			dst = child.AppendCanonical(dst, "")
		}
		dst = append(dst, ',')
	}
	doc.members = doc.members[:base]
	return closeWith(dst, '}')
}

// prefix returns a name's first eight bytes as a number that sorts as they do.
func prefix(name []byte) uint64 {
	if cap(name) < 8 {
		name = append(make([]byte, 0, 8), name...)
	}
	return binary.BigEndian.Uint64(name[:8]) &^ (math.MaxUint64 >> (8 * len(name)))
}

// sort orders members by name. Those of one name keep their order, as it
// decides which one counts.
func (d *Document) sort(members []member) {
	slices.Sort(members)
	for start, end := 0, 1; start < len(members); start, end = end, end+1 {
		for end < len(members) && members[end]>>indexBits == members[start]>>indexBits {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(members[start:end], func(a, b member) int {
				return cmp.Or(bytes.Compare(d.member(a).name(), d.member(b).name()), cmp.Compare(a, b))
			})
		}
	}
}

// closeWith ends a container whose every child was followed by a comma.
func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}

func appendCanonicalString(dst, quoted []byte) []byte {
	text, err := jsontext.AppendUnquote(make([]byte, 0, 256), quoted)
	if err != nil {
		// An unpaired surrogate. Replacing it would make distinct strings equal.
		return append(dst, quoted...)
	}
	dst, _ = jsontext.AppendQuote(dst, text) // It fails only on what Unquote refuses.
	return dst
}
