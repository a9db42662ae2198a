package payments

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hookbus/hookbus/bridge/history"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema/payment"
)

// A step of a review reads for so long, or so many bytes.
const (
	reviewTime  = 3 * time.Second
	reviewBytes = 4 << 20
)

// review reads the records of the payments topic that the tables do not account for. Usually there are none.
// If the tables lost data, those records restore it. If one landed late, after a newer version, that is sent again.
func (w *writer) review(ctx context.Context, l *link) error {
	for progress := newProgress(w.log, "restoring the tables from "+w.topic.Name); ; {
		var left int64
		err := w.transact(ctx, l, func(ctx context.Context, tx statements) (err error) {
			left, err = w.reviewSome(ctx, l, tx)
			return err
		}, publishLock, foldLock)
		if err != nil {
			return err
		}
		if progress.report(left); left == 0 {
			return nil
		}
	}
}

// reviewSome returns how many offsets are left to read.
func (w *writer) reviewSome(ctx context.Context, l *link, tx statements) (left int64, err error) {
	spans, err := w.topic.spans(ctx)
	if err != nil {
		return 0, err
	}
	if l.epoch, err = w.adopt(ctx, tx, spans[0].TopicIdentity); err != nil {
		return 0, err
	}
	stored, err := tx.offsets(ctx)
	if err != nil {
		return 0, err
	}
	moved := map[string]int64{}
	for i := range spans {
		span := &spans[i]
		if offset := stored[span.Log()]; offset > span.To { // Kafka lost records that it had acknowledged.
			if err := tx.resendAll(ctx); err != nil {
				return 0, err
			}
		} else {
			span.From = max(span.From, offset)
		}
	}
	records, err := w.topic.scan(ctx, spans)
	if err != nil {
		return 0, err
	}
	for _, span := range spans {
		if left += span.To - span.From; span.From != stored[span.Log()] {
			moved[span.Log()] = span.From
		}
	}
	if err := w.absorb(ctx, tx, records); err != nil {
		return 0, err
	}
	return left, tx.setOffsets(ctx, moved)
}

// spans returns all that the topic holds.
func (t *topic) spans(ctx context.Context) ([]read.Span, error) {
	spans, missing, err := t.reader.Existing(ctx, []string{t.Name}, kafka.Earliest, kafka.Latest)
	if len(missing) > 0 {
		if err := t.provision(ctx); err != nil {
			return nil, err
		}
	}
	if err == nil && len(spans) == 0 {
		err = errors.New(t.Name + " is being created")
	}
	return spans, err
}

// scan returns some of the first records of the spans, and moves their From past those.
func (t *topic) scan(ctx context.Context, spans []read.Span) (records []read.Record, err error) {
	began, size := time.Now(), 0
	err = history.Scanner{Reader: t.reader, Unordered: true, FetchBytes: reviewBytes / 2}.Scan(ctx, spans, func(record read.Record) error {
		records, size = append(records, record), size+len(record.Value)
		if spans[record.Partition].From = record.Offset + 1; size > reviewBytes || time.Since(began) > reviewTime {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return records, nil
	}
	for i := range spans {
		spans[i].From = spans[i].To
	}
	return records, err
}

// adopt ties the tables to the topic, and returns their epoch. A topic that is new to them gets every payment.
func (w *writer) adopt(ctx context.Context, tx statements, identity kafka.TopicIdentity) (epoch string, err error) {
	now := owner{w.topic.Name, identity.ClusterID, identity.TopicID.Stored()}
	before, epoch, err := tx.readOwner(ctx)
	switch {
	case err != nil || epoch != "" && before == now:
		return epoch, err
	case epoch != "" && !w.takeOver.Load():
		if err := before.admits(now); err != nil {
			return "", err
		}
	}
	if err := tx.exec(ctx, "DELETE FROM hookbus_topic"); err != nil {
		return "", err
	}
	fresh := rand.Text()
	err = tx.exec(ctx, "INSERT INTO hookbus_topic (name, cluster, id, epoch) VALUES ($1, $2, $3, $4)", now.name, now.cluster, now.id, fresh)
	if err != nil || epoch == "" {
		return fresh, err
	}
	w.log.Warn("the payments topic is a new one; publishing every payment to it", "topic", now.name)
	return fresh, tx.resendAll(ctx)
}

// owner is the payments topic that some tables agree with.
type owner struct{ name, cluster, id string }

// readOwner returns no epoch if there is none yet.
func (s statements) readOwner(ctx context.Context) (o owner, epoch string, err error) {
	err = s.query(ctx, func(row []string) error {
		o, epoch = owner{row[0], row[1], row[2]}, row[3]
		return nil
	}, "SELECT name, cluster, id, epoch FROM hookbus_topic")
	return o, epoch, err
}

// admits refuses another deployment's topic, to which the tables' payments would be published.
func (o owner) admits(other owner) error {
	if o.name == other.name && o.cluster == other.cluster {
		return nil
	}
	return refuse("the database belongs to %s in the Kafka cluster %s, not to %s in %s; give each deployment its own database. "+
		"If this one has moved, start `hookbus sync --take-over` once", o.name, o.cluster, other.name, other.cluster)
}

// absorb brings the tables up to some records of the topic, which are in the order of their offsets. It folds
// no payment anew, as more records may follow, but notes those that have to be published again.
func (w *writer) absorb(ctx context.Context, tx statements, records []read.Record) error {
	changes := map[string][]published{}
	var ids []string
	for _, record := range records {
		change, err := decode(record)
		if err != nil {
			w.unusable(record.TopicPartition, record.Offset, err)
			change = published{row: new(row)} // Compaction would keep it in the place of its key's payment.
		}
		if name := payment.ParseKey(string(record.Key)); fit(name.Scope, string(name.Environment), name.ID) {
			changes[string(record.Key)] = append(changes[string(record.Key)], change)
		}
		for _, r := range change.reports {
			ids = append(ids, r.ID)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	rows, err := tx.readRows(ctx, slices.Collect(maps.Keys(changes)))
	if err != nil {
		return err
	}
	known := reports{}
	if _, err := tx.readReports(ctx, known, selectReports+"id {in $1}", ids); err != nil {
		return err
	}
	var changed []*row
	var resend [][]string
	for key, versions := range changes {
		next, again := catchUp(cmp.Or(rows[key], new(row)), versions, known)
		if next != nil {
			changed = append(changed, next)
		}
		if again {
			resend = append(resend, []string{key})
		}
	}
	if err := tx.writeReports(ctx, known); err != nil {
		return err
	}
	if err := tx.writeRows(ctx, changed); err != nil {
		return err
	}
	return tx.insert(ctx, "hookbus_resend", columns("key"), resend, "ON CONFLICT DO NOTHING")
}

// catchUp takes one payment's row through its records. It returns the row if that has
// to be written, and whether the topic's last record is other than it should be.
func catchUp(stored *row, records []published, known reports) (changed *row, resend bool) {
	current := stored
	for _, record := range records {
		if record.Version > current.Version || record.Version == current.Version && record.digest != current.digest {
			known.add(record.reports)
			// Two different changes have one version if the tables fell back unnoticed. The next must have the events of both.
			forked := record.Version == current.Version
			if resend, current = resend || forked || record.refolds, record.row; forked {
				current.digest = forkedDigest
			}
		}
	}
	resend = resend || records[len(records)-1].Version < current.Version
	if current == stored {
		return nil, resend
	}
	current.stored = stored.stored
	return current, resend
}

// forkedDigest is that of no payment, so that the next fold makes a new version.
const forkedDigest = "forked"
