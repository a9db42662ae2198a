package read_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/schema"
)

const head = `{"specversion":"1.0","id":"1","source":"/a/b","type":"t","time":"2026-03-01T10:00:00Z","timesource":"payload"`

func FuzzEventIsTheSameAsDecode(f *testing.F) {
	for _, rest := range []string{
		`,"data":{"a":"\ud800","a":1}}`, `,"data": {} }`, `,"data":{},"subject":"last"}`, `,"x":{"y":1,"data":2}}`, `,"data":}`, `,"data":{]}`, `,"data":null}`, `,"data_base64":""}`,
	} {
		f.Add([]byte(head + rest))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		want, wantErr := schema.Decode(value)
		got, err := read.Record{Value: value}.Event()
		require.Equal(t, []any{want, wantErr}, []any{got, err})
	})
}

func TestALineKeepsItsSpellingButCannotDriveATerminal(t *testing.T) {
	line, err := read.Record{Value: []byte("{\n \"n\": 10.10, \"s\": \"<&> \\u00f1 £ \u009b2J\"}")}.AppendLine(nil)
	require.NoError(t, err)
	require.Equal(t, `{"n":10.10,"s":"<&> \u00f1 £ \u009b2J"}`+"\n", string(line))
}
