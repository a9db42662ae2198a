package schema

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzScanAgreesWithEncodingJSON(f *testing.F) {
	e := Event{
		ID: "1", Source: "/a/b", Type: "t", Subject: "é,", Time: time.Unix(1, 5).UTC(), TimeSource: TimeFromPayload,
		Amount: "24.90", Stage: 2, Attempt: new(int32(0)), Redacted: true, Data: []byte(`{"a":[1]}`),
	}
	var scanned Event
	require.True(f, scan(e.AppendJSON(nil), &scanned))
	require.Equal(f, e, scanned)
	f.Add(e.AppendJSON(nil))
	for _, attribute := range []string{`"id":"a\"b"`, `"id":"` + "\xff" + `"`, `"id":7`, `"stage":02`, `"stage":2147483648`, `"attempt":null`, `"redacted":false`, `"time":"soon"`} {
		f.Add([]byte(opening + "," + attribute + beforeData + `1}`))
	}
	f.Add([]byte(opening + beforeData + `1,"id":"after"}`))
	f.Add([]byte(opening + beforeData + ` null }`))

	f.Fuzz(func(t *testing.T, value []byte) {
		var got, want Event
		if scan(value, &got) {
			require.NoError(t, json.Unmarshal(value, &want))
			require.Equal(t, want, got)
		}
	})
}
