package sequence

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hookbus/hookbus/schema"
)

// formatNote spells a resource's note as Redis keeps it, with the numbers of a position in base 36:
//
//	<offset>[!]{@<Unix seconds>,<nanoseconds>,<stage>,<fingerprint>,<status>}
//
// The ! is Repeated. The form is terse because Redis stores a sorted set
// compactly only while its members are within 64 bytes.
func formatNote(n note) []byte {
	text := strconv.AppendInt(make([]byte, 0, 64), n.offset, 10)
	if n.latest.Repeated {
		text = append(text, '!')
	}
	for _, p := range n.latest.Positions {
		text = append(text, '@')
		for _, number := range []int64{p.Time.Unix(), int64(p.Time.Nanosecond()), int64(p.Stage), int64(p.Fingerprint)} {
			text = append(strconv.AppendInt(text, number, 36), ',')
		}
		text = append(text, url.QueryEscape(p.Status)...)
	}
	return text
}

func parseNote(text string) (n note, err error) {
	parts := strings.Split(text, "@")
	offset, repeated := strings.CutSuffix(parts[0], "!")
	n.latest.Repeated = repeated
	if n.offset, err = strconv.ParseInt(offset, 10, 64); err != nil {
		return n, err
	}
	for _, part := range parts[1:] {
		var numbers [4]int64
		for i := range numbers {
			digits, rest, _ := strings.Cut(part, ",")
			if numbers[i], err = strconv.ParseInt(digits, 36, 64); err != nil {
				return n, err
			}
			part = rest
		}
		p := schema.Position{Time: time.Unix(numbers[0], numbers[1]).UTC(), Stage: int32(numbers[2]), Fingerprint: uint32(numbers[3])}
		if p.Status, err = url.QueryUnescape(part); err != nil {
			return n, err
		}
		n.latest.Positions = append(n.latest.Positions, p)
	}
	return n, nil
}

// formatHandlings spells those whose id expires, with the time in Unix milliseconds:
//
//	<offset>@<expires>{,<offset>@<expires>}
func formatHandlings(handled []handling) string {
	var parts []string
	for _, h := range handled {
		if !h.expires.IsZero() {
			parts = append(parts, fmt.Sprint(h.offset, "@", h.expires.UnixMilli()))
		}
	}
	return strings.Join(parts, ",")
}

// parseHandlings also reads the lone offset of an id that does not expire.
func parseHandlings(text string) (handled []handling, err error) {
	for part := range strings.SplitSeq(text, ",") {
		offset, expires, expiring := strings.Cut(part, "@")
		var h handling
		if h.offset, err = strconv.ParseInt(offset, 10, 64); err != nil {
			return nil, err
		}
		if expiring {
			milliseconds, err := strconv.ParseInt(expires, 10, 64)
			if err != nil {
				return nil, err
			}
			h.expires = time.UnixMilli(milliseconds)
		}
		handled = append(handled, h)
	}
	return handled, nil
}
