package servers

import (
	"compress/gzip"
	"strings"
)

// Gzip compresses a body as a sender would.
func Gzip(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return packed.String()
}
