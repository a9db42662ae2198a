package bench

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus"
	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/pause"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/tlsconfig"
	"github.com/hookbus/hookbus/bridge/kafka"
	"github.com/hookbus/hookbus/bridge/kafka/admin"
	"github.com/hookbus/hookbus/bridge/kafka/read"
	"github.com/hookbus/hookbus/bridge/provider/registry"
	"github.com/hookbus/hookbus/bridge/test/servers"
	"github.com/hookbus/hookbus/bridge/topics"
)

// The servers.
const (
	Floor   = "floor"
	Plain   = "plain"
	Bento   = "bento"
	Hookbus = "hookbus"
	// NoRedis is hookbus with its Redis frozen.
	NoRedis = "no-redis"
)

const sharedSecret = "a secret for the benchmark, and nothing else"

//go:embed bento.yaml
var bentoConfig []byte

// stage is a server with a Redis and topics of its own.
type stage struct {
	dir                 string
	server, redisServer *servers.Process
	// second is another replica, if the workload has one, and secondListen its address.
	second       *servers.Process
	secondListen string
	signers      map[string]*auth.Methods
	tls          *tls.Config

	kafka  kafka.Connection
	prefix string
	topics topics.Set
	redis  *redis.Client
	// What the server is told: the same as above, or relays to them.
	brokers, redisAddress string
	toKafka               *servers.Relay
	listen, admin         string
	configFile            string

	cleanups []func()
}

func (s *stage) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func (s *stage) paymentTopic() string { return s.prefix + "webhooks.yuno.payment" }

func (b *Bench) startStage(ctx context.Context, server string, w workload) (_ *stage, err error) {
	s := &stage{
		kafka: kafka.Connection{Brokers: b.Brokers}, prefix: "bench-" + strings.ToLower(rand.Text()[:8]) + ".",
		brokers: strings.Join(b.Brokers, ","), redisAddress: servers.FreeAddress(), listen: servers.FreeAddress(), admin: servers.FreeAddress(),
	}
	if s.dir, err = os.MkdirTemp(b.dir, ""); err != nil {
		return nil, err
	}
	s.cleanups = append(s.cleanups, func() { _ = os.RemoveAll(s.dir) })
	for _, step := range []func() error{
		func() error { return s.createTopics(ctx, w) },
		s.startRedis,
		func() error { return s.addDelay(w) },
		func() error { return s.configure(server, w) },
		func() error { return s.startServer(b, server) },
		func() error { return s.startSecond(b, server, w) },
	} {
		if err := step(); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *stage) createTopics(ctx context.Context, w workload) (err error) {
	declared := slices.Clone(hookbus.TopicsYAML)
	if w.redact {
		declared = append(declared, "  - {name: redacted, families: [yuno.payment], redact: {preset: minimal}}\n"...)
	}
	var endpoints []*bridge.Endpoint
	for _, provider := range w.providers() {
		endpoints = append(endpoints, &bridge.Endpoint{Name: provider.Name, Provider: provider})
	}
	file, err := topics.Parse(declared, s.prefix, registry.BuiltIn, endpoints...)
	if err != nil {
		return err
	}
	s.topics = file.Topics
	s.cleanups = append(s.cleanups, func() { servers.DeleteTopics(s.kafka, append(s.topics.Names(), file.Payments.Name)...) })
	cluster, err := admin.Open(s.kafka, kafka.CommandID)
	if err != nil {
		return err
	}
	defer cluster.Close()
	plan, err := cluster.Plan(ctx, s.topics, bridge.MaxRecord(512<<10))
	if err == nil {
		plan, err = cluster.Apply(ctx, plan, admin.Create)
	}
	if err != nil {
		return err
	}
	if err := plan.Unsafe(); err != nil {
		return err
	}
	for range 50 { // Until every broker has heard of them, and every partition has a leader.
		if _, err = s.countRecords(ctx); err == nil || !pause.For(ctx, 100*time.Millisecond) {
			break
		}
	}
	return errors.Join(err, os.WriteFile(filepath.Join(s.dir, "topics.yaml"), declared, 0o600))
}

func (s *stage) start(name string, up func() error, env []string, argv ...string) (*servers.Process, error) {
	p := &servers.Process{Argv: argv, Env: env, Log: filepath.Join(s.dir, name+".log")}
	if err := p.Start(); err != nil {
		return nil, err
	}
	s.cleanups = append(s.cleanups, func() { p.Stop(os.Kill) })
	return p, p.Await(up)
}

func (s *stage) startRedis() (err error) {
	host, port, _ := net.SplitHostPort(s.redisAddress)
	s.redis = redis.NewClient(&redis.Options{Addr: s.redisAddress})
	s.cleanups = append(s.cleanups, func() { _ = s.redis.Close() })
	s.redisServer, err = s.start("redis", servers.Listening(s.redisAddress), nil, "redis-server", "--bind", host, "--port", port, "--save", "")
	return err
}

func (s *stage) addDelay(w workload) error {
	if w.delay == 0 && w.bufferMax == "" {
		return nil
	}
	toKafka, err := servers.NewKafkaRelay(s.kafka.Brokers, w.delay)
	if err != nil {
		return err
	}
	s.toKafka, s.cleanups = toKafka, append(s.cleanups, toKafka.Close)
	s.brokers = strings.Join(toKafka.Addresses, ",")
	if w.delay == 0 {
		return nil
	}
	toRedis, err := servers.NewRedisRelay([]string{s.redisAddress}, w.delay)
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, toRedis.Close)
	s.redisAddress = toRedis.Addresses[0]
	return nil
}

