// Package jsonpass reads a webhook body once. The one pass validates it and
// leaves an index, from which fields, the canonical form and redacted copies
// all come without another parse.
package jsonpass

import (
	"bytes"
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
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

// Document is an indexed JSON object. It refers to the parsed bytes, which
// must not change before Release, and is for one goroutine at a time.
type Document struct {
	src   []byte
	nodes []node

	// Kept between uses, so that a parse allocates nothing.
	input   bytes.Buffer
	decoder jsontext.Decoder
	members []member
}

// node is one value. Nodes are stored in document order, so a container's
// children follow it.
type node struct {
	name, text span  // name includes its quotes, and is empty in an array
	next       int32 // the first node after this one and its descendants
	escaped    bool  // the name or the string has a backslash
}

type span struct{ start, end int32 }

func (d *Document) at(s span) []byte { return d.src[s.start:s.end] }

var documents = sync.Pool{New: func() any { return new(Document) }}

// Parse indexes a body, less a byte-order mark and surrounding white space.
func Parse(body []byte) (*Document, error) {
	src := bytes.Trim(bytes.TrimPrefix(body, []byte("\uFEFF")), " \t\r\n")
	if !utf8.Valid(src) {
		return nil, ErrNotUTF8
	}
	d := documents.Get().(*Document)
	d.src, d.nodes = src, d.nodes[:0]
	err := d.index()
	if err == nil && src[0] != '{' {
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
			current.escaped, escape = true, d.nextEscape(end)
		}

		switch first := d.src[start]; {
		case first == '}' || first == ']':
			depth--
			closed := &d.nodes[open[depth]]
			closed.text.end, closed.next = end, int32(len(d.nodes))
			inObject = depth > 0 && d.src[d.nodes[open[depth-1]].text.start] == '{'
		case inObject && current.name.end == 0:
			current.name = span{start, end}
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

// Bytes returns the object's text, as it was received.
func (d *Document) Bytes() []byte { return d.src }

// Root returns the object.
func (d *Document) Root() Value { return Value{d, 0} }

// Release ends the use of the document and of its Values.
func (d *Document) Release() {
	d.src, d.input = nil, bytes.Buffer{}
	d.decoder.Reset(&d.input)
	documents.Put(d)
}
