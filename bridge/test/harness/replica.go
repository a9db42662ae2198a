package harness

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/dev/sender"
	"github.com/hookbus/hookbus/bridge/provider"
	"github.com/hookbus/hookbus/bridge/provider/yuno"
	"github.com/hookbus/hookbus/bridge/server"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

// Replica is a running bridge.
type Replica struct {
	*Deployment
	Address, Admin string
	// Log returns what it has logged.
	Log func() string
	// Stop drains one that runs in the test's process. Process is one that does not.
	Stop    func() error
	Process *servers.Process

	// Client and the signers, by endpoint, are as they were when it started.
	Client  *http.Client
	signers *config.Setup
}

// At returns the replica that the caller runs on the given addresses.
func (d *Deployment) At(address, admin string) *Replica {
	transport := &http.Transport{MaxIdleConnsPerHost: 1024}
	d.T.Cleanup(transport.CloseIdleConnections)
	return &Replica{Deployment: d, Address: address, Admin: admin, signers: d.Setup(), Client: &http.Client{
		Transport: transport, Timeout: Patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Start runs a bridge in this process and waits until it is ready. Each wrap
// may put faults around the pipeline's interfaces.
func (d *Deployment) Start(wrap ...func(*bridge.Pipeline)) *Replica {
	d.T.Helper()
	log, source := new(servers.Log), d.loader()
	setup, err := config.Load(source)
	require.NoError(d.T, err)
	running, err := server.New(d.T.Context(), setup, server.Options{Log: slog.New(slog.NewJSONHandler(log, nil)), Source: source, Version: "test"})
	require.NoError(d.T, err)
	for _, apply := range wrap {
		apply(running.Pipeline)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- running.Run(ctx) }()
	select {
	case <-running.Ready():
	case err := <-ended:
		d.T.Fatalf("the bridge did not start: %v", err)
	}

	stop := sync.OnceValue(func() error { cancel(); return <-ended })
	d.T.Cleanup(func() {
		if !assert.NoError(d.T, stop()) || d.T.Failed() {
			text := log.String()
			d.T.Log(text[max(0, len(text)-3000):])
		}
	})
	r := d.At(running.Address(), running.AdminAddress())
	r.Log, r.Stop = log.String, stop
	return r
}

// Serve runs `hookbus serve` with env added to its environment, and waits until it is ready.
func (d *Deployment) Serve(env ...string) *Replica {
	d.T.Helper()
	r := d.Launch(env...)
	require.NoError(d.T, r.Process.Await(servers.Ready(r.Admin)))
	return r
}

// Launch is Serve, but waits only until it listens, which takes no Kafka.
func (d *Deployment) Launch(env ...string) *Replica {
	d.T.Helper()
	return d.LaunchWith(servers.Hookbus(d.T), env...)
}

// LaunchWith is Launch with another build of the command.
func (d *Deployment) LaunchWith(binary string, env ...string) *Replica {
	d.T.Helper()
	r := d.At(servers.FreeAddress(), servers.FreeAddress())
	r.Process = servers.StartProcess(d.T, env, binary, "serve", "--config", d.File, "--listen", r.Address, "--admin-listen", r.Admin)
	r.Log = r.Process.Output
	require.NoError(d.T, r.Process.Await(servers.Listening(r.Address)))
	return r
}

// Sender returns a sender to one of the replica's endpoints.
func (r *Replica) Sender(endpoint string) *sender.Sender {
	scheme := "http://"
	if r.signers.Receiver.TLS != nil {
		scheme = "https://"
	}
	return &sender.Sender{URL: scheme + r.Address + "/webhooks/" + endpoint, Auth: r.signers.Auth[endpoint], Client: r.Client}
}

// Post delivers a body. Its answer has status 0 if there was none.
func (r *Replica) Post(endpoint, body string) sender.Answer {
	answer, err := r.Sender(endpoint).Send(context.Background(), []byte(body))
	if err != nil {
		answer.Error = err.Error()
	}
	return answer
}

// Expect delivers a body that must have the given outcome, and returns its id.
func (r *Replica) Expect(outcome bridge.Outcome, endpoint, body string) string {
	r.T.Helper()
	answer := r.Post(endpoint, body)
	require.Equal(r.T, sender.Answer{Status: http.StatusOK, ID: answer.ID, Outcome: outcome}, answer)
	return answer.ID
}

// Get asks the admin port. Headers are pairs of name and value.
func (r *Replica) Get(path string, headers ...string) (status int, body string) {
	request, err := http.NewRequest(http.MethodGet, "http://"+r.Admin+path, nil)
	require.NoError(r.T, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := r.Client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // What is missing fails the caller's check.
	return response.StatusCode, string(text)
}

// Metric returns the value of a series, written as it is exposed, or -1.
func (r *Replica) Metric(series string) float64 {
	_, text := r.Get("/metrics")
	value, err := servers.Metric(text, series)
	if err != nil {
		return -1
	}
	return value
}

// AwaitLog waits for text to be logged.
func (r *Replica) AwaitLog(text string) {
	r.T.Helper()
	require.Eventually(r.T, func() bool { return strings.Contains(r.Log(), text) }, Patience, Tick, text)
}

// Sample returns a realistic body of an event that happens now.
func Sample(p *provider.Provider, name, resource string) string {
	return string(p.Sample(provider.Sample{Name: name, Resource: resource, Time: time.Now()}).Body)
}

// Payment returns a payment.purchase that happens now.
func Payment(resource string) string { return Sample(yuno.Provider, "payment.purchase", resource) }