type object = map[string]any

// configure writes hookbus's configuration, defaults but for what the workload
// needs, and makes signers to match.
func (s *stage) configure(server string, w workload) (err error) {
	config := object{
		"listen": s.listen, "admin": object{"listen": s.admin, "token": sharedSecret}, "topics": "topics.yaml",
		"kafka": object{"brokers": s.brokers, "topic_prefix": s.prefix}, "redis": object{"url": "redis://" + s.redisAddress},
	}
	if w.bufferMax != "" {
		config["buffer"] = object{"max": w.bufferMax}
	}
	if w.keepsNoRejected {
		config["buffer"] = object{"rejected": "0"}
	}
	signing := auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{sharedSecret}}}
	if w.wrongSecret {
		signing.HMAC.Secrets[0] += "!"
	}
	if w.tls && server != Floor {
		authority := servers.NewAuthority()
		pair := authority.Issue("bridge", time.Hour)
		config["tls"] = object{"cert": string(pair.Cert), "key": string(pair.Key)}
		if s.tls, err = (tlsconfig.Client{CA: authority.PEM, ServerName: "localhost"}).Config(); err != nil {
			return err
		}
	}
	if w.oauth2 {
		issuer := servers.NewIssuer()
		s.cleanups = append(s.cleanups, issuer.Close)
		signing.OAuth2 = &auth.OAuth2{Issuer: issuer.URL, TokenURL: issuer.URL + "/token", ClientID: servers.ClientID, ClientSecret: servers.ClientSecret}
	}

	var endpoints []object
	s.signers = map[string]*auth.Methods{}
	for _, provider := range w.providers() {
		endpoint := object{"name": provider.Name, "provider": provider.Name, "hmac": object{"secrets": sharedSecret}}
		if w.oauth2 {
			endpoint["oauth2"] = object{"issuer": signing.OAuth2.Issuer, "audience": servers.Audience}
		}
		methods, err := auth.New(signing, provider)
		if err != nil {
			return err
		}
		endpoints = append(endpoints, endpoint)
		s.signers[provider.Name] = methods
	}
	config["endpoints"], s.configFile = endpoints, filepath.Join(s.dir, "hookbus.yaml")
	text, err := json.Marshal(config)
	return errors.Join(err, os.WriteFile(s.configFile, text, 0o600))
}

func (s *stage) startServer(b *Bench, server string) (err error) {
	env := []string{
		"LISTEN=" + s.listen, "SECRET=" + sharedSecret, "TOPIC=" + s.paymentTopic(),
		"KAFKA_BROKERS=" + s.brokers, "REDIS_URL=redis://" + s.redisAddress,
	}
	switch server {
	case Hookbus, NoRedis:
		s.server, err = s.start(server, servers.Ready(s.admin), nil, b.Hookbus, "serve", "--config", s.configFile)
	case Bento:
		file := b.BentoConfig
		if file == "" {
			file = filepath.Join(s.dir, "bento.yaml")
			if err := os.WriteFile(file, bentoConfig, 0o600); err != nil {
				return err
			}
		}
		s.server, err = s.start(server, servers.Listening(s.listen), env, b.Bento, "-c", file)
	default:
		s.server, err = s.start(server, servers.Listening(s.listen), append(env, childVariable+"="+server), "/proc/self/exe")
	}
	return err
}

func (s *stage) startSecond(b *Bench, server string, w workload) (err error) {
	if w.twoReplicas && server == Hookbus {
		admin := servers.FreeAddress()
		s.secondListen = servers.FreeAddress()
		s.second, err = s.start("second", servers.Ready(admin), nil, b.Hookbus, "serve", "--config", s.configFile, "--listen", s.secondListen, "--admin-listen", admin)
	}
	return err
}

func (s *stage) countRecords(ctx context.Context) (records int64, err error) {
	reader, err := read.Open(s.kafka, kafka.CommandID)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	spans, err := reader.Spans(ctx, s.topics.Names(), kafka.Earliest, kafka.Latest)
	for _, span := range spans {
		records += span.To
	}
	return records, err
}

func (s *stage) redisMemory(ctx context.Context) (int64, error) {
	info := s.redis.InfoMap(ctx, "memory")
	used, err := strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
	return used, errors.Join(info.Err(), err)
}

func (s *stage) askAdmin(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.admin+path, nil)
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth("", sharedSecret)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
