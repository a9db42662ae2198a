package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/server/check"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// imitation is a fake cluster that is given a managed service's documented
// limits. None of these tests has been run against the service itself.
type imitation struct {
	*harness.Deployment
	cluster *kfake.Cluster
}

func imitate(t *testing.T, options ...kfake.Opt) imitation {
	t.Parallel()
	cluster, err := kfake.NewCluster(options...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return imitation{harness.On(t, kafka.Connection{Brokers: cluster.ListenAddrs()}, servers.Get(t).RedisURL, ""), cluster}
}

// policy refuses the creation of a topic for which rule has an objection.
func (i imitation) policy(code *kerr.Error, rule func(replication int16, settings map[string]string) (objection string)) {
	i.cluster.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		i.cluster.KeepControl()
		topic, settings := request.(*kmsg.CreateTopicsRequest).Topics[0], map[string]string{}
		for _, setting := range topic.Configs {
			settings[setting.Name] = *setting.Value
		}
		objection := rule(topic.ReplicationFactor, settings)
		reply := request.ResponseKind().(*kmsg.CreateTopicsResponse)
		reply.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: topic.Topic, ErrorCode: code.Code, ErrorMessage: &objection}}
		return reply, nil, objection != ""
	})
}

func forbidding(names ...string) func(int16, map[string]string) string {
	return func(_ int16, settings map[string]string) string {
		if slices.ContainsFunc(names, func(name string) bool { return settings[name] != "" }) {
			return "Request parameters do not satisfy the configured policy."
		}
		return ""
	}
}

// hideReplicas empties the replica lists in every reply to Metadata.
func (i imitation) hideReplicas() {
	client, err := i.Kafka.NewClient("imitation")
	require.NoError(i.T, err)
	i.T.Cleanup(client.Close)
	i.cluster.ControlKey(kmsg.Metadata.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		i.cluster.KeepControl()
		inner := *request.(*kmsg.MetadataRequest)
		if inner.AllowAutoTopicCreation { // It marks the inner request, and is off in the cluster.
			return nil, nil, false
		}
		inner.AllowAutoTopicCreation = true
		var reply *kmsg.MetadataResponse
		var err error
		i.cluster.SleepControl(func() { reply, err = inner.RequestWith(context.Background(), client.SeedBrokers()[0]) })
		if err != nil {
			return nil, err, true
		}
		reply.Version = request.GetVersion()
		for _, topic := range reply.Topics {
			for n := range topic.Partitions {
				topic.Partitions[n].Replicas, topic.Partitions[n].ISR = nil, nil
			}
		}
		return reply, nil, true
	})
}

// failures returns what `hookbus check` finds wrong with Kafka.
func (i imitation) failures() (text string) {
	for _, finding := range check.Run(i.T.Context(), i.Setup()) {
		if finding.Area == "kafka" && finding.Level == check.Failure {
			text += finding.Message + "\n"
		}
	}
	return text
}

func (i imitation) setting(name string) string {
	return kafka.Text(i.cluster.TopicInfo(i.Prefix + "payment").Configs[name])
}

// requireServes checks that `check` passes and creates nothing, and that `serve` then works.
func (i imitation) requireServes() *harness.Replica {
	require.Empty(i.T, i.failures())
	require.Nil(i.T, i.cluster.TopicInfo(i.Prefix+"payment"))
	r, body := i.Start(), harness.Payment("p")
	r.Expect(bridge.Published, "yuno", body)
	r.Expect(bridge.Duplicate, "yuno", body)
	require.Empty(i.T, i.failures())
	return r
}

func TestServeStartsOnAServiceLikeEventHubs(t *testing.T) {
	const week = 7 * 24 * time.Hour
	withoutTopicIDs := kversion.Stable()
	withoutTopicIDs.SetMaxKeyVersion(kmsg.Metadata.Int16(), 9)
	i := imitate(t, kfake.NumBrokers(1), kfake.MaxVersions(withoutTopicIDs), kfake.SleepOutOfOrder())
	i.hideReplicas()
	i.policy(kerr.PolicyViolation, func(replication int16, settings map[string]string) string {
		if asked, _ := strconv.ParseInt(settings["retention.ms"], 10, 64); asked > week.Milliseconds() {
			return "Request parameters do not satisfy the configured policy."
		}
		return forbidding("unclean.leader.election.enable", "min.insync.replicas", "retention.bytes")(replication, settings)
	})
	log := i.requireServes().Log()
	assert.Contains(t, log, "durability cannot be verified, as the cluster does not report replicas")
	assert.Contains(t, log, "payment has retention.ms=604800000, not 2592000000")
	assert.NotContains(t, log, "single broker")
}

