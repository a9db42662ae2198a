package payments

import (
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/secret"
)

// Options configures sync.
type Options struct {
	// Overdue is for how long a payment may be pending.
	Overdue time.Duration `mapstructure:"overdue"`
	// Interval is how often a provider's list of events is read.
	Interval time.Duration `mapstructure:"interval"`
}

// Validate returns an error that has the key at fault.
func (o Options) Validate() error {
	if o.Overdue <= 0 {
		return mistake.New("overdue", "must be above zero, such as 15m")
	}
	if o.Interval < time.Second {
		return mistake.New("interval", "must be at least 1s, such as 10m")
	}
	return nil
}

// DatabaseOptions says where the tables are.
type DatabaseOptions struct {
	// URL is postgres://… or sqlite:PATH. It is empty where there is no database.
	URL secret.Value `mapstructure:"url"`
}

const sqliteScheme = "sqlite:"

// SQLite returns the options of a file.
func SQLite(path string) DatabaseOptions { return DatabaseOptions{secret.Value(sqliteScheme + path)} }

// File returns the path in a SQLite URL. The slashes of sqlite://PATH are no part of it.
func (o DatabaseOptions) File() (path string, isSQLite bool) {
	scheme, path, _ := strings.Cut(string(o.URL), ":")
	return strings.TrimPrefix(path, "//"), strings.EqualFold(scheme+":", sqliteScheme)
}

// From returns the options with a SQLite file's path resolved.
func (o DatabaseOptions) From(resolve func(path string) string) DatabaseOptions {
	if path, isSQLite := o.File(); isSQLite && path != "" {
		return SQLite(resolve(path))
	}
	return o
}

// Validate returns an error that has the key at fault.
func (o DatabaseOptions) Validate() error {
	if path, isSQLite := o.File(); o.URL == "" || isSQLite && path != "" {
		return nil
	}
	_, err := o.postgres()
	return err
}

func (o DatabaseOptions) postgres() (*pgx.ConnConfig, error) {
	scheme, rest, _ := strings.Cut(string(o.URL), "://")
	if scheme = strings.ToLower(scheme); scheme != "postgres" && scheme != "postgresql" {
		return nil, mistake.New("url", "write postgres://USER:PASSWORD@HOST/DATABASE, or sqlite:PATH")
	}
	config, err := pgx.ParseConfig(scheme + "://" + rest)
	if err != nil { // Its text can quote a password that is not where it belongs.
		return nil, mistake.New("url", "is not a PostgreSQL URL, or names a certificate that cannot be read; percent-encode the symbols in its password")
	}
	return config, nil
}
