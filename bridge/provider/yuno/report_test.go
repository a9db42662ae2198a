package yuno

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/provider/api"
)

func zipped(t *testing.T, name, text string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	entry, err := archive.Create(name)
	require.NoError(t, err)
	fmt.Fprint(entry, text)
	require.NoError(t, archive.Close())
	return file.String()
}

func TestAReportIsReadHoweverItIsSaved(t *testing.T) {
	const clean = "account_code;amount_value;payment_id;updated_at\nA;364.900.000;p1;2026-03-01T10:00:00.000001Z\nB;1;p2;2026-03-01T10:00:00Z\n"
	read := func(file string) (all []api.Change, err error) {
		err = readReport([]byte(file), []string{"a"}, func(c api.Change) error {
			all = append(all, c)
			return nil
		})
		return all, err
	}
	for _, file := range []string{
		clean, zipped(t, "Payments.CSV", clean), strings.ReplaceAll(clean, ";", ","), "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.Replace(clean, "payment_id", "Payment_ID", 1),
	} {
		all, err := read(file)
		require.NoError(t, err)
		require.Len(t, all, 1)
		require.Equal(t, api.Target{ID: "p1", Account: "A"}, all[0].Target)
		require.True(t, all[0].Time.Equal(time.Date(2026, 3, 1, 10, 0, 0, 1000, time.UTC)))
	}
	for file, want := range map[string]string{
		"<html>expired</html>": "no column payment_id", zipped(t, "report.xlsx", clean): "no CSV file", clean + "A;1\n": "wrong number of fields", "PK": "not a valid zip",
	} {
		_, err := read(file)
		require.ErrorContains(t, err, want)
	}
}
