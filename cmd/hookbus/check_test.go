package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/server/check"
	"github.com/hookbus/hookbus/bridge/test/harness"
)

const redactedTopics = harness.FewTopics + `  - {name: minimal, families: [yuno.payment], redact: {preset: minimal}}
  - {name: no-payer, families: [yuno.payment], redact: {drop: [data.payment.customer_payer]}}
`

func TestCheckListsEveryMistakeOnALineOfItsOwn(t *testing.T) {
	file := write(t, "hookbus.yaml", "{lisen: ':1', kafka: {timeout: 5}, endpoints: [{name: y, provider: yuno, hmac: {secrets: a}}]}")
	require.Regexp(t, `^error +config +lisen: .*\nerror +config +kafka.timeout: .*\nerror +config +endpoints\[0\].hmac.secrets\[0\]: .*\n$`,
		fails(t, "the check failed", "check", "--config", file).Stdout)

	var found check.Findings
	require.NoError(t, json.Unmarshal([]byte(fails(t, "the check failed", "check", "--config", file, "--json").Stdout), &found))
	require.Len(t, found, 3)
}

func TestCheckReachesTheServersAndNamesTheTopicsWithPersonalData(t *testing.T) {
	d := harness.New(t, "")
	d.Write("topics.yaml", redactedTopics)
	report := strings.ReplaceAll(succeeds(t, "check", "--config", d.File), d.Prefix, "")
	require.Regexp(t, `ok +kafka +reached; 0 of 5 topics exist`, report)
	require.Regexp(t, `ok +redis +reached`, report)
	require.Regexp(t, `unredacted payloads.*: payment, rest, quarantine\n`, report)
	require.Regexp(t, `hold personal data too.*: no-payer\n`, report)
}

func TestCheckShowsASampleAsEachTopicWouldGetIt(t *testing.T) {
	t.Setenv("HOOKBUS_YUNO_HMAC_SECRET", harness.Secret)
	t.Setenv("HOOKBUS_TOPICS", write(t, "topics.yaml", redactedTopics))
	var records []check.Record
	require.NoError(t, json.Unmarshal([]byte(succeeds(t, "check", "--sample", "yuno.payment.purchase", "--json")), &records))
	holds := map[string][]bool{}
	for _, record := range records {
		for _, text := range []string{"cardholder@example.com", "SAMPLE CARDHOLDER", `"redacted":true`} {
			holds[record.Topic] = append(holds[record.Topic], strings.Contains(string(record.Event), text))
		}
	}
	require.Equal(t, map[string][]bool{"payment": {true, true, false}, "no-payer": {false, true, true}, "minimal": {false, false, true}}, holds)

	require.Contains(t, succeeds(t, "check", "--sample", "Payment.Refund"), "# no-payer, from the endpoint yuno\n{\n  \"specversion\": \"1.0\",\n")
	fails(t, "the nearest is yuno.payment.purchase", "check", "--sample", "yuno.payment.purchas")
}
