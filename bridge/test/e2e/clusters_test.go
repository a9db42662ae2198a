package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	kafkago "github.com/segmentio/kafka-go"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// consumeOne runs the consumer library on a deployment's payments until it has handled and committed one.
func consumeOne(t *testing.T, d *harness.Deployment, config consumer.Config) (event consumer.Event) {
	ctx, stop := context.WithTimeout(t.Context(), harness.Patience)
	defer stop()
	setup := d.Setup()
	config.Brokers, config.TLS, config.SASL = setup.Kafka.Brokers, setup.Kafka.TLS, setup.Kafka.SASL
	config.Topics, config.Window = []string{d.Prefix + "payment"}, -1
	require.NoError(t, consumer.Run(ctx, config, func(_ context.Context, e consumer.Event) error {
		event = e
		stop()
		return nil
	}))
	require.NotEmpty(t, event.ID)
	return event
}

func TestKafkaWithTLSAndSASLAndLeastPrivilege(t *testing.T) {
	t.Parallel()
	authority, files := servers.NewAuthority(), &harness.Deployment{T: t, Dir: t.TempDir()}
	server := authority.Issue("broker", time.Hour)
	ca := files.Write("ca.crt", string(authority.PEM))
	cert, key := writePair(files, "client", authority.Issue("bridge", time.Hour))
	plain, controller, overTLS, mutual, overSASL := servers.FreeAddress(), servers.FreeAddress(), servers.FreeAddress(), servers.FreeAddress(), servers.FreeAddress()
	broker := servers.StartBroker(t, "", fmt.Sprintf(`node.id=1
controller.quorum.voters=1@%[2]s
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s,TLS://%[3]s,MUTUAL://%[4]s,SASL://%[5]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,MUTUAL:SSL,SASL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location=%[6]s
ssl.truststore.type=PEM
ssl.truststore.location=%[7]s
ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/
listener.name.mutual.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.sasl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_bridge="secret" user_reader="secret" user_admin="secret";
listener.name.sasl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS`, plain, controller, overTLS, mutual, overSASL, files.Write("broker.pem", string(server.Key+server.Cert)), ca),
		"--add-scram", "SCRAM-SHA-256=[name=bridge,password=secret]", "--add-scram", "SCRAM-SHA-512=[name=bridge,password=secret]")
	root := kafka.Connection{Brokers: []string{plain}}
	client, err := root.NewClient("test")
	require.NoError(t, err)
	defer client.Close()
	require.NoError(t, broker.Await(func() error { return client.Ping(t.Context()) }))

	d := harness.On(t, root, servers.Get(t).RedisURL, "")
	grant := func(user string, resource kafkago.ResourceType, operations ...kafkago.ACLOperationType) {
		for _, operation := range operations {
			reply, err := servers.Client(t, root).CreateACLs(t.Context(), &kafkago.CreateACLsRequest{ACLs: []kafkago.ACLEntry{{
				ResourceType: resource, ResourceName: d.Prefix, ResourcePatternType: kafkago.PatternTypePrefixed,
				Principal: "User:" + user, Host: "*", Operation: operation, PermissionType: kafkago.ACLPermissionTypeAllow,
			}}})
			require.NoError(t, errors.Join(append(reply.Errors, err)...))
		}
	}
	as := func(mechanism, user, password string) string {
		return fmt.Sprintf("kafka: {brokers: %q, tls: {ca: %q}, sasl: {mechanism: %s, username: %s, password: %s}}\n"+noBuffer, overSASL, ca, mechanism, user, password)
	}
	grant("reader", kafkago.ResourceTypeTopic, kafkago.ACLOperationTypeRead)
	grant("reader", kafkago.ResourceTypeGroup, kafkago.ACLOperationTypeRead)
	grant("bridge", kafkago.ResourceTypeTopic, kafkago.ACLOperationTypeWrite)

	d.Configure(as("plain", "bridge", "secret"))
	requireFails(t, d.Run("serve"), "grant this Kafka user Create")
	d.Configure(as("scram-sha-512", "bridge", "wrong"))
	requireFails(t, d.Run("serve"), "SASL_AUTHENTICATION_FAILED")
	d.Configure(fmt.Sprintf("kafka: {brokers: %q, tls: {enabled: true}}", overTLS))
	requireFails(t, d.Run("serve"), "unknown authority")
	grant("admin", kafkago.ResourceTypeTopic, kafkago.ACLOperationTypeCreate, kafkago.ACLOperationTypeAlter, kafkago.ACLOperationTypeAlterConfigs, kafkago.ACLOperationTypeDescribeConfigs)
	servers.CreateTopic(t, root, d.Prefix+"payment", 1, "cleanup.policy", "compact")
	d.Configure(as("plain", "admin", "secret"))
	d.Must("topics", "apply", "--add-partitions")

	for i, config := range []string{
		fmt.Sprintf("kafka: {brokers: %q, tls: {ca: %q}, compression: zstd}", overTLS, ca),
		fmt.Sprintf("kafka: {brokers: %q, tls: {ca: %q, cert: %q, key: %q}}", mutual, ca, cert, key),
		as("plain", "bridge", "secret"), as("scram-sha-256", "bridge", "secret"), as("SCRAM-SHA-512", "bridge", "secret"),
	} {
		d.Configure(config)
		r := d.Start()
		r.Expect(bridge.Published, "yuno", harness.Payment("p"))
		require.Equal(t, i > 0, strings.Contains(r.Log(), "may not read topic settings"), config)
		require.NoError(t, r.Stop())
	}
	require.Len(t, d.Events("payment"), 5)

	r := d.Start()
	d.Configure(as("plain", "bridge", "wrong"))
	r.AwaitLog("reload failed")
	r.Expect(bridge.Published, "yuno", harness.Payment("p"))
	d.Configure(as("plain", "reader", "secret"))
	r.AwaitLog("configuration reloaded")
	require.Equal(t, 503, r.Post("yuno", harness.Payment("p")).Status, "this user may not write")

	consumeOne(t, d, consumer.Config{Group: d.Prefix + "ledger"})
	require.Contains(t, d.Must("lag"), d.Prefix+"ledger")
	require.Len(t, envelopes(t, d.Must("trace", "p", "--json")), 6)
	d.Must("replay", "--group", d.Prefix+"ledger", "--to", "earliest", "--execute")

	grant("bridge", kafkago.ResourceTypeTopic, kafkago.ACLOperationTypeCreate, kafkago.ACLOperationTypeDescribeConfigs)
	d.Write("topics.yaml", harness.FewTopics+"  - {name: payout, families: [yuno.payout], partitions: 1}")
	d.Configure(as("plain", "bridge", "secret"))
	require.NotContains(t, d.Start().Log(), "may not read topic settings")
}

