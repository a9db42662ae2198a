package payments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// Check says how the tables stand, or why sync could not keep them for a topic in a cluster. It changes nothing.
func (d *Database) Check(ctx context.Context, topic, clusterID string) (finding string, err error) {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	version, err := d.version(ctx)
	if err == nil && d.dialect == postgres {
		err = d.checkEncoding(ctx)
	}
	if err == nil {
		err = d.transaction(ctx, d.pool, nil, func(ctx context.Context, tx statements) error {
			return cmp.Or(tx.rehearse(ctx, version, owner{name: topic, cluster: clusterID}), errEnough) // An error rolls it back.
		})
	}
	switch {
	case !errors.Is(err, errEnough):
		return "", fmt.Errorf("%s: %w", d.Name, explain(err))
	case version == 0:
		return "reached " + d.Name + "; sync may create its tables", nil
	}
	return fmt.Sprintf("reached %s; its tables are at version %d of %d, and take writes", d.Name, version, len(migrations())), nil
}

// rehearse tries the rights that sync needs.
func (s statements) rehearse(ctx context.Context, version int, topic owner) error {
	if version == 0 {
		return s.exec(ctx, migrations()[0])
	}
	if err := s.exec(ctx, "DELETE FROM payments WHERE false"); err != nil {
		return err
	}
	present, epoch, err := s.readOwner(ctx)
	if err != nil || epoch == "" || topic.cluster == "" {
		return err
	}
	return present.admits(topic)
}
