package main

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

// printable spells out what a terminal would obey rather than show.
func printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// output remembers the first write that failed, so that the command fails too.
type output struct {
	io.Writer
	err error
}

func (o *output) Write(text []byte) (int, error) {
	n, err := o.Writer.Write(text)
	if err != nil && o.err == nil {
		o.err = err
	}
	return n, err
}

// say prints a line of the result.
func (c *cli) say(format string, args ...any) {
	fmt.Fprintln(c.stdout, printable(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
}

// tell prints a line for the person, which stays out of a pipe.
func (c *cli) tell(format string, args ...any) {
	fmt.Fprintln(c.stderr, printable(fmt.Sprintf(format, args...)))
}

// table prints rows in columns, under a header whose names are parted by |.
func (c *cli) table(header string, rows [][]any) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.ReplaceAll(header, "|", "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(fmt.Sprint(cell))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // A strings.Builder cannot fail.
	for line := range strings.Lines(text.String()) {
		c.say("%s", strings.TrimSuffix(line, "\n"))
	}
}

// report prints a result as JSON if that was asked for, and otherwise calls text.
func (c *cli) report(result any, text func()) error {
	if !c.json {
		text()
		return nil
	}
	// This is encoding/json's output, but streamed: a result may list millions of events.
	return json.MarshalEncode(jsontext.NewEncoder(c.stdout, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false)), result)
}

func (c *cli) envelope(record read.Record) error {
	line, err := record.AppendLine(nil)
	if err == nil {
		_, err = c.stdout.Write(line)
	}
	return err
}

const clock = "2006-01-02 15:04:05.000Z"

// describe is an event in a few words.
func describe(e *schema.Event) string {
	return fmt.Sprintf("%-34s %-36s  %-12s %14s", e.Type, cmp.Or(e.Subject, "-"), cmp.Or(e.Reason, e.Status), money(e))
}

// money is an event's amount, and its transaction's where that is a part of it.
func money(e *schema.Event) string {
	whole := cmp.Or(e.Amount, e.TransactionAmount)
	if whole == "" {
		return ""
	}
	text := strings.TrimSpace(string(whole) + " " + e.Currency)
	if e.TransactionAmount != "" && e.TransactionAmount != whole {
		text += fmt.Sprintf(" (%s %s)", cmp.Or(string(e.Action), strings.ToLower(e.TransactionType), "transaction"), e.TransactionAmount)
	} else if e.TransactionAmount == "" && e.Action == schema.ActionRefund && e.TotalRefunded != "" {
		text += fmt.Sprintf(" (refunded so far %s)", e.TotalRefunded)
	}
	return text
}

// meaning is what an event does to the money.
func meaning(e *schema.Event) string {
	return strings.TrimSpace(string(e.Action) + " " + string(e.Result))
}

// progress reports on a scan every two seconds, so a short one stays silent.
func (c *cli) progress() func(done, total int64) {
	last := time.Now()
	return func(done, total int64) {
		if time.Since(last) > 2*time.Second {
			last = time.Now()
			c.tell("read %s of %s records (%d%%)", humanize.Comma(done), humanize.Comma(total), 100*done/total)
		}
	}
}