// requireDeduplicates waits for a replica to use Redis, and checks that it goes on doing so.
func requireDeduplicates(t *testing.T, r *harness.Replica) {
	require.Eventually(t, func() bool {
		body := harness.Payment("p")
		first, second := r.Post("yuno", body), r.Post("yuno", body)
		return first.Outcome == bridge.Published && second.Outcome == bridge.Duplicate
	}, harness.Patience, harness.Tick)
	for range 20 {
		body := harness.Payment("p")
		r.Expect(bridge.Published, "yuno", body)
		r.Expect(bridge.Duplicate, "yuno", body)
	}
}

func TestRedisWithTLSAndAnACLUser(t *testing.T) {
	d, authority := deploy(t, ""), servers.NewAuthority()
	plain, overTLS := servers.FreeAddress(), servers.FreeAddress()
	cert, key := writePair(d, "redis", authority.Issue("redis", time.Hour))
	servers.StartRedis(t, plain, []string{
		"tls-port " + strings.Split(overTLS, ":")[1], "tls-cert-file " + cert, "tls-key-file " + key, "tls-ca-cert-file " + d.Write("ca.crt", string(authority.PEM)),
		servers.RedisACL(t, "hookbus", "first"), "maxmemory 64mb", "maxmemory-policy allkeys-lru",
	})
	as := func(password string) string {
		return fmt.Sprintf("redis: {url: 'rediss://%s', username: hookbus, password: %s, tls: {ca: ca.crt, cert: redis.crt, key: redis.key}}", overTLS, password)
	}
	d.Configure(as("wrong"))
	requireFails(t, d.Run("check"), "WRONGPASS")
	d.Configure(as("first"))
	require.Contains(t, d.Must("check"), "the eviction policy allkeys-lru drops keys")
	r := d.Start()
	requireDeduplicates(t, r)

	admin := redis.NewClient(&redis.Options{Addr: plain})
	defer admin.Close()
	require.NoError(t, admin.ACLSetUser(t.Context(), "hookbus", ">second").Err())
	d.Configure(as("second"))
	r.AwaitLog("configuration reloaded")
	require.NoError(t, admin.ACLSetUser(t.Context(), "hookbus", "<first").Err())
	require.NoError(t, admin.ClientKillByFilter(t.Context(), "USER", "hookbus").Err())
	requireDeduplicates(t, r)

	require.NoError(t, admin.ACLSetUser(t.Context(), "ledger", "on", ">p", "~hbc:*", "+set", "+mget", "+zadd", "+zrevrangebyscore", "+pexpire").Err())
	memory := redis.NewClient(&redis.Options{Addr: plain, Username: "ledger", Password: "p"})
	defer memory.Close()
	event := consumeOne(t, d, consumer.Config{Group: servers.Unique(), Redis: memory})
	require.Len(t, admin.Keys(t.Context(), "hbc:*:i:"+event.ID).Val(), 1)
}

