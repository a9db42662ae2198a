package servers

import (
	"context"
	"database/sql"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // It registers the driver.
	"github.com/stretchr/testify/require"
)

// Postgres returns the URL of an empty database, which is dropped when the test ends.
func (b *Bed) Postgres(t testing.TB) string {
	t.Helper()
	Need(t, b.PostgresURL != "", `PostgreSQL: .ci/servers install; eval "$(.ci/servers start)"`)
	created, drop, err := CreateDatabase(t.Context(), b.PostgresURL)
	require.NoError(t, err)
	t.Cleanup(drop)
	return created
}

// CreateDatabase returns the URL of a new database on a server.
func CreateDatabase(ctx context.Context, server string) (created string, drop func(), err error) {
	address, err := url.Parse(server)
	if err != nil {
		return "", nil, err
	}
	name := Unique()
	address.Path = "/" + name
	drop = func() { _ = Exec(context.WithoutCancel(ctx), server, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)") }
	return address.String(), drop, Exec(ctx, server, "CREATE DATABASE "+name)
}

// Exec runs statements on PostgreSQL, one after another.
func Exec(ctx context.Context, database string, statements ...string) error {
	pool, err := sql.Open("pgx", database)
	if err != nil {
		return err
	}
	defer pool.Close()
	for _, statement := range statements {
		if _, err := pool.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// SQLite returns the URL of a file that does not exist yet.
func SQLite(t testing.TB) string { return "sqlite:" + filepath.Join(t.TempDir(), "payments.db") }

// Database is Postgres, or SQLite on the embedded bed.
func (b *Bed) Database(t testing.TB) string {
	if b.Kind == Embedded {
		return SQLite(t)
	}
	return b.Postgres(t)
}

// EachDatabase runs a test on PostgreSQL and on SQLite, side by side. create returns the URL of an empty database.
func EachDatabase(t *testing.T, test func(t *testing.T, create func(testing.TB) string)) {
	for name, create := range map[string]func(testing.TB) string{"PostgreSQL": Get(t).Postgres, "SQLite": SQLite} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, create)
		})
	}
}

// StartPostgres runs a server of the test's own, waits for it, and returns the URL of its database.
func StartPostgres(t testing.TB, address string) (_ *Process, database string) {
	t.Helper()
	KafkaClassPath(t)
	dir, err := os.MkdirTemp("", "hookbus-postgres") // The server's user may not enter a test's directories.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	_, port, _ := net.SplitHostPort(address)
	p, database := StartProcess(t, nil, filepath.Join(Root(), ".ci", "servers"), "postgres", dir, port), "postgres://postgres@"+address+"/postgres"
	require.NoError(t, p.Await(func() error { return Exec(t.Context(), database, "SELECT 1") }))
	return p, database
}
