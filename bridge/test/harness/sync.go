package harness

import (
	"encoding/json"
	"strings"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/schema/payment"
)

// PaymentsTopic is sync's, without the prefix.
const PaymentsTopic = "webhooks.payments"

// Sync runs `hookbus sync` on a database, and waits only until it listens. Of a replica, it has the admin port.
func (d *Deployment) Sync(database string, args ...string) *Replica {
	d.T.Helper()
	d.T.Cleanup(func() { servers.DeleteTopics(d.Kafka, d.Prefix+PaymentsTopic) })
	r := d.At("", servers.FreeAddress())
	r.Process = servers.StartProcess(d.T, nil, append([]string{
		servers.Hookbus(d.T), "sync", "--config", d.File, "--admin-listen", r.Admin, "--database", database, "--session-timeout", "6s",
	}, args...)...)
	r.Log = r.Process.Output
	require.NoError(d.T, r.Process.Await(servers.Listening(r.Admin)))
	return r
}

// Payments returns what `hookbus payments` finds, by key. It is empty if the command fails.
func (d *Deployment) Payments(database string, args ...string) map[string]payment.Change {
	all := map[string]payment.Change{}
	for line := range strings.Lines(d.Run(append([]string{"payments", "--json", "--database", database}, args...)...).Stdout) {
		var change payment.Change
		require.NoError(d.T, json.Unmarshal([]byte(line), &change))
		all[change.Key] = change
	}
	return all
}

// Changes returns each key's changes on the payments topic, in the order of their offsets and without their Events.
func (d *Deployment) Changes() map[string][]payment.Change {
	all := map[string][]payment.Change{}
	servers.EachRecord(d.T, d.Kafka, d.Prefix+PaymentsTopic, func(record kafkago.Message) {
		var envelope struct{ Data payment.Change }
		require.NoError(d.T, json.Unmarshal(record.Value, &envelope))
		envelope.Data.Events = nil
		all[string(record.Key)] = append(all[string(record.Key)], envelope.Data)
	})
	return all
}
