package bridge

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// Compressed reports whether a body begins as gzip does, which no JSON can.
// Content-Encoding is not asked: no signature covers it, and proxies change it.
func Compressed(body []byte) bool { return len(body) >= 2 && body[0] == 0x1f && body[1] == 0x8b }

// inflate returns what a compressed body holds, if that is at most limit bytes.
func inflate(body []byte, limit int) ([]byte, error) {
	var plain []byte
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		plain, err = io.ReadAll(io.LimitReader(reader, int64(limit)+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the body is not valid gzip: %w", err)
	case len(plain) > limit:
		return nil, fmt.Errorf("the body inflates to more than limits.body, %d bytes", limit)
	case Compressed(plain):
		return nil, errors.New("the body is compressed twice")
	}
	return plain, nil
}
