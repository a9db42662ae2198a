package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookbus/hookbus/bridge/dev/sender"
)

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
	o, err := findOverload(name)
	if err != nil {
		return Overloaded{}, err
	}
	limited := *b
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
	stop, err := s.startCrowd(o)
	if err != nil {
		return result, err
	}
	time.Sleep(b.WarmUp)
	s.sendBeside(ctx, b.Duration, &result)
	if result.Connections, err = stop(); err != nil {
		return result, err
	}
	_, result.PeakMemory, err = usage(s.server.PID())
	return result, err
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
