package sender

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/textproto"
	"regexp"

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
