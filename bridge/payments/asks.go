package payments

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/provider/api"
	"github.com/hookbus/hookbus/schema"
)

// Cause is why a provider is asked.
type Cause string

// The causes.
const (
	// Unsettled is a payment that has waited too long for an event. It is asked for until it changes.
	Unsettled Cause = "unsettled"
	// Changed is a payment that the provider says has changed.
	Changed Cause = "changed"
	// Hinted is the subject of a webhook that is only a hint.
	Hinted Cause = "hinted"
	// Tied is a payment or resource whose order is unknown.
	Tied Cause = "tied"
)

// Ask is an entry in the queue of what to fetch.
type Ask struct {
	Cause  Cause
	Target api.Target
	Tries  int64
	// Fetched is the asker's own note of the last answer.
	Fetched string

	key, source string
	// version is that of an Unsettled payment, and otherwise 0.
	version    int64
	due, noted time.Time
	// newest is the position of a resource's newest event, where ties are watched for.
	newest schema.Position
}

// The last of askColumns is written only by Finish.
var askColumns = columns("key, source, cause, target, version bigint, due {time}, tries bigint, newest, noted {time}, fetched")

func (s statements) readAsks(ctx context.Context, statement string, parameters ...any) (all []*Ask, err error) {
	err = s.query(ctx, func(row []string) error {
		a := new(Ask)
		var target, newest string
		parse(row, &a.key, &a.source, (*string)(&a.Cause), &target, &a.version, &a.due, &a.Tries, &newest, &a.noted, &a.Fetched)
		all = append(all, a)
		return errors.Join(json.Unmarshal([]byte(target), &a.Target), json.Unmarshal([]byte(newest), &a.newest))
	}, fmt.Sprintf(statement, joined(askColumns, "%s")), parameters...)
	return all, err
}

// writeAsks replaces those with the same keys. It takes them in order, so that two writers cannot deadlock.
func (s statements) writeAsks(ctx context.Context, asks map[string]*Ask) error {
	var rows [][]string
	now := time.Now()
	for _, key := range slices.Sorted(maps.Keys(asks)) {
		a := asks[key]
		rows = append(rows, format(&key, &a.source, (*string)(&a.Cause), new(asJSON(a.Target)), &a.version, &a.due, &a.Tries, new(asJSON(a.newest)), &now))
	}
	return s.upsert(ctx, "hookbus_asks", askColumns[:len(askColumns)-1], rows)
}

// Enqueue has a payment fetched once, as the provider says that it has changed.
func (t *Tables) Enqueue(ctx context.Context, source string, target api.Target) error {
	return t.writeAsks(ctx, map[string]*Ask{source + " changed " + target.ID: {Cause: Changed, Target: target, source: source, due: time.Now()}})
}

// Claim takes an endpoint's next entry for a time, against all processes. It returns nil if none is due.
// Unsettled payments come last, as there can be many, and they have waited anyway.
func (t *Tables) Claim(ctx context.Context, source string, lease time.Duration) (*Ask, error) {
	now := time.Now()
	claimed, err := t.readAsks(ctx, `UPDATE hookbus_asks SET due = CAST($3 AS {time}) WHERE due <= CAST($2 AS {time}) AND key = (
		SELECT key FROM hookbus_asks WHERE source = $1 AND due <= CAST($2 AS {time}) ORDER BY version > 0, due LIMIT 1) RETURNING %s`,
		source, formatTime(now), formatTime(now.Add(lease)))
	if err != nil || len(claimed) == 0 {
		return nil, err
	}
	return claimed[0], nil
}

// Outdated reports whether an entry is for a payment that has changed since.
func (t *Tables) Outdated(ctx context.Context, a *Ask) (bool, error) {
	if a.Cause != Unsettled {
		return false, nil
	}
	same, err := t.texts(ctx, "SELECT key FROM payments WHERE key = $1 AND version = $2", a.key, a.version)
	return len(same) == 0, err
}

// Finish gives a claimed entry its next time, which is zero for none. If a webhook has made it due again meanwhile, it stays so.
func (t *Tables) Finish(ctx context.Context, a *Ask, next time.Time) error {
	return t.exec(ctx, `UPDATE hookbus_asks SET fetched = NULLIF($4, ''),
		tries = CASE WHEN due = CAST($2 AS {time}) THEN tries + 1 ELSE tries END,
		due = CASE WHEN due = CAST($2 AS {time}) THEN CAST(NULLIF($3, '') AS {time}) ELSE due END WHERE key = $1`,
		a.key, formatTime(a.due), formatTime(next), a.Fetched)
}

// Waiting returns, by source, when the entry that has waited longest fell due.
func (t *Tables) Waiting(ctx context.Context) (map[string]time.Time, error) {
	oldest := map[string]time.Time{}
	return oldest, t.query(ctx, func(row []string) error {
		oldest[row[0]] = parseTime(row[1])
		return nil
	}, "SELECT source, min(due) FROM hookbus_asks WHERE due <= CAST($1 AS {time}) GROUP BY source", formatTime(time.Now()))
}

// ClaimList takes an endpoint's turn to list, against all processes, and returns the place that was last saved.
func (t *Tables) ClaimList(ctx context.Context, source string, interval time.Duration) (place string, claimed bool, err error) {
	now := time.Now()
	places, err := t.texts(ctx, `INSERT INTO hookbus_lists (source, due) VALUES ($1, CAST($3 AS {time}))
		ON CONFLICT (source) DO UPDATE SET due = excluded.due
		WHERE hookbus_lists.due <= CAST($2 AS {time}) OR hookbus_lists.due > CAST($4 AS {time}) RETURNING place`,
		source, formatTime(now), formatTime(now.Add(interval)), formatTime(now.Add(2*interval))) // The last is for an interval that was shortened.
	if err != nil || len(places) == 0 {
		return "", false, err
	}
	return places[0], true, nil
}

// SavePlace notes how far an endpoint's list has been read.
func (t *Tables) SavePlace(ctx context.Context, source, place string) error {
	return t.exec(ctx, "UPDATE hookbus_lists SET place = $2 WHERE source = $1", source, place)
}
