package payments

import (
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/pressly/goose/v3"
)

// dialect is all in which PostgreSQL and SQLite differ. Statements are written once, with these marks:
//
//	{text} {amount} {time} {serial}   the types of columns
//	{hour}                            the hour of the column time, in UTC, as 2026-03-01T09
//	{in $1}                           a test against the parameter, which is a []string
//	{rows}                            a table of the rows that come with the statement
type dialect struct {
	goose goose.Dialect
	marks *strings.Replacer
	// list returns the parameter for {in}.
	list func(values []string) any
	// rows returns the FROM clause for {rows}, the expression of each of its columns, and the parameters.
	rows func(width int, rows [][]string) (from string, column func(i int) string, parameters []any)
	// findTable gives a row if a table exists.
	findTable string
	// begin, if any, has a transaction find its rows by indexes. The planner
	// would not know to while the tables grow faster than their statistics.
	begin string
	// lock, if any, is how a transaction waits for its turn, given the number of the lock.
	lock string
	// evict, if any, ends the connections that have held a lock for too long.
	evict string
}

func marks(in string, types ...string) *strings.Replacer {
	for i := 1; i <= 9; i++ {
		types = append(types, fmt.Sprintf("{in $%d}", i), fmt.Sprintf(in, i))
	}
	return strings.NewReplacer(types...)
}

// lockClass sets hookbus's advisory locks apart from an application's. It spells "hbus".
const lockClass = 0x68627573

var postgres = &dialect{
	goose: goose.DialectPostgres,
	marks: marks("= ANY($%d)", "{text}", `text COLLATE "C"`, "{amount}", "numeric", "{time}", "timestamptz",
		"{serial}", "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY", "{hour}", `to_char(time AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24')`),
	list: func(values []string) any { return append([]string{}, values...) }, // nil would be NULL, for which no index is used.
	rows: func(width int, rows [][]string) (string, func(int) string, []any) {
		arrays, names, parameters := make([]string, width), make([]string, width), make([]any, width)
		for i := range width {
			column := make([]string, len(rows))
			for j, row := range rows {
				column[j] = row[i]
			}
			arrays[i], names[i], parameters[i] = fmt.Sprintf("$%d::text[]", i+1), fmt.Sprint("c", i), column
		}
		return fmt.Sprintf("unnest(%s) AS given(%s)", strings.Join(arrays, ", "), strings.Join(names, ", ")), func(i int) string { return names[i] }, parameters
	},
	findTable: "SELECT 1 WHERE to_regclass($1) IS NOT NULL",
	begin:     `SELECT set_config(name, 'off', true) FROM unnest('{enable_seqscan,enable_hashjoin,enable_mergejoin,jit}'::text[]) AS name`,
	lock:      fmt.Sprintf("SELECT pg_advisory_xact_lock(%d, $1)", lockClass),
	evict: fmt.Sprintf(`SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND classid = %d AND granted AND datname = current_database() AND usename = session_user
		AND xact_start < now() - interval '%d seconds'`, lockClass, int(transactionTimeout.Seconds())),
}

// sqlite keeps amounts as text, as its numbers are not exact. Its transactions lock the whole file.
var sqlite = &dialect{
	goose: goose.DialectSQLite3,
	marks: marks("IN (SELECT value FROM json_each($%d))", "{text}", "text", "{amount}", "text", "{time}", "text",
		"{serial}", "integer PRIMARY KEY AUTOINCREMENT", "{hour}", "substr(time, 1, 13)"),
	list: func(values []string) any { return asJSON(values) },
	rows: func(_ int, rows [][]string) (string, func(int) string, []any) {
		return "json_each($1)", func(i int) string { return fmt.Sprint("value ->> ", i) }, []any{asJSON(rows)}
	},
	findTable: "SELECT 1 FROM sqlite_schema WHERE name = $1",
}

// asJSON is for values that hold only text that was checked, numbers and times.
func asJSON(value any) string {
	text, _ := json.Marshal(value, lenient)
	return string(text)
}

// column is one of the rows that come with a statement. An empty text is NULL.
type column struct{ name, kind string }

// columns reads a list such as "key, version bigint". The type is text unless it is given.
func columns(list string) (all []column) {
	for item := range strings.SplitSeq(list, ",") {
		name, kind, typed := strings.Cut(strings.TrimSpace(item), " ")
		if !typed {
			kind = "text"
		}
		all = append(all, column{name, kind})
	}
	return all
}

func joined(all []column, format string) string {
	texts := make([]string, len(all))
	for i, c := range all {
		texts[i] = fmt.Sprintf(format, c.name)
	}
	return strings.Join(texts, ", ")
}

// withRows fills in a statement's {rows}.
func (d *dialect) withRows(statement string, all []column, rows [][]string) (string, []any) {
	from, expression, parameters := d.rows(len(all), rows)
	selected := make([]string, len(all))
	for i, c := range all {
		selected[i] = fmt.Sprintf("CAST(NULLIF(%s, '') AS %s) AS %s", expression(i), c.kind, c.name)
	}
	return strings.Replace(statement, "{rows}", "(SELECT "+strings.Join(selected, ", ")+" FROM "+from+") AS r", 1), parameters
}
