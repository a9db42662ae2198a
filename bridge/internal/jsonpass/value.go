package jsonpass

import (
	"bytes"
	"encoding/json/jsontext"
	"iter"
)

// Value is a place in a Document. The zero Value is an absent one, on which
// every method is safe, so look-ups chain without checks.
type Value struct {
	doc   *Document
	index int32
}

// Raw returns the value's JSON text as written, or nil if it is absent.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	return v.doc.at(v.doc.nodes[v.index].text)
}

// Replace returns a copy of the document's text with another value in this
// one's place, which must not be absent.
func (v Value) Replace(raw string) []byte { return v.doc.Edited(Edit{v, raw}) }

// kind returns the first byte of the value's text; an absent value is like null.
func (v Value) kind() byte {
	if v.doc == nil {
		return 'n'
	}
	return v.doc.src[v.doc.nodes[v.index].text.start]
}

// IsNull reports whether the value is null or absent.
func (v Value) IsNull() bool { return v.kind() == 'n' }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v.kind() == '{' }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v.kind() == '[' }

// IsEmpty reports whether the value is an object or array with nothing in it.
func (v Value) IsEmpty() bool {
	return (v.IsObject() || v.IsArray()) && v.doc.nodes[v.index].next == v.index+1
}

// Children yields an array's elements or the values of an object's members.
func (v Value) Children() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.doc == nil {
			return
		}
		nodes := v.doc.nodes
		for i := v.index + 1; i < nodes[v.index].next; i = nodes[i].next {
			if !yield(Value{v.doc, i}) {
				return
			}
		}
	}
}

// Get returns an object's member. Of two with one name it takes the last, as
// most parsers that consumers use do.
func (v Value) Get(name string) (found Value) {
	if !v.IsObject() {
		return Value{}
	}
	nodes := v.doc.nodes
	for i := v.index + 1; i < nodes[v.index].next; i = nodes[i].next {
		n := &nodes[i]
		if (n.escapes > 0 || int(n.name.end-n.name.start) == len(name)+len(`""`)) && string(Value{v.doc, i}.name()) == name {
			found = Value{v.doc, i}
		}
	}
	return found
}

// name returns a member's name in canonical spelling, without its quotes.
func (v Value) name() []byte {
	n := &v.doc.nodes[v.index]
	if n.escapes > 0 {
		at := v.doc.respelled[n.escapes-1]
		return v.doc.names[at.start:at.end]
	}
	return v.doc.src[n.name.start+1 : n.name.end-1]
}

// Scalar is like Text, but also returns true and false.
func (v Value) Scalar() string {
	switch v.kind() {
	case 't':
		return "true"
	case 'f':
		return "false"
	}
	return v.Text()
}

// Text returns a string's content or a number as written. For anything else,
// including a string that is not Unicode, it returns "".
func (v Value) Text() string {
	raw := v.Raw()
	switch kind := v.kind(); {
	case kind == '-' || '0' <= kind && kind <= '9':
		return v.doc.keep(raw)
	case kind != '"':
		return ""
	case bytes.IndexByte(raw, '\\') < 0:
		return v.doc.keep(raw[1 : len(raw)-1])
	}
	text, err := jsontext.AppendUnquote(nil, raw)
	if err != nil {
		return ""
	}
	return string(text)
}

// keep is string(text), but lets short texts share an allocation.
func (d *Document) keep(text []byte) string {
	const shared = 1 << 10
	if d.texts.Cap()-d.texts.Len() < len(text) {
		d.texts.Reset() // Earlier strings keep their bytes.
		d.texts.Grow(max(len(text), shared))
	}
	start := d.texts.Len()
	d.texts.Write(text)
	return d.texts.String()[start:]
}
