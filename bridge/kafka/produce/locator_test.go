package produce_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hookbus/hookbus/bridge/kafka"
)

func TestABrokerThatKeepsNamingAnOldLeaderIsNotBelievedForLong(t *testing.T) {
	f := &fixture{topic: "payment"}
	cluster, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.SeedTopics(1, f.topic))
	require.NoError(t, err)
	defer cluster.Close()
	require.NoError(t, cluster.MoveTopicPartition(f.topic, 0, 0))
	f.open(t, cluster.ListenAddrs()[:1], 0)
	var running sync.WaitGroup
	running.Go(func() { f.Run(t.Context()) })
	t.Cleanup(running.Wait)

	client, err := kafka.Connection{Brokers: cluster.ListenAddrs()}.NewClient(kafka.CommandID)
	require.NoError(t, err)
	defer client.Close()
	old, err := kafka.MetadataRequest([]string{f.topic}).RequestWith(t.Context(), client)
	require.NoError(t, err)
	cluster.ControlKey(kmsg.Metadata.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		return old, nil, cluster.CurrentNode() == 0
	})
	require.NoError(t, cluster.MoveTopicPartition(f.topic, 0, 1))
	require.NoError(t, f.publish(t, "a", "value"))
}
