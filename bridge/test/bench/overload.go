package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/dev/sender"
)

// overload is a crowd of unauthenticated clients. Each sends its text, waits for
// the bridge to close the connection, and comes back at once.
type overload struct {
	name    string
	clients int
	text    string
	// descriptors is the bridge's ulimit -n, if it is to be lowered.
	descriptors int
}

func overloads() []overload {
	forged := "POST /webhooks/yuno HTTP/1.1\r\nHost: x\r\nX-Hmac-Signature: " + strings.Repeat("0", 64) + "\r\n"
	unfinished := func(size int) string {
		return fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", forged, size, strings.Repeat(" ", size-1))
	}
	var lines strings.Builder
	for i := 0; lines.Len() < 15_000; i++ {
		fmt.Fprintf(&lines, "%x:\r\n", i)
	}
	return []overload{
		{name: "headers", clients: 15_000, text: forged + "X-Pad: " + strings.Repeat("x", 15_000)},
		{name: "idle", clients: 1100, descriptors: 1024},
		{name: "bodies", clients: 4500, text: unfinished(16_000)},
		{name: "header-lines", clients: 4500, text: forged + lines.String()},
		{name: "large-bodies", clients: 4500, text: unfinished(100_000)},
	}
}

// Overloads lists the names of the overloads.
func Overloads() (names []string) {
	for _, o := range overloads() {
		names = append(names, o.name)
	}
	return names
}

// Overloaded is how the bridge served a provider beside a crowd of unauthenticated clients.
type Overloaded struct {
	Overload string `json:"overload"`
	Clients  int    `json:"clients"`
	// Connections counts all that the crowd opened.
	Connections int64 `json:"connections"`
	// Small deliveries are payments. Large ones have 100 KB, and pause for 400 ms half way.
	// Each has a connection of its own, as has each probe of the admin port.
	Small      Tally  `json:"small"`
	Large      Tally  `json:"large"`
	Probes     Tally  `json:"probes"`
	PeakMemory uint64 `json:"peak_memory_bytes"`
}

// Tally counts requests, and those that got 200.
type Tally struct {
	Sent    int           `json:"sent"`
	OK      int           `json:"ok"`
	Slowest time.Duration `json:"slowest_ns"`
}

// MeasureOverload sends four of each kind of request a second, for the Duration,
// to a bridge with default limits that it starts on loopback.
func (b *Bench) MeasureOverload(ctx context.Context, name string) (Overloaded, error) {
	i := slices.Index(Overloads(), name)
	if i < 0 {
		return Overloaded{}, fmt.Errorf("unknown overload %q; use %s", name, strings.Join(Overloads(), ", "))
	}
	o, limited := overloads()[i], *b
	if o.descriptors > 0 {
		limited.Hookbus = filepath.Join(b.dir, "limited")
		script := fmt.Sprintf("#!/bin/sh\nulimit -n %d && exec %q \"$@\"\n", o.descriptors, b.Hookbus)
		if err := os.WriteFile(limited.Hookbus, []byte(script), 0o700); err != nil {
			return Overloaded{}, err
		}
	}
	s, err := limited.startStage(ctx, Hookbus, workload{bodies: payments})
	if err != nil {
		return Overloaded{}, err
	}
	defer s.close()

	result := Overloaded{Overload: name, Clients: o.clients}
	stop := o.start(ctx, s.listen)
	time.Sleep(b.WarmUp)
	s.sendBeside(ctx, b.Duration, &result)
	result.Connections = stop()
	_, result.PeakMemory, err = usage(s.server.PID())
	return result, err
}

// start sets the crowd going. stop returns the number of connections that it opened.
func (o overload) start(ctx context.Context, address string) (stop func() int64) {
	ctx, cancel := context.WithCancel(ctx)
	var opened atomic.Int64
	var crowd sync.WaitGroup
	text := []byte(o.text)
	for range o.clients {
		crowd.Go(func() {
			for ctx.Err() == nil {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
				if err != nil {
					time.Sleep(100 * time.Millisecond)
					continue
				}
				opened.Add(1)
				_ = conn.(*net.TCPConn).SetLinger(0) // So that its port is free at once.
				keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
				_, _ = conn.Write(text)
				_, _ = conn.Read(make([]byte, 1))
				keep()
				_ = conn.Close()
			}
		})
	}
	return func() int64 {
		cancel()
		crowd.Wait()
		return opened.Load()
	}
}

func (s *stage) sendBeside(ctx context.Context, duration time.Duration, result *Overloaded) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 30 * time.Second}
	to := sender.Sender{URL: "http://" + s.listen + "/webhooks/yuno", Auth: s.signers["yuno"], Client: client}
	var numbered atomic.Int64
	deliver := func(template body, pause time.Duration) func() bool {
		return func() bool {
			text := bytes.ReplaceAll(template.text, []byte(mark), []byte(resourceID(numbered.Add(1))))
			request, err := to.Request(ctx, text)
			if err != nil {
				return false
			}
			request.Body = io.NopCloser(io.MultiReader(bytes.NewReader(text[:len(text)/2]), silence(pause), bytes.NewReader(text[len(text)/2:])))
			answer, _ := to.Do(request)
			return answer.Status == http.StatusOK
		}
	}
	probe := func() bool {
		response, err := client.Get("http://" + s.admin + "/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}
	kinds := map[*Tally]func() bool{
		&result.Small: deliver(payments()[0], 0), &result.Large: deliver(chargebacks(100_000)()[0], 400*time.Millisecond), &result.Probes: probe,
	}

	var mu sync.Mutex
	var requests sync.WaitGroup
	defer requests.Wait()
	for began := time.Now(); time.Since(began) < duration && ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		for tally, send := range kinds {
			requests.Go(func() {
				began := time.Now()
				ok := send()
				mu.Lock()
				defer mu.Unlock()
				tally.Sent, tally.Slowest = tally.Sent+1, max(tally.Slowest, time.Since(began))
				if ok {
					tally.OK++
				}
			})
		}
	}
}

// silence is a reader that ends after a pause.
type silence time.Duration

func (s silence) Read([]byte) (int, error) {
	time.Sleep(time.Duration(s))
	return 0, io.EOF
}
