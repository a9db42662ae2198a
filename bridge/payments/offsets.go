package payments

import (
	"context"
	"strconv"

	"github.com/hookbus/hookbus/bridge/kafka/read"
)

// offsets returns, by read.Span.Log, the offset below which the tables have all that each partition holds.
func (s statements) offsets(ctx context.Context) (map[string]int64, error) {
	all := map[string]int64{}
	return all, s.query(ctx, func(row []string) (err error) {
		all[row[0]], err = strconv.ParseInt(row[1], 10, 64)
		return err
	}, "SELECT log, next FROM hookbus_offsets")
}

// advance moves each partition's offset over the spans that join up with it, and
// reports whether all did. It needs the lock under which those offsets are written.
func (s statements) advance(ctx context.Context, spans []read.Span) (joined bool, err error) {
	stored, err := s.offsets(ctx)
	if err != nil {
		return false, err
	}
	moved, joined := map[string]int64{}, true
	for _, span := range spans {
		if log := span.Log(); span.From > stored[log] {
			joined = false
		} else if span.To > stored[log] {
			stored[log], moved[log] = span.To, span.To
		}
	}
	return joined, s.setOffsets(ctx, moved)
}

func (s statements) setOffsets(ctx context.Context, offsets map[string]int64) error {
	var rows [][]string
	for log, offset := range offsets {
		rows = append(rows, []string{log, strconv.FormatInt(offset, 10)})
	}
	return s.upsert(ctx, "hookbus_offsets", columns("log, next bigint"), rows)
}
