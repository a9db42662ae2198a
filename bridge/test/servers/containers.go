package servers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"
)

func dockerRuns(ctx context.Context) (runs bool) {
	defer func() { _ = recover() }() // testcontainers panics when it finds no Docker host.
	provider, err := testcontainers.NewDockerProvider()
	return err == nil && provider.Health(ctx) == nil
}

// kafkaCommand waits to be told the mapped port, which a broker must advertise
// and Docker chooses only once the container runs.
const kafkaCommand = `until [ -s /tmp/advertised ]; do sleep 0.1; done
export KAFKA_ADVERTISED_LISTENERS="CLIENT://$(cat /tmp/advertised),BROKER://localhost:9094"
exec /etc/kafka/docker/run`

func startContainers(ctx context.Context) (_ *Bed, err error) {
	var kafka, redis, postgres *testcontainers.DockerContainer
	bed := &Bed{Kind: Containers, stop: func() {
		for _, container := range []*testcontainers.DockerContainer{kafka, redis, postgres} {
			_ = testcontainers.TerminateContainer(container, testcontainers.StopTimeout(0))
		}
	}}
	defer func() {
		if err != nil {
			bed.stop()
			err = fmt.Errorf("%w (HOOKBUS_TEST_BED=embedded does without Docker)", err)
		}
	}()

	redis, err = testcontainers.Run(ctx, cmp.Or(os.Getenv("HOOKBUS_TEST_REDIS_IMAGE"), "redis:7.4"),
		testcontainers.WithExposedPorts("6379/tcp"),
		testcontainers.WithWaitStrategy(wait.ForLog("Ready to accept connections")))
	if err != nil {
		return nil, err
	}
	if bed.RedisURL, err = redis.PortEndpoint(ctx, "6379/tcp", "redis"); err != nil {
		return nil, err
	}

	postgres, err = testcontainers.Run(ctx, cmp.Or(os.Getenv("HOOKBUS_TEST_POSTGRES_IMAGE"), "postgres:17"),
		testcontainers.WithExposedPorts("5432/tcp"),
		testcontainers.WithEnv(map[string]string{"POSTGRES_PASSWORD": "test"}),
		// The image first runs a server for its own set-up, which does not listen on TCP.
		testcontainers.WithWaitStrategy(wait.ForExec([]string{"pg_isready", "--host", "127.0.0.1"})))
	if err != nil {
		return nil, err
	}
	database, err := postgres.PortEndpoint(ctx, "5432/tcp", "")
	if err != nil {
		return nil, err
	}
	bed.PostgresURL = "postgres://postgres:test@" + database + "/postgres"

	kafka, err = testcontainers.Run(ctx, cmp.Or(os.Getenv("HOOKBUS_TEST_KAFKA_IMAGE"), "apache/kafka:4.1.2"),
		testcontainers.WithExposedPorts("9092/tcp"),
		testcontainers.WithEntrypoint("sh", "-c"),
		testcontainers.WithCmd(kafkaCommand),
		testcontainers.WithWaitStrategy(wait.ForMappedPort("9092/tcp")),
		testcontainers.WithEnv(map[string]string{
			"KAFKA_NODE_ID":                          "1",
			"KAFKA_PROCESS_ROLES":                    "broker,controller",
			"KAFKA_LISTENERS":                        "CLIENT://:9092,CONTROLLER://:9093,BROKER://:9094",
			"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP":   "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT,BROKER:PLAINTEXT",
			"KAFKA_INTER_BROKER_LISTENER_NAME":       "BROKER",
			"KAFKA_CONTROLLER_LISTENER_NAMES":        "CONTROLLER",
			"KAFKA_CONTROLLER_QUORUM_VOTERS":         "1@localhost:9093",
			"KAFKA_AUTO_CREATE_TOPICS_ENABLE":        "false",
			"KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR": "1",
			"KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS": "0",
			"KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS":     "1000",
		}))
	if err != nil {
		return nil, err
	}
	address, err := kafka.PortEndpoint(ctx, "9092/tcp", "")
	if err != nil {
		return nil, err
	}
	bed.Brokers = []string{address}
	if err = kafka.CopyToContainer(ctx, []byte(address), "/tmp/advertised", 0o644); err != nil {
		return nil, err
	}
	return bed, wait.ForLog("Kafka Server started").WithStartupTimeout(2*time.Minute).WaitUntilReady(ctx, kafka)
}
