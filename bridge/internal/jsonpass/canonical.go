package jsonpass

import "encoding/json/jsontext"

// AppendCanonical appends the one spelling shared by all values that are equal
// as JSON: no white space, members sorted by the bytes of their names, strings
// with the fewest escapes, and numbers as written. It leaves out the members
// at omit, which may be nil.
//
// Event ids are hashes of this form, so it can never change.
func (v Value) AppendCanonical(dst []byte, omit Path) []byte {
	switch kind := v.kind(); {
	case v.doc == nil:
		return append(dst, "null"...)
	case kind == '{':
		return v.appendObject(dst, omit)
	case kind == '[':
		dst = append(dst, '[')
		for element := range v.Children() {
			dst = append(element.AppendCanonical(dst, nil), ',')
		}
		return closeWith(dst, ']')
	case kind == '"' && v.doc.nodes[v.index].escapes != 0:
		return appendCanonicalString(dst, v.Raw())
	}
	return append(dst, v.Raw()...)
}

func (v Value) appendObject(dst []byte, omit Path) []byte {
	doc := v.doc
	base := len(doc.members) // Enclosing objects hold what lies below.
	dst = append(dst, '{')
	for _, m := range v.sortedMembers(omit) {
		// In ASCII, { and [ differ by the bit of the space.
		if n := &doc.nodes[m.index]; n.escapes == 0 && n.name.end+1 == n.text.start && doc.src[n.text.start]|' ' != '{' {
			dst = append(dst, doc.src[n.name.start:n.text.end]...) // A scalar member, already canonical.
		} else {
			child := Value{doc, m.index}
			dst = append(append(append(dst, '"'), child.name()...), '"', ':')
			below, _ := omit.after(child.name(), false)
			dst = child.AppendCanonical(dst, below)
		}
		dst = append(dst, ',')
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
	text, err := jsontext.AppendUnquote(make([]byte, 0, 256), quoted)
	if err != nil {
		// An unpaired surrogate. Replacing it would make distinct strings equal.
		return append(dst, quoted...)
	}
	dst, _ = jsontext.AppendQuote(dst, text) // It fails only on what Unquote refuses.
	return dst
}
