package console

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// A cursor is a place in a list of events: an offset in each of its partitions.
// It is part of a page's URL, and any replica can continue from it.

var errStaleCursor = echo.NewHTTPError(http.StatusConflict, "the topics have changed since this page was made")

func formatCursor(spans []read.Span, offsets []int64) string {
	parts := []string{fingerprint(spans)}
	for _, offset := range offsets {
		parts = append(parts, strconv.FormatInt(offset, 36))
	}
	return strings.Join(parts, ".")
}

// parseCursor returns an offset for each span, or none for an empty cursor.
func parseCursor(spans []read.Span, cursor string) (offsets []int64, err error) {
	if cursor == "" {
		return nil, nil
	}
	parts := strings.Split(cursor, ".")
	if parts[0] != fingerprint(spans) || len(parts) != len(spans)+1 {
		return nil, errStaleCursor
	}
	for _, part := range parts[1:] {
		offset, err := strconv.ParseInt(part, 36, 64)
		if err != nil || offset < 0 {
			return nil, errStaleCursor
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
