package jsonpass

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// member is an object's member while the object is being sorted.
type member struct {
	// prefix is the first eight bytes of its name, as a number that sorts as they do.
	prefix uint64
	// index is its node, and place its position among the members.
	index, place int32
}

// orders remembers how objects were sorted, by a hash of their names: a sender
// repeats a few shapes. An order is only a guess, which is checked before use.
type orders [1 << shapeBits][]uint8

const shapeBits = 10

// sortedMembers returns an object's members but those named omit, in the order of
// their names. Those of one name keep their order, as it decides which one counts.
// The result is pushed on doc.members, for the caller to pop.
func (v Value) sortedMembers(omit string) []member {
	doc, nodes := v.doc, v.doc.nodes
	members, base, shape := doc.members, len(doc.members), uint64(0)
	for i, end := v.index+1, nodes[v.index].next; i < end; i = nodes[i].next {
		if name := (Value{doc, i}).name(); omit == "" || string(name) != omit {
			m := member{prefix(name), i, int32(len(members) - base)}
			members, shape = append(members, m), (shape+m.prefix)*0x9E3779B97F4A7C15
		}
	}
	doc.members, members = members, members[base:]
	order := &doc.orders[shape>>(64-shapeBits)]
	if guess := doc.arrange(members, *order); guess != nil {
		return guess
	}
	slices.SortFunc(members, doc.compare)
	if len(members) <= math.MaxUint8 {
		*order = (*order)[:0]
		for _, m := range members {
			*order = append(*order, uint8(m.place))
		}
	}
	return members
}

// arrange returns members in the given order, or nil if that does not sort them.
func (d *Document) arrange(members []member, order []uint8) []member {
	if len(order) != len(members) {
		return nil
	}
	base := len(d.members)
	d.members = slices.Grow(d.members, len(members))[:base+len(members)]
	arranged := d.members[base:]
	for i, place := range order {
		arranged[i] = members[place]
		if i > 0 && arranged[i-1].prefix >= arranged[i].prefix && d.compare(arranged[i-1], arranged[i]) > 0 {
			return nil
		}
	}
	return arranged
}

func (d *Document) compare(a, b member) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}
	return cmp.Or(bytes.Compare(Value{d, a.index}.name(), Value{d, b.index}.name()), cmp.Compare(a.index, b.index))
}

func prefix(name []byte) uint64 {
	if cap(name) < 8 {
		name = append(make([]byte, 0, 8), name...)
	}
	return binary.BigEndian.Uint64(name[:8]) &^ (math.MaxUint64 >> (8 * len(name)))
}
