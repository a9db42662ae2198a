package search

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// A bookmark is a place in a list of events: an offset in each of its partitions.
// It is part of a page's URL, and any replica can continue from it.

// ErrStaleBookmark refuses a bookmark of other partitions than those that are listed now.
var ErrStaleBookmark = errors.New("the topics have changed since this page was made")

func formatBookmark(spans []read.Span, offsets []int64) string {
	parts := []string{fingerprint(spans)}
	for _, offset := range offsets {
		parts = append(parts, strconv.FormatInt(offset, 36))
	}
	return strings.Join(parts, ".")
}

// parseBookmark returns an offset for each span, or none for an empty bookmark.
func parseBookmark(spans []read.Span, bookmark string) (offsets []int64, err error) {
	if bookmark == "" {
		return nil, nil
	}
	parts := strings.Split(bookmark, ".")
	if parts[0] != fingerprint(spans) || len(parts) != len(spans)+1 {
		return nil, ErrStaleBookmark
	}
	for _, part := range parts[1:] {
		offset, err := strconv.ParseInt(part, 36, 64)
		if err != nil || offset < 0 {
			return nil, ErrStaleBookmark
		}
		offsets = append(offsets, offset)
	}
	return offsets, nil
}

// fingerprint changes with the partitions, and when a topic is created again.
func fingerprint(spans []read.Span) string {
	sum := crc32.NewIEEE()
	for _, span := range spans {
		fmt.Fprint(sum, span.TopicPartition, span.TopicID)
	}
	return strconv.FormatUint(uint64(sum.Sum32()), 36)
}
