package headers

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

func list(pairs ...string) (headers []kgo.RecordHeader) {
	for i := 0; i < len(pairs); i += 2 {
		headers = append(headers, header(pairs[i], pairs[i+1]))
	}
	return headers
}

func TestStoredHeadersNeverChange(t *testing.T) {
	original, letter := list("traceparent", "t"), DeadLetter{"boom", "ledger", "payments", 2, 41}
	stored := list("traceparent", "t", "hookbus-error", "boom", "hookbus-group", "ledger", "hookbus-topic", "payments", "hookbus-partition", "2", "hookbus-offset", "41")
	require.Equal(t, stored, letter.AddTo(original))
	require.Equal(t, &letter, ReadDeadLetter(stored))
	require.Equal(t, original, WithoutDeadLetter(stored))

	redelivery := Redelivery{Group: "ledger", Stale: true, Committed: true}
	stored = list("traceparent", "t", "hookbus-redeliver", "ledger", "hookbus-redeliver-marks", "committed,stale")
	require.Equal(t, stored, redelivery.AddTo(original))
	require.Equal(t, &redelivery, ReadRedelivery(stored))

	require.Nil(t, ReadDeadLetter(original))
	require.Nil(t, ReadRedelivery(original))
}

func TestADeadLetterDescribesItsLastFailure(t *testing.T) {
	first, second := DeadLetter{"boom", "a", "payments", 2, 41}, DeadLetter{"again", "b", "dead", 0, 3}
	twice := second.AddTo(Redelivery{Group: "b"}.AddTo(first.AddTo(nil)))
	require.Equal(t, &second, ReadDeadLetter(twice))
	require.Equal(t, &first, ReadDeadLetter(WithoutDeadLetter(twice)))
	require.Nil(t, ReadRedelivery(twice), "other groups would skip the dead letter")
}

func TestALongErrorIsCutBetweenCharacters(t *testing.T) {
	letter := DeadLetter{Error: "x" + strings.Repeat("é", 600), Topic: "payments"}
	require.Equal(t, "x"+strings.Repeat("é", 499), ReadDeadLetter(letter.AddTo(nil)).Error)
}
