package groups

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/kafka"
)

// An undo file has a line of topic,partition,offset for each partition, as
// Kafka's own kafka-consumer-groups reads and writes them.

// SaveAndExecute makes the reset, but only once the old offsets are on disk, in
// a new file. It returns the file's name, which it chooses if given none.
func (g Offsets) SaveAndExecute(ctx context.Context, reset *Reset, file string) (string, error) {
	if file == "" {
		file = fmt.Sprintf("replay-%s-%s.csv", url.QueryEscape(reset.Group), time.Now().UTC().Format("20060102T150405.000"))
	}
	if err := reset.save(file); err != nil {
		return "", fmt.Errorf("nothing was changed, as the old offsets could not be saved; choose a new file with --save: %w", err)
	}
	switch err := g.Execute(ctx, reset); {
	case errors.Is(err, ErrGroupRunning):
		return "", errors.Join(err, os.Remove(file))
	case err != nil:
		return "", fmt.Errorf("%w\nSome offsets may have moved; the old ones are in %s", err, file)
	}
	return file, nil
}

func (r *Reset) save(name string) error {
	rows := make([][]string, len(r.Moves))
	for i, move := range r.Moves {
		rows[i] = []string{move.Topic, strconv.Itoa(move.Partition), strconv.FormatInt(move.Before, 10)}
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(csv.NewWriter(file).WriteAll(rows), file.Close())
}

// PlanUndo works out a reset to the offsets in an undo file.
func (g Offsets) PlanUndo(ctx context.Context, group, file string) (*Reset, error) {
	saved, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer saved.Close()
	topics, targets, err := readUndo(saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return g.planReset(ctx, group, topics, false, func(p Position) (int64, bool) {
		target, listed := targets[p.TopicPartition]
		if !listed {
			return p.Committed, false
		}
		return target, target != NoOffset && target < p.Start
	})
}

func readUndo(saved io.Reader) (topics []string, targets map[kafka.TopicPartition]int64, err error) {
	text, err := io.ReadAll(transform.NewReader(saved, unicode.BOMOverride(transform.Nop)))
	if err != nil || input.Text(string(text)) == "" {
		return nil, nil, fmt.Errorf("each line must be topic,partition,offset: %w", cmp.Or(err, io.ErrUnexpectedEOF))
	}
	targets = map[kafka.TopicPartition]int64{}
	for i, line := range strings.Split(string(text), "\n") {
		row := input.Words(line)
		if len(row) == 0 {
			continue
		}
		mistake := fmt.Errorf("line %d must be topic,partition,offset", i+1)
		if len(row) != 3 {
			return nil, nil, mistake
		}
		partition, errPartition := strconv.Atoi(row[1])
		offset, errOffset := strconv.ParseInt(row[2], 10, 64)
		if errPartition != nil || errOffset != nil || offset < NoOffset {
			return nil, nil, mistake
		}
		targets[kafka.TopicPartition{Topic: row[0], Partition: partition}] = offset
		if !slices.Contains(topics, row[0]) {
			topics = append(topics, row[0])
		}
	}
	return topics, targets, nil
}
