// Package payments is `hookbus sync`. It folds events into the tables payments and transactions,
// and publishes each change to the payments topic:
//
//	records → reports → the related reports → fold → rows and outbox → topic → commit
//
// The topic is also the database's backup: each change has the reports that it was folded from.
package payments

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // It registers the driver.

	"github.com/hookbus/hookbus/schema"
)

const connectTimeout = 5 * time.Second

var lenient = jsontext.AllowInvalidUTF8(true)

// ErrNoDatabase refuses a configuration without one.
var ErrNoDatabase = errors.New("database.url: is not set; give postgres://USER:PASSWORD@HOST/DATABASE, or sqlite:PATH")

// Database is the tables. It is safe for concurrent use.
type Database struct {
	statements
	pool *sql.DB
	// Name says which database it is, and holds no password.
	Name string
}

// Open returns a database, which connects on first use. Only with create does a SQLite file not have to exist.
func Open(options DatabaseOptions, create bool) (*Database, error) {
	if options.URL == "" {
		return nil, ErrNoDatabase
	}
	open := openPostgres
	if path, isSQLite := options.File(); isSQLite {
		if err := prepareFile(path, create); err != nil {
			return nil, fmt.Errorf("database.url: %w", err)
		}
		open = openSQLite
	}
	d, err := open(options)
	if err != nil {
		return nil, err
	}
	d.on = d.pool
	d.pool.SetMaxOpenConns(6)
	return d, nil
}

func openPostgres(options DatabaseOptions) (*Database, error) {
	config, err := options.postgres()
	if err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "hookbus")
	name := fmt.Sprintf("PostgreSQL at %s:%d/%s", config.Host, config.Port, cmp.Or(config.Database, config.User))
	return &Database{statements: statements{dialect: postgres}, pool: stdlib.OpenDB(*config), Name: name}, nil
}

// prepareFile creates it for its owner alone, which SQLite would not.
func prepareFile(path string, create bool) error {
	flags := os.O_RDONLY
	if create {
		flags = os.O_RDWR | os.O_CREATE
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func openSQLite(options DatabaseOptions) (*Database, error) {
	path, _ := options.File()
	source := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
	pool, err := sql.Open("sqlite", source+"?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)")
	return &Database{statements: statements{dialect: sqlite}, pool: pool, Name: "SQLite at " + path}, err
}

// Close releases the connections.
func (d *Database) Close() { _ = d.pool.Close() }

// step is the work of one transaction.
type step func(ctx context.Context, tx statements) error

// beginner is the pool, or one of its connections.
type beginner interface {
	BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error)
}

// transaction commits a step, unless it fails.
func (d *Database) transaction(ctx context.Context, on beginner, options *sql.TxOptions, work step) error {
	begun, err := on.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = begun.Rollback() }() // It does nothing after a commit.
	tx := statements{d.dialect, begun}
	if d.begin != "" {
		err = tx.exec(ctx, d.begin)
	}
	if err == nil {
		err = work(ctx, tx)
	}
	if err != nil {
		return err
	}
	return begun.Commit()
}

// read is a transaction that writes nothing.
func (d *Database) read(ctx context.Context, work step) error {
	return d.transaction(ctx, d.pool, &sql.TxOptions{ReadOnly: true}, work)
}

// statements runs them in a dialect, on the pool or within a transaction.
type statements struct {
	*dialect
	on interface {
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
}

func (s statements) parameters(given []any) []any {
	given = slices.Clone(given)
	for i, parameter := range given {
		if values, isList := parameter.([]string); isList {
			given[i] = s.list(values)
		}
	}
	return given
}

func (s statements) exec(ctx context.Context, statement string, parameters ...any) error {
	_, err := s.on.ExecContext(ctx, s.marks.Replace(statement), s.parameters(parameters)...)
	return err
}

// execRows runs a statement that has {rows}, unless there are none.
func (s statements) execRows(ctx context.Context, statement string, all []column, rows [][]string) error {
	if len(rows) == 0 {
		return nil
	}
	statement, parameters := s.withRows(statement, all, rows)
	return s.exec(ctx, statement, parameters...)
}

func (s statements) insert(ctx context.Context, table string, all []column, rows [][]string, onConflict string) error {
	// Without a WHERE, SQLite would take ON for that of a join.
	return s.execRows(ctx, "INSERT INTO "+table+" ("+joined(all, "%s")+") SELECT * FROM {rows} WHERE true "+onConflict, all, rows)
}

// upsert replaces the rows that have the same first column.
func (s statements) upsert(ctx context.Context, table string, all []column, rows [][]string) error {
	return s.insert(ctx, table, all, rows, "ON CONFLICT ("+all[0].name+") DO UPDATE SET "+joined(all[1:], "%[1]s = excluded.%[1]s"))
}

// errEnough ends some work early, though nothing has failed. query does not return it.
var errEnough = errors.New("enough")

// query visits each row as text, with "" for NULL. The slice is used again.
func (s statements) query(ctx context.Context, visit func(row []string) error, statement string, parameters ...any) error {
	rows, err := s.on.QueryContext(ctx, s.marks.Replace(statement), s.parameters(parameters)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	values, targets, texts := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(targets...); err != nil {
			break
		}
		for i, value := range values {
			texts[i] = value.String
		}
		err = visit(texts)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return cmp.Or(err, rows.Err())
}

// texts returns the first column of each row.
func (s statements) texts(ctx context.Context, statement string, parameters ...any) (all []string, err error) {
	err = s.query(ctx, func(row []string) error {
		all = append(all, row[0])
		return nil
	}, statement, parameters...)
	return all, err
}

// formatTime has a fixed width, so that SQLite can compare the texts. PostgreSQL keeps microseconds.
func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Truncate(time.Microsecond).Format(schema.TimeLayout)
}

func parseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, text) // NULL is zero.
	return t.UTC()
}
