package faults

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

const (
	sessionTimeout = 6 * time.Second
	// window is shorter than the providers hold some events back, so that some come stale.
	window = 100 * time.Millisecond
)

// consumers are two groups: three members on the library, in this process, and
// two `hookbus forward`.
type consumers struct {
	// members has a function that restarts each.
	members    [3]func()
	forwarders [2]*servers.Process
	// toFirstMembers is how the first member of each group reaches Kafka.
	toFirstMembers *servers.Relay
}

func (w *world) startConsumers() {
	// The system accepts connections for it, and nobody answers them.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w.t, err)
	memory := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "main", SentinelAddrs: []string{w.redis.Sentinel}})
	log := new(servers.Log)
	w.t.Cleanup(func() {
		if _, _ = silent.Close(), memory.Close(); w.t.Failed() {
			text := log.String()
			w.t.Logf("last output of the library:\n%s", text[max(0, len(text)-8000):])
		}
	})

	w.toFirstMembers, err = servers.NewKafkaRelay(w.direct.Brokers, 0)
	require.NoError(w.t, err)
	w.t.Cleanup(w.toFirstMembers.Close)
	brokers := [][]string{w.toFirstMembers.Addresses, w.direct.Brokers, w.direct.Brokers}

	config, book := consumer.Config{
		Group: library.String(), Topics: w.topics(),
		Redis: memory, Window: window, SessionTimeout: sessionTimeout, Logger: slog.New(slog.NewTextHandler(log, nil)),
	}, w.ledger(library)
	for i := range w.members {
		config, stop := config, func() {}
		config.Brokers = append([]string{silent.Addr().String()}, brokers[i]...)
		handler := book.handler(strconv.Itoa(i))
		w.members[i] = func() {
			stop()
			ctx, cancel := context.WithCancel(context.Background())
			ended := make(chan error, 1)
			go func() { ended <- consumer.Run(ctx, config, handler) }()
			stop = func() { cancel(); assert.NoError(w.t, <-ended) }
		}
		w.members[i]()
		w.t.Cleanup(func() { stop() })
	}

	service := httptest.NewServer(w.ledger(forwarded))
	w.t.Cleanup(service.Close)
	for i := range w.forwarders {
		w.forwarders[i] = servers.StartProcess(w.t, nil, servers.Hookbus(w.t), "forward", "--config", w.deployment.File, "--admin-listen", servers.FreeAddress(),
			"--group", forwarded.String(), "--topic", strings.Join(w.topics(), ","), "--url", fmt.Sprint(service.URL, "/", i),
			"--brokers", strings.Join(brokers[i], ","), "--dead-letter-topic", "dead", "--max-attempts", "3",
			"--window", window.String(), "--session-timeout", sessionTimeout.String())
	}
}