func TestServeStartsOnAServiceLikeMSKServerless(t *testing.T) {
	i := imitate(t, kfake.NumBrokers(3))
	i.policy(kerr.InvalidConfig, forbidding("min.insync.replicas", "unclean.leader.election.enable"))
	i.cluster.ControlKey(kmsg.DescribeConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		i.cluster.KeepControl()
		reply := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		for _, asked := range request.(*kmsg.DescribeConfigsRequest).Resources {
			resource := kmsg.DescribeConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
			var set map[string]*string
			i.cluster.SleepControl(func() { set = i.cluster.TopicInfo(asked.ResourceName).Configs })
			for name, value := range set {
				resource.Configs = append(resource.Configs, kmsg.DescribeConfigsResponseResourceConfig{Name: name, Value: value})
			}
			reply.Resources = append(reply.Resources, resource)
		}
		return reply, nil, true
	})
	assert.Contains(t, i.requireServes().Log(), "the cluster does not report min.insync.replicas, unclean.leader.election.enable;")
	assert.Equal(t, "delete", i.setting("cleanup.policy"), "only what is refused may be left out")
	assert.Equal(t, "2592000000", i.setting("retention.ms"))
}

func TestServeStartsOnTwoBrokersThatAllowUncleanElections(t *testing.T) {
	i := imitate(t, kfake.NumBrokers(2), kfake.BrokerConfigs(map[string]string{"unclean.leader.election.enable": "true"}))
	assert.Contains(t, i.requireServes().Log(), "Kafka has two brokers")
	assert.Equal(t, 2, i.cluster.TopicInfo(i.Prefix+"payment").NumReplicas)
	assert.Equal(t, "2", i.setting("min.insync.replicas"))
	assert.Equal(t, "false", i.setting("unclean.leader.election.enable"))
}

func TestServeStartsOnAServiceLikeConfluentCloud(t *testing.T) {
	i := imitate(t, kfake.NumBrokers(3))
	i.policy(kerr.PolicyViolation, func(replication int16, settings map[string]string) string {
		if replication != 3 {
			return "Topic replication factor must be 3"
		}
		return forbidding("unclean.leader.election.enable")(replication, settings)
	})
	i.Write("topics.yaml", harness.FewTopics+"defaults: {replication: 2}")
	assert.Regexp(t, `payment cannot be created: change topics.yaml .*\(Topic replication factor must be 3\)`, i.failures())

	i.Write("topics.yaml", harness.FewTopics)
	i.requireServes()
	assert.Equal(t, "2", i.setting("min.insync.replicas"))
}

func TestADefaultThatCouldLoseEventsIsRefusedEvenWhereAPolicyForcesIt(t *testing.T) {
	i := imitate(t, kfake.NumBrokers(3), kfake.BrokerConfigs(map[string]string{"min.insync.replicas": "1"}))
	i.policy(kerr.PolicyViolation, forbidding("min.insync.replicas"))
	// Kafka's reply to a validation lists the defaults that the topic would get. The fake's does not.
	i.cluster.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		i.cluster.KeepControl()
		asked, reply := request.(*kmsg.CreateTopicsRequest), request.ResponseKind().(*kmsg.CreateTopicsResponse)
		reply.Topics = []kmsg.CreateTopicsResponseTopic{{
			Topic: asked.Topics[0].Topic, Configs: []kmsg.CreateTopicsResponseTopicConfig{{Name: "min.insync.replicas", Value: new("1")}},
		}}
		return reply, nil, asked.ValidateOnly
	})
	const fault = "payment has min.insync.replicas=1, not 2, so an event could be acknowledged with too few copies"
	require.Contains(t, i.failures(), fault)
	requireFails(t, i.Run("serve"), fault)
}