func TestRedisSentinelFailsOver(t *testing.T) {
	d, group := deploy(t, ""), servers.StartSentinel(t)
	d.Configure(fmt.Sprintf("redis: {timeout: 2s, sentinel: {master: main, addresses: %q}}", group.Sentinel))
	r, body := d.Start(), harness.Payment("p")
	requireDeduplicates(t, r)
	r.Expect(bridge.Published, "yuno", body)
	require.Contains(t, d.Must("check"), "takes writes")

	group.AwaitReplica()
	group.Master().Stop(os.Kill)
	requireDeduplicates(t, r)
	r.Expect(bridge.Duplicate, "yuno", body)
}

func TestRedisCluster(t *testing.T) {
	d := deploy(t, "")
	cluster := servers.StartRedisCluster(t, servers.RedisACL(t, "hookbus", "p")+" +cluster|slots +command")
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Nodes})
	defer client.Close()

	d.Configure(fmt.Sprintf("redis: {cluster: %q, username: hookbus, password: p}", cluster.Nodes[0]))
	r := d.Start()
	requireDeduplicates(t, r)
	requireDeduplicates(t, r)
	require.NoError(t, client.ForEachMaster(t.Context(), func(ctx context.Context, node *redis.Client) error {
		return node.RandomKey(ctx).Err() // It fails on a shard that has no key.
	}))
	require.Contains(t, d.Must("check"), "takes writes")
	consumeOne(t, d, consumer.Config{Group: servers.Unique(), Redis: client})

	cluster.Processes[1].Stop(os.Kill)
	for range 40 {
		r.Expect(bridge.Published, "yuno", harness.Payment("p"))
	}
	require.Zero(t, r.Metric("hookbus_redis_up"))
	require.NoError(t, cluster.Processes[1].Start())
	cluster.AwaitHealthy()
	require.Eventually(t, func() bool { return r.Metric("hookbus_redis_up") == 1 }, harness.Patience, harness.Tick)
	requireDeduplicates(t, r)
}
