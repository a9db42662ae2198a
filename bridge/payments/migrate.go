package payments

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"
	gooselock "github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

const versionTable = "hookbus_migrations"

// refusal is a failure that needs a person.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// explain makes a refusal of what PostgreSQL will not do however often it is asked.
func explain(err error) error {
	answer, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case !answered:
		return err
	case answer.Code == "42P07": // duplicate_table
		return refuse("%s; give hookbus a database of its own, or a schema with search_path=NAME in the URL", answer.Message)
	case slices.Contains([]string{"42501", "3F000"}, answer.Code): // insufficient_privilege, invalid_schema_name
		return refuse("%s; the user needs USAGE and CREATE on the schema, and must own hookbus's tables", answer.Message)
	case slices.Contains([]string{"28000", "28P01", "3D000"}, answer.Code): // The user, the password or the database is wrong.
		return refuse("%s; check database.url", answer.Message)
	}
	return err
}

// migrations returns the statements of each, from version 1.
func migrations() (all []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/*") // The pattern is valid.
	for _, name := range names {
		text, _ := migrationFiles.ReadFile(name) // It is embedded.
		all = append(all, string(text))
	}
	return all
}

// migrate creates the tables, or brings them up to date. Several processes may do so at once.
func (d *Database) migrate(ctx context.Context) error {
	var steps []*goose.Migration
	for i, text := range migrations() {
		steps = append(steps, goose.NewGoMigration(int64(i+1), &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			return statements{d.dialect, tx}.exec(ctx, text)
		}}, nil))
	}
	options := []goose.ProviderOption{goose.WithGoMigrations(steps...), goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true)}
	if d.dialect == postgres {
		if err := d.checkEncoding(ctx); err != nil {
			return err
		}
		locker, err := gooselock.NewPostgresSessionLocker(gooselock.WithLockTimeout(1, 600))
		if err != nil {
			return err
		}
		options = append(options, goose.WithSessionLocker(locker))
	}
	migrator, err := goose.NewProvider(d.goose, d.pool, nil, options...)
	if err != nil {
		return err
	}
	if _, err := migrator.Up(ctx); err != nil {
		return err
	}
	_, err = d.version(ctx)
	return err
}

func (d *Database) checkEncoding(ctx context.Context) error {
	encoding, err := d.texts(ctx, "SHOW server_encoding")
	if err == nil && encoding[0] != "UTF8" && encoding[0] != "SQL_ASCII" {
		return refuse("its encoding is %s, which cannot hold every id; create it with ENCODING 'UTF8'", encoding[0])
	}
	return err
}

// version returns that of the tables, or 0 if there are none. It refuses those of a later release.
func (d *Database) version(ctx context.Context) (version int, err error) {
	exists, err := d.texts(ctx, d.findTable, versionTable)
	if err != nil || len(exists) == 0 {
		return 0, err
	}
	if err := d.pool.QueryRowContext(ctx, "SELECT coalesce(max(version_id), 0) FROM "+versionTable).Scan(&version); err != nil {
		return 0, err
	}
	if known := len(migrations()); version > known {
		return 0, refuse("its tables are at version %d, and this release knows only %d; upgrade hookbus", version, known)
	}
	return version, nil
}
