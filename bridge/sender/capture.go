package sender

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/textproto"
	"os"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Capture saves a delivery as base.body and base.headers. Credentials other
// than the signature, named by hidden, are left out.
func Capture(base string, header http.Header, body []byte, hidden []string) error {
	header = header.Clone()
	for _, name := range append(hidden, "Authorization", "Cookie", "X-Api-Key", "X-Secret") {
		if header.Get(name) != "" {
			header.Set(name, "<secret>")
		}
	}
	var text bytes.Buffer
	return errors.Join(header.Write(&text), os.WriteFile(base+".headers", text.Bytes(), 0o600), os.WriteFile(base+".body", body, 0o600))
}

var startLine = regexp.MustCompile(`^(POST \S+ )?HTTP/.*\n|^POST \S+\s*\n`)

// ReadHeaders reads lines of "Name: value", as Capture saves or a person pastes them.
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
