# hookbus on one Kafka broker, Redis and PostgreSQL, on loopback: docker compose up --wait
#
# Unless the two variables are set, the secrets are the public one of
# `hookbus dev`. Set both before letting anything else reach it.
name: hookbus

services:
  hookbus:
    build: &build
      context: .
      args:
        GO_IMAGE: ${GO_IMAGE:-golang:1.27}
    environment:
      HOOKBUS_KAFKA_BROKERS: kafka:9094
      HOOKBUS_REDIS_URL: redis://redis:6379
      HOOKBUS_YUNO_HMAC_SECRET: ${HOOKBUS_YUNO_HMAC_SECRET:-hookbus-dev-secret-not-for-production}
      HOOKBUS_PAYLEAD_HMAC_SECRET: ${HOOKBUS_PAYLEAD_HMAC_SECRET:-hookbus-dev-secret-not-for-production}
      HOOKBUS_ADMIN_TOKEN: ${HOOKBUS_ADMIN_TOKEN:-}
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
    read_only: true
    cap_drop: [ALL]
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}

  sync:
    build: *build
    command: [sync]
    environment:
      HOOKBUS_KAFKA_BROKERS: kafka:9094
      HOOKBUS_DATABASE_URL: postgres://hookbus:${POSTGRES_PASSWORD:-hookbus}@postgres/hookbus
    read_only: true
    cap_drop: [ALL]
    restart: unless-stopped
    depends_on:
      hookbus: {condition: service_healthy}
      postgres: {condition: service_healthy}

  kafka:
    image: ${KAFKA_IMAGE:-apache/kafka:4.1.2}
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,CONTROLLER://:9093,INTERNAL://:9094
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # Kafka's own topics want three brokers by default: those of consumer groups, transactions and share groups.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, bash, -c, "</dev/tcp/localhost/9094"]
      interval: 2s
      retries: 60
    restart: unless-stopped

  redis:
    image: ${REDIS_IMAGE:-redis:7.4}
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --protected-mode, "no"]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30
    restart: unless-stopped

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    environment:
      POSTGRES_USER: hookbus
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-hookbus}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  kafka:
  redis:
  postgres:
