package jsonpass

import (
	"cmp"
	"slices"
)

// Edit puts other JSON text in a value's place.
type Edit struct {
	Value Value
	Raw   string
}

// Edited returns a copy of the document's text with the edits made. It leaves out
// the edit of an absent value, and of one that an earlier edit has replaced.
func (d *Document) Edited(edits ...Edit) (text []byte) {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return e.Value.doc == nil })
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Value.index, b.Value.index) })
	var from int32
	for _, edit := range edits {
		if at := d.nodes[edit.Value.index].text; at.start >= from {
			text, from = append(append(text, d.src[from:at.start]...), edit.Raw...), at.end
		}
	}
	return append(text, d.src[from:]...)
}
