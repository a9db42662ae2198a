package schema_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookbus/hookbus/schema"
)

// Records already in Kafka have this form, so it may gain attributes but not change.
const stored = `{"specversion":"1.0","id":"00112233445566778899aabbccddeeff","source":"/yuno/yuno",` +
	`"type":"yuno.payment.purchase","subject":"pay_1","time":"2026-03-01T10:00:00.120000000Z","timesource":"payload",` +
	`"recordedtime":"2026-03-01T10:00:01.000000000Z","provider":"yuno","family":"payment","account":"acc",` +
	`"status":"SUCCEEDED","substatus":"APPROVED","transactionid":"txn","orderid":"order","subscriptionid":"sub",` +
	`"attempt":0,"consumerid":"c","dedupe":"first","redacted":true,"refetch":"/v1/payments/pay_1",` +
	`"datacontenttype":"application/json","data":{ "n": 10.10, "s": "<&>" }}`

func TestStoredRecordOpensAndIsWrittenTheSame(t *testing.T) {
	event, err := schema.Decode([]byte(stored))
	require.NoError(t, err)
	require.Equal(t, `{ "n": 10.10, "s": "<&>" }`, string(event.Data))
	require.Equal(t, stored, string(event.AppendJSON(nil)))
}

func TestAnyEventSurvivesTheCodec(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(1, 253402300799).Draw(t, "s"), rapid.SampledFrom([]int64{0, 1, 5e8, 123456789}).Draw(t, "ns")).UTC()
		event := schema.Event{
			ID: "1", Source: "/a/b", Type: schema.TypeQuarantined, Subject: rapid.String().Draw(t, "subject"),
			Time: at, RecordedTime: at, TimeSource: schema.TimeFromReceipt,
			DataBase64: append([]byte{}, rapid.SliceOf(rapid.Byte()).Draw(t, "body")...),
		}
		value := event.AppendJSON(nil)
		decoded, err := schema.Decode(value)
		require.NoError(t, err)
		require.Equal(t, event, decoded)

		var text struct{ Time string }
		require.NoError(t, json.Unmarshal(value, &text))
		require.Equal(t, at.Format(schema.TimeLayout), text.Time)
	})
}

func TestForeignRecordsAreNotEnvelopes(t *testing.T) {
	for _, value := range []string{``, `null`, `[]`, `{"id":"1"}`, `{"specversion":"1.0","id":"1"}`, stored[:100]} {
		_, err := schema.Decode([]byte(value))
		require.ErrorIs(t, err, schema.ErrNotEnvelope, value)
	}
}

func TestOnlyPayloadTimesGiveOrder(t *testing.T) {
	sources := rapid.SampledFrom([]schema.TimeSource{schema.TimeFromPayload, schema.TimeFromReceipt})
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.Int64Range(0, 5).Draw(t, "x"), rapid.Int64Range(0, 5).Draw(t, "y")
		a := schema.Event{Time: time.Unix(0, x), TimeSource: sources.Draw(t, "a")}
		b := schema.Event{Time: time.Unix(0, y), TimeSource: sources.Draw(t, "b")}
		require.Equal(t, x < y && a.TimeSource == "payload" && b.TimeSource == "payload", a.Before(&b))
	})
}
