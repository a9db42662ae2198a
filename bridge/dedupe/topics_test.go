package dedupe_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/dedupe"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// keyFromVersion1 returns the key of an event that a release without topic ids has published.
func keyFromVersion1(t *testing.T) bridge.Key {
	key := bridge.Key{Cluster: servers.Unique(), ID: "id", Routes: []bridge.Route{{Topic: "payment"}}}
	require.NoError(t, servers.Get(t).Redis(t).Set(t.Context(), dedupe.KeyName("", key), "1", time.Hour).Err())
	return key
}

func (f fixture) claimIn(t *testing.T, key bridge.Key, topicID string) error {
	key.TopicIDs = map[string]string{"payment": topicID}
	_, err := f.Claim(t.Context(), key)
	return err
}

func (f fixture) note(t *testing.T, key bridge.Key, topicID string) {
	f.NoteTopics(t.Context(), bridge.Destination{ClusterID: key.Cluster, TopicIDs: map[string]string{"payment": topicID}}, nil)
}

// Keys already in Redis have these names, which were computed in Python.
func TestTheNamesOfKeysForTopicsNeverChange(t *testing.T) {
	key := bridge.Key{Cluster: "cluster", ID: "id", Routes: []bridge.Route{{Topic: "a"}, {Topic: "b"}}}
	require.Equal(t, "hb:MCgY1BLCMBoGCpDly2PIjQ", dedupe.KeyName("ns", key, "later"))
	require.Equal(t, "hb:topic:Oy9yF3CoVw1C_rj7YZsyAw", dedupe.TopicKeyName("ns", "cluster", "a"))
}

func TestAKeyOfVersion1CountsOnlyForTheFirstTopicOfItsName(t *testing.T) {
	key, first, restarted := keyFromVersion1(t), start(t, time.Minute), start(t, time.Minute)
	first.note(t, key, "first")
	require.NoError(t, restarted.claimIn(t, key, "second"))
	require.ErrorIs(t, first.claimIn(t, key, "first"), bridge.ErrDuplicate)
	require.ErrorIs(t, first.claimIn(t, key, ""), bridge.ErrDuplicate, "brokers without ids")
}

func TestAKeyOfVersion1DoesNotCountForATopicThatWasFoundMissing(t *testing.T) {
	key := keyFromVersion1(t)
	start(t, time.Minute).NoteTopics(t.Context(), bridge.Destination{ClusterID: key.Cluster}, []string{"payment"})
	require.NoError(t, start(t, time.Minute).claimIn(t, key, "created"))
}

func TestARunningReplicaRestoresTheRecordOfTheFirstTopic(t *testing.T) {
	key, running := keyFromVersion1(t), start(t, time.Minute)
	running.note(t, key, "first")
	require.EqualValues(t, 1, servers.Get(t).Redis(t).Del(t.Context(), dedupe.TopicKeyName("", key.Cluster, "payment")).Val())
	running.note(t, key, "second")
	require.NoError(t, start(t, time.Minute).claimIn(t, key, "second"))
}
