package jsonpass

import (
	"bytes"
	"slices"
	"strconv"
)

// Filter makes redacted copies of documents. It reads its paths in
// any letter case. A * stands for any one name, and an array stands
// for each of its elements. A name with dots is like as many nested names.
type Filter struct {
	// Without keep and marked, everything that is not dropped is kept.
	keep, drop rule
	marked     bool
}

// rule is a tree of paths.
type rule struct {
	name     string
	children []*rule
	whole    bool // a path ends here
	scalar   bool // a path ends here, but does not match an object
}

// Keep limits copies to the given paths, with all that lies below them.
func (f *Filter) Keep(path Path) { f.keep.add(path, true) }

// KeepScalar is like Keep, but does not keep an object found at the path: a
// provider that turns a status into a structure does not get past it.
func (f *Filter) KeepScalar(path Path) { f.keep.add(path, false) }

// KeepMarked limits copies to the values that have been marked, and to any kept paths.
func (f *Filter) KeepMarked() { f.marked = true }

// Mark singles a scalar out for KeepMarked, until its document's focus moves.
func (v Value) Mark() {
	if v.doc != nil {
		v.doc.marked = append(v.doc.marked, v.index)
	}
}

// holdsMarked reports whether a value is or holds one that the filter keeps for its mark.
func (f *Filter) holdsMarked(v Value) bool {
	return f.marked && slices.ContainsFunc(v.doc.marked, func(i int32) bool { return v.index <= i && i < v.doc.nodes[v.index].next })
}

// Drop removes a path from copies, even a kept one. In it, an index or a * may also stand for an element.
func (f *Filter) Drop(path Path) { f.drop.add(path, true) }

func (r *rule) add(path Path, whole bool) {
	for _, name := range path {
		i := slices.IndexFunc(r.children, func(child *rule) bool { return child.name == name })
		if i < 0 {
			i, r.children = len(r.children), append(r.children, &rule{name: name})
		}
		r = r.children[i]
	}
	r.whole, r.scalar = r.whole || whole, r.scalar || !whole
}

// position is the rules that apply at one place in a document.
type position struct {
	rules         []*rule
	whole, scalar bool
}

func (p position) enter(name []byte) position {
	if p.whole {
		return p
	}
	next := position{rules: p.rules[len(p.rules):]} // Shares one stack with its parents.
	for _, r := range p.rules {
		next.follow(r, name)
	}
	return next
}

// follow adds the rules to which a name, or what is left of one with dots, leads from r.
func (p *position) follow(r *rule, name []byte) {
	first, rest, dotted := bytes.Cut(name, dot)
	for _, child := range r.children {
		star := child.name == "*"
		if !star && (len(child.name) != len(first) || !selects(child.name, string(first))) {
			continue
		}
		p.whole = p.whole || child.whole
		if dotted {
			p.follow(child, rest)
		}
		if star || !dotted {
			p.rules, p.scalar = append(p.rules, child), p.scalar || child.scalar
		}
	}
}

// element returns the rules for an array's element: those of the array, and any that go on by its index.
func (p position) element(index int) position {
	if p.whole || len(p.rules) == 0 {
		return p
	}
	next := p.enter(strconv.AppendInt(make([]byte, 0, 8), int64(index), 10))
	next.rules = append(next.rules, p.rules...)
	return next
}

// start returns the rules that apply at the top of a document.
func (f *Filter) start() (keep, drop position) {
	return position{rules: append(make([]*rule, 0, 16), &f.keep), whole: len(f.keep.children) == 0 && !f.marked},
		position{rules: append(make([]*rule, 0, 16), &f.drop)}
}

// Append appends a copy of the document with only what the filter lets through.
// Kept values keep their bytes.
func (f *Filter) Append(dst []byte, doc *Document) []byte {
	keep, drop := f.start()
	dst, _ = f.appendFiltered(dst, doc.Root(), keep, drop)
	return dst
}

// appendFiltered reports whether the value belongs in the copy. If not, the
// caller takes back what was appended.
func (f *Filter) appendFiltered(dst []byte, v Value, keep, drop position) ([]byte, bool) {
	switch {
	case drop.whole || !keep.whole && len(keep.rules) == 0 && !f.holdsMarked(v):
		return dst, false
	case !v.IsObject() && !v.IsArray():
		return append(dst, v.Raw()...), keep.whole || keep.scalar || f.holdsMarked(v)
	case keep.whole && len(drop.rules) == 0:
		return append(dst, v.Raw()...), true
	}
	raw, kept := v.Raw(), keep.whole
	dst = append(dst, raw[0])
	index := 0
	for child := range v.Children() {
		before, childKeep := len(dst), keep
		var childDrop position
		if v.IsObject() {
			childKeep, childDrop = keep.enter(child.name()), drop.enter(child.name())
			dst = append(append(dst, v.doc.at(v.doc.nodes[child.index].name)...), ':')
		} else {
			childDrop = drop.element(index)
		}
		index++
		var belongs bool
		if dst, belongs = f.appendFiltered(dst, child, childKeep, childDrop); belongs {
			dst, kept = append(dst, ','), true
		} else {
			dst = dst[:before]
		}
	}
	return closeWith(dst, raw[len(raw)-1]), kept
}

// Keeps reports whether a value is whole in the copy of its document.
func (f *Filter) Keeps(v Value) bool {
	if v.doc == nil {
		return false
	}
	keep, drop := f.start()
	for at := v.doc.Root(); at != v; {
		child, index := at.toward(v)
		if at.IsObject() {
			keep, drop = keep.enter(child.name()), drop.enter(child.name())
		} else {
			drop = drop.element(index)
		}
		at = child
	}
	if v.IsObject() || v.IsArray() {
		return keep.whole && !drop.whole && len(drop.rules) == 0
	}
	return (keep.whole || keep.scalar || f.holdsMarked(v)) && !drop.whole
}

// toward returns the child that is, or holds, a descendant, and its index.
func (v Value) toward(descendant Value) (_ Value, index int) {
	child := v.index + 1
	for ; v.doc.nodes[child].next <= descendant.index; index++ {
		child = v.doc.nodes[child].next
	}
	return Value{v.doc, child}, index
}