func TestAddingABrokerStopsNoDelivery(t *testing.T) {
	i := imitate(t, kfake.NumBrokers(1))
	r := i.Start()
	_, _, err := i.cluster.AddNode(-1, 0)
	require.NoError(t, err)
	require.NoError(t, i.cluster.DeleteTopic(i.Prefix+"rest")) // This brings the next check forward.
	r.Expect(bridge.Published, "yuno", fmt.Sprintf(`{"type":"novelty","type_event":"novelty.seen","data":{"id":%q}}`, servers.Unique()))
	r.AwaitLog("hookbus will not start again until this is corrected: " + i.Prefix + "payment has replication=1, not 2")
	r.Expect(bridge.Published, "yuno", harness.Payment("p"))
}

func TestMSKsLimitOnConnectionsEndsNoProcess(t *testing.T) {
	i := imitate(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "user", "password"))
	i.Configure(`kafka: {sasl: {mechanism: plain, username: user, password: password}}`)
	var refusal atomic.Pointer[string]
	var refused atomic.Int64
	i.cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		i.cluster.KeepControl()
		reply := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		if reply.ErrorCode, reply.ErrorMessage = kerr.SaslAuthenticationFailed.Code, refusal.Load(); reply.ErrorMessage == nil {
			return nil, nil, false
		}
		refused.Add(1)
		return reply, nil, true
	})
	refuseSome := func(text string, meanwhile func()) {
		refused.Store(0)
		refusal.Store(&text)
		meanwhile()
		require.Eventually(t, func() bool { return refused.Load() >= 3 }, harness.Patience, harness.Tick)
		refusal.Store(nil)
	}
	var r *harness.Replica
	refuseSome("[1]: Too many connects", func() { r = i.Launch() })
	require.NoError(t, r.Process.Await(servers.Ready(r.Admin)))

	var handled atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { handled.Add(1) }))
	t.Cleanup(service.Close)
	refuseSome("[2]: Too many connects", func() {
		servers.StartProcess(t, nil, servers.Hookbus(t), "forward", "--config", i.File, "--admin-listen", servers.FreeAddress(),
			"--group", "g", "--topic", "payment", "--url", service.URL, "--no-redis")
	})
	for n := range int64(2) {
		r.Expect(bridge.Published, "yuno", harness.Payment(fmt.Sprint(n)))
		require.Eventually(t, func() bool { return handled.Load() > n }, harness.Patience, harness.Tick)
		if n == 0 { // Once it has connected, no refusal ends it.
			refuseSome("Access denied", func() {
				i.cluster.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("cut"), true })
			})
		}
	}
}

func TestRedisIsUsedAgainWithinTwoSecondsOfAClustersFailover(t *testing.T) {
	settings := []string{"cluster-node-timeout 1000", "repl-diskless-sync-delay 0"}
	cluster := servers.StartRedisCluster(t, settings...)
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Nodes, ClusterStateReloadInterval: time.Millisecond})
	defer client.Close()
	holder, err := client.MasterForKey(t.Context(), "hb:{buffer}:bytes")
	require.NoError(t, err)
	victim := slices.Index(cluster.Nodes, holder.Options().Addr)
	cluster.AddReplica(victim, settings...)
	r := harness.New(t, fmt.Sprintf("redis: {cluster: %q, timeout: 1s}", strings.Join(cluster.Nodes, ","))).Start()
	awaitMetric(r, "hookbus_buffer_up", 1)

	cluster.Processes[victim].Stop(os.Kill)
	for i := 0; r.Metric("hookbus_redis_up") == 1; i++ {
		r.Expect(bridge.Published, "yuno", harness.Payment(fmt.Sprint(i)))
	}
	require.Eventually(t, func() bool {
		return !slices.ContainsFunc([]string{"a", "b", "c", "hb:{buffer}:probe"}, func(key string) bool { return client.Set(t.Context(), key, 1, 0).Err() != nil })
	}, harness.Patience, harness.Tick)
	back := time.Now()
	awaitMetric(r, "hookbus_redis_up", 1)
	awaitMetric(r, "hookbus_buffer_up", 1)
	require.Less(t, time.Since(back), 2*time.Second)
}
