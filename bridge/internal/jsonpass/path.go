package jsonpass

import (
	"iter"
	"strconv"
	"strings"
)

// Path leads from a value to one inside it. Each step is a member's name, the
// index of an array's element, or * for the first member or element.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// At follows a path.
func (v Value) At(path Path) Value {
	for _, step := range path {
		switch {
		case step == "*":
			v = v.child(0)
		case !v.IsArray():
			v = v.Get(step)
		default:
			n, err := strconv.Atoi(step)
			if err != nil {
				return Value{}
			}
			v = v.child(n)
		}
	}
	return v
}

func (v Value) child(n int) Value {
	for child := range v.Children() {
		if n--; n == -1 {
			return child
		}
	}
	return Value{}
}

// Each finds the items of a batch.
type Each struct {
	// List leads to an array, and Item from each of its elements to the item.
	List, Item Path
}

// Items yields the items. An element that lacks its item stands in for it, so
// that none is passed over.
func (e *Each) Items(root Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		list := root.At(e.List)
		if !list.IsArray() {
			return
		}
		for element := range list.Children() {
			if item := element.At(e.Item); item.IsObject() {
				element = item
			}
			if !yield(element) {
				return
			}
		}
	}
}
