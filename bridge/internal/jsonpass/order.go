package jsonpass

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// member is an object's member while the object is being sorted.
type member struct {
	// prefix is the first eight bytes of its name, as a number that sorts as they do.
	prefix uint64
	index  int32
}

// sortedMembers returns an object's members but those at omit, in the order of
// their names. Those of one name keep their order, as it decides which one counts.
// The result is pushed on doc.members, for the caller to pop.
func (v Value) sortedMembers(omit Path) []member {
	doc, base := v.doc, len(v.doc.members)
	for child := range v.Children() {
		name := child.name()
		if omit == nil || !omit.is(name) {
			var prefix [8]byte
			copy(prefix[:], name)
			doc.members = append(doc.members, member{binary.BigEndian.Uint64(prefix[:]), child.index})
		}
	}
	slices.SortFunc(doc.members[base:], doc.compare)
	return doc.members[base:]
}

func (d *Document) compare(a, b member) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}
	return cmp.Or(bytes.Compare(Value{d, a.index}.name(), Value{d, b.index}.name()), cmp.Compare(a.index, b.index))
}
