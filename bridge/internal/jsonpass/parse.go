// Package jsonpass reads a webhook body once. The one pass validates it and
// leaves an index, from which fields, the canonical form and redacted copies
// all come without another parse.
package jsonpass

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"strings"
	"sync"
	"unicode/utf8"
)

// MaxDepth is how deep objects and arrays may nest.
const MaxDepth = 128

// The errors of Parse. None quotes the body, so they are safe to log.
var (
	ErrNotUTF8   = errors.New("the body is not UTF-8")
	ErrNotJSON   = errors.New("the body is not valid JSON")
	ErrNotObject = errors.New("the body is not a JSON object")
	ErrTooDeep   = errors.New("the body nests deeper than 128 levels")
)

// Lenient takes repeated names and unpaired surrogate escapes. They are odd but
// grammatical, and an odd field must not cost an event, here or in a reader.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Document is indexed JSON. It refers to the parsed bytes, which
// must not change before Release, and is for one goroutine at a time.
type Document struct {
	src   []byte
	nodes []node
	root  int32
	// marked has the nodes that Mark has singled out.
	marked []int32
	// names has the canonical spelling of each name with an escape, at the places in
	// respelled. Working it out once keeps a look-up's cost apart from the sender's spelling.
	names     []byte
	respelled []span

	// Kept between uses, so that a parse allocates nothing.
	input   bytes.Buffer
	decoder jsontext.Decoder
	members []member
	texts   strings.Builder
}

// node is one value. Nodes are stored in document order, so a container's
// children follow it.
type node struct {
	name, text span  // name includes its quotes, and is empty in an array
	next       int32 // the first node after this one and its descendants
	escapes    int32 // the name's place in respelled, from 1; else inString or 0
}

// inString marks a node whose string has a backslash, but whose name has none.
const inString = -1

type span struct{ start, end int32 }

func (d *Document) at(s span) []byte { return d.src[s.start:s.end] }

var documents = sync.Pool{New: func() any { return new(Document) }}

// Parse indexes an object, less a byte-order mark and surrounding white space.
func Parse(body []byte) (*Document, error) { return parse(body, false) }

// ParseBatch is like Parse, but also takes an array.
func ParseBatch(body []byte) (*Document, error) { return parse(body, true) }

func parse(body []byte, orArray bool) (*Document, error) {
	src := bytes.Trim(bytes.TrimPrefix(body, []byte("\uFEFF")), " \t\r\n")
	if !utf8.Valid(src) {
		return nil, ErrNotUTF8
	}
	d := documents.Get().(*Document)
	d.src, d.nodes, d.root, d.names, d.respelled = src, d.nodes[:0], 0, d.names[:0], d.respelled[:0]
	d.marked = d.marked[:0]
	err := d.index()
	if err == nil && src[0] != '{' && (!orArray || src[0] != '[') {
		err = ErrNotObject
	}
	if err != nil {
		d.Release()
		return nil, err
	}
	return d, nil
}

func (d *Document) index() error {
	d.input = *bytes.NewBuffer(d.src)     // The decoder reads a bytes.Buffer in place.
	d.decoder.Reset(&d.input, Lenient...) // Parse has checked the encoding.

	var (
		open     [MaxDepth]int32 // the containers around the current token
		depth    int
		inObject bool
		current  node
		end      int32
		escape   = d.nextEscape(0)
	)
	for {
		if _, err := d.decoder.ReadToken(); err != nil {
			return ErrNotJSON
		}
		start := end
		end = int32(d.decoder.InputOffset())
		for d.src[start] <= ' ' || d.src[start] == ',' || d.src[start] == ':' {
			start++
		}
		if escape < end {
			current.escapes, escape = cmp.Or(current.escapes, inString), d.nextEscape(end)
		}

		switch first := d.src[start]; {
		case first == '}' || first == ']':
			depth--
			closed := &d.nodes[open[depth]]
			closed.text.end, closed.next = end, int32(len(d.nodes))
			inObject = depth > 0 && d.src[d.nodes[open[depth-1]].text.start] == '{'
		case inObject && current.name.end == 0:
			if current.name = (span{start, end}); current.escapes != 0 {
				current.escapes = d.respell(current.name)
			}
		default:
			if first == '{' || first == '[' {
				if depth == MaxDepth {
					return ErrTooDeep
				}
				open[depth], inObject = int32(len(d.nodes)), first == '{'
				depth++
			}
			current.text, current.next = span{start, end}, int32(len(d.nodes))+1
			d.nodes = append(d.nodes, current)
			current = node{}
		}
		if depth == 0 {
			if int(end) != len(d.src) {
				return ErrNotJSON
			}
			return nil
		}
	}
}

func (d *Document) nextEscape(from int32) int32 {
	if i := bytes.IndexByte(d.src[from:], '\\'); i >= 0 {
		return from + int32(i)
	}
	return int32(len(d.src))
}

func (d *Document) respell(name span) (place int32) {
	start := len(d.names)
	d.names = appendCanonicalString(d.names, d.at(name))
	d.respelled = append(d.respelled, span{int32(start + 1), int32(len(d.names) - 1)})
	return int32(len(d.respelled))
}

// Bytes returns the root's text, as it was received.
func (d *Document) Bytes() []byte { return d.Root().Raw() }

// Root returns the whole document, or the value in focus.
func (d *Document) Root() Value { return Value{d, d.root} }

// Focus makes one of the document's values its root, as for each item of a batch in turn.
func (d *Document) Focus(v Value) { d.root, d.marked = v.index, d.marked[:0] }

// Release ends the use of the document and of its Values.
func (d *Document) Release() {
	d.src, d.input = nil, bytes.Buffer{}
	d.decoder.Reset(&d.input)
	documents.Put(d)
}
