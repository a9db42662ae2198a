package sender

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/textproto"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var startLine = regexp.MustCompile(`^(POST \S+ )?HTTP/.*\n|^POST \S+\s*\n`)

// ReadHeaders reads lines of "Name: value", as `dev --capture` saves or a person pastes them.
func ReadHeaders(text []byte) (http.Header, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, err
	}
	text = append(startLine.ReplaceAll(bytes.TrimSpace(text), nil), "\n\n"...)
	header, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(text))).ReadMIMEHeader()
	if err != nil {
		return nil, fmt.Errorf("each header must be a line of Name: value (%w)", err)
	}
	return http.Header(header), nil
}

var (
	requestLine = regexp.MustCompile(`^\x{FEFF}?POST \S+`)
	blankLine   = regexp.MustCompile(`\n\r?\n`)
)

// ReadCapture reads a whole HTTP request, or a body. A body's headers are in a file
// of the same name that ends in .headers, if there is one.
func ReadCapture(path string) (step Step, err error) {
	if step.Body, err = os.ReadFile(path); err != nil {
		return step, err
	}
	var headers []byte
	if gap := blankLine.FindIndex(step.Body); gap != nil && requestLine.Match(step.Body) {
		headers, step.Body = step.Body[:gap[0]], step.Body[gap[1]:]
	} else if headers, err = os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".headers"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return step, err
	}
	if step.Header, err = ReadHeaders(headers); err != nil {
		return step, fmt.Errorf("%s: %w", path, err)
	}
	// An editor adds a line ending, which the sender did not sign.
	if length, err := strconv.Atoi(step.Header.Get("Content-Length")); err == nil && length > 0 && length < len(step.Body) && len(bytes.TrimSpace(step.Body[length:])) == 0 {
		step.Body = step.Body[:length]
	}
	step.Name = filepath.Base(path)
	return step, nil
}
