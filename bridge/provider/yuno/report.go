package yuno

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookbus/hookbus/bridge/internal/apiclient"
	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/api"
)

const (
	// reportAge is how long before a window the payments of its report may have been created.
	reportAge = 180 * 24 * time.Hour
	// maxReport bounds the text of a report, once it is inflated.
	maxReport = 128 << 20
)

// changes asks for a payments report. Its amounts are not exact, so it only tells what to fetch.
func changes(ctx context.Context, client api.Client, window api.Window, visit func(api.Change) error) error {
	if len(window.Accounts) == 0 { // The report would be of the whole organization.
		return nil
	}
	id, err := orderReport(ctx, client, window)
	if err != nil {
		return fmt.Errorf("asking for a report: %w", err)
	}
	if err := awaitReport(ctx, client, id); err != nil {
		return fmt.Errorf("waiting for the report: %w", err)
	}
	file, err := download(ctx, client, id)
	if err != nil {
		return fmt.Errorf("downloading the report: %w", err)
	}
	return readReport(file, window.Accounts, visit)
}

func orderReport(ctx context.Context, client api.Client, window api.Window) (id string, err error) {
	const milliseconds, microseconds = "2006-01-02T15:04:05.000Z", "2006-01-02T15:04:05.000000Z" // Yuno demands these widths.
	since, until := window.Since.UTC(), window.Until.UTC().Add(time.Millisecond)
	body, _ := json.Marshal(map[string]string{ // Strings always marshal.
		"type": "PAYMENTS", "account_id": strings.Join(window.Accounts, ","), "columns": strings.Join(reportColumns, ","),
		"start_date": since.Add(-reportAge).Format(milliseconds), "end_date": until.Format(milliseconds),
		"updated_at_start": since.Format(microseconds), "updated_at_end": until.Format(microseconds),
	})
	doc, _, err := client.JSON(ctx, apiclient.Request{Method: http.MethodPost, URL: client.Options.URL + "/v1/reports", Body: body})
	if err != nil {
		return "", err
	}
	defer doc.Release()
	if id = provider.Attribute(doc.Root().Get("id")); !isSegment(id) {
		return "", errors.New("the answer has no id")
	}
	return url.PathEscape(id), nil
}

// member returns one text of the answer to a GET.
func member(ctx context.Context, client api.Client, path, name string) (string, error) {
	doc, err := get(ctx, client, path)
	if err != nil {
		return "", err
	}
	defer doc.Release()
	return doc.Root().Get(name).Text(), nil
}

func awaitReport(ctx context.Context, client api.Client, id string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	for wait := (pause.Backoff{Next: 250 * time.Millisecond, Max: 15 * time.Second}); wait.Wait(ctx); {
		switch status, err := member(ctx, client, "/v1/reports/"+id, "status"); {
		case err != nil:
			return err
		case status == "SUCCEEDED", status == "DOWNLOADED":
			return nil
		case status != "IN_PROCESS":
			return fmt.Errorf("its status is %.40q", status)
		}
	}
	return ctx.Err()
}

// download sends no key, as the file is on another host.
func download(ctx context.Context, client api.Client, id string) ([]byte, error) {
	link, err := member(ctx, client, "/v2/reports/"+id+"/download", "download_link")
	if err != nil {
		return nil, err
	}
	anonymous, err := client.Elsewhere(link)
	if err != nil {
		return nil, errors.New("its link is not an https URL")
	}
	answer, err := anonymous.Read(ctx, apiclient.Request{Method: http.MethodGet, URL: link})
	return answer.Body, err
}

var reportColumns = []string{"payment_id", "account_code", "updated_at"}

// readReport takes a CSV file, or a zip archive of them.
func readReport(file []byte, accounts []string, visit func(api.Change) error) error {
	if !bytes.HasPrefix(file, []byte("PK")) {
		return readTable(bytes.NewReader(file), accounts, visit)
	}
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return fmt.Errorf("the report: %w", err)
	}
	var tables, size uint64
	for _, entry := range archive.File {
		if !strings.EqualFold(path.Ext(entry.Name), ".csv") || strings.HasPrefix(entry.Name, "__MACOSX/") {
			continue
		}
		if tables, size = tables+1, size+min(entry.UncompressedSize64, maxReport+1); size > maxReport { // The reader holds a file to its stated size.
			return fmt.Errorf("the report is over %d MiB", maxReport>>20)
		}
		table, err := entry.Open()
		if err == nil {
			err = errors.Join(readTable(table, accounts, visit), table.Close())
		}
		if err != nil {
			return err
		}
	}
	if tables == 0 {
		return errors.New("the report's archive has no CSV file")
	}
	return nil
}

func readTable(file io.Reader, accounts []string, visit func(api.Change) error) error {
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	start, _ := text.Peek(64) // A shorter file is all there is.
	table := csv.NewReader(text)
	if table.LazyQuotes = true; bytes.ContainsRune(start, ';') {
		table.Comma = ';'
	}
	header, err := table.Read()
	var places []int
	for _, name := range reportColumns {
		place := slices.IndexFunc(header, func(given string) bool { return strings.EqualFold(strings.TrimSpace(given), name) })
		if places = append(places, place); place < 0 && err == nil {
			err = fmt.Errorf("it has no column %s", name)
		}
	}
	for err == nil {
		var row []string
		if row, err = table.Read(); err != nil {
			break
		}
		id, account, updated := row[places[0]], row[places[1]], row[places[2]]
		if provider.Fit(id) && slices.ContainsFunc(accounts, func(own string) bool { return strings.EqualFold(own, account) }) {
			if err := visit(api.Change{Target: api.Target{ID: id, Account: account}, Time: input.Time(updated)}); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return fmt.Errorf("the report: %w", err)
}
