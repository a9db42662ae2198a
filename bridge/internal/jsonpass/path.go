package jsonpass

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Path leads from a value to one inside it. Each step is a member's name, the
// index of an array's element, or * for the first member or element. A name with
// dots takes a step for each of its parts.
type Path []string

// maxPath is the length of the longest path, in bytes.
const maxPath = 200

// ParsePath reads steps that are joined by dots. It refuses the signs of other path languages.
func ParsePath(text string) (Path, error) {
	path := Path(strings.Split(text, "."))
	if len(text) > maxPath || slices.ContainsFunc(path, func(step string) bool {
		return step == "" || step != "*" && strings.ContainsAny(step, "[]{}()*$/\\|,'\" \t\n")
	}) {
		return nil, fmt.Errorf("%q is not a path; join member names with dots, as in data.object.id", text)
	}
	return path, nil
}

// Paths returns the paths that are written in a program's own source.
func Paths(texts ...string) []Path {
	paths := make([]Path, len(texts))
	for i, text := range texts {
		paths[i] = strings.Split(text, ".")
	}
	return paths
}

// Covers reports whether another path is at or below this one, as a Filter would judge it.
func (p Path) Covers(other Path) bool {
	return len(p) <= len(other) && slices.EqualFunc(p, other[:len(p)], selects)
}

// selects reports whether a step of a filter's path stands for a name.
func selects(step, name string) bool { return step == "*" || strings.EqualFold(step, name) }

// AppendPaths appends the path of every member inside a value that lies at a path. An array stands for its elements.
func (v Value) AppendPaths(paths []Path, at Path) []Path {
	for child := range v.Children() {
		path := at
		if v.IsObject() {
			path = slices.Concat(at, strings.Split(string(child.name()), "."))
			paths = append(paths, path)
		}
		paths = child.AppendPaths(paths, path)
	}
	return paths
}

func (p Path) String() string { return strings.Join(p, ".") }

// HasIndex reports whether a step could choose among an array's elements.
func (p Path) HasIndex() bool {
	return slices.ContainsFunc(p, func(step string) bool { return strings.Trim(step, "0123456789") == "" })
}

// after returns the steps that are left after those that a name spells.
func (p Path) after(name []byte, anyCase bool) (rest Path, ok bool) {
	for part := range bytes.SplitSeq(name, dot) {
		if len(p) == 0 || string(part) != p[0] && (!anyCase || !strings.EqualFold(string(part), p[0])) {
			return nil, false
		}
		p = p[1:]
	}
	return p, true
}

// is reports whether a name spells the whole path.
func (p Path) is(name []byte) bool {
	rest, ok := p.after(name, false)
	return ok && len(rest) == 0
}

var dot = []byte(".")

// At follows a path. A nested value goes before one under a name with dots.
func (v Value) At(path Path) (found Value) {
	if len(path) == 0 || v.doc == nil {
		return v
	}
	if found = v.step(path[0]).At(path[1:]); found.doc != nil || len(path) == 1 || !v.IsObject() {
		return found
	}
	for member := range v.Children() {
		name := member.name()
		if len(name) <= len(path[0]) || name[len(path[0])] != '.' {
			continue
		}
		if rest, ok := path.after(name, false); ok {
			found = cmp.Or(member.At(rest), found)
		}
	}
	return found
}

func (v Value) step(step string) Value {
	switch {
	case step == "*":
		return v.child(0)
	case !v.IsArray():
		return v.Get(step)
	}
	n, err := strconv.Atoi(step)
	if err != nil {
		return Value{}
	}
	return v.child(n)
}

func (v Value) child(n int) Value {
	for child := range v.Children() {
		if n--; n == -1 {
			return child
		}
	}
	return Value{}
}

// Unambiguous reports whether every parser reads at a path what At and Scalar do. Parsers
// differ on a name that is repeated, in another letter case or with dots, on a value of an
// unexpected kind, and on a string that is not Unicode.
func (v Value) Unambiguous(path Path) bool {
	switch {
	case v.IsNull():
		return true
	case len(path) == 0:
		return v.Scalar() != "" || string(v.Raw()) == `""`
	case path[0] == "*" || v.IsArray() && path[:1].HasIndex():
		return v.step(path[0]).Unambiguous(path[1:])
	}
	exact := v.Get(path[0])
	if v.IsObject() {
		for member := range v.Children() {
			if _, alike := path.after(member.name(), true); alike && member != exact {
				return false
			}
		}
	}
	return v.IsObject() && exact.Unambiguous(path[1:])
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
