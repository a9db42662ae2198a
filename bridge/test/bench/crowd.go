package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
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

func findOverload(name string) (overload, error) {
	if i := slices.Index(Overloads(), name); i >= 0 {
		return overloads()[i], nil
	}
	return overload{}, fmt.Errorf("unknown overload %q; use %s", name, strings.Join(Overloads(), ", "))
}

const (
	crowd        = "crowd"
	crowdStarted = "started\n"
)

// startCrowd gives the crowd a process of its own. Among its goroutines, a real
// sender would be kept waiting between its connection and its request, and so be
// taken for one of them. stop returns the number of connections that the crowd opened.
func (s *stage) startCrowd(o overload) (stop func() (int64, error), err error) {
	started := func() error {
		output, err := os.ReadFile(filepath.Join(s.dir, crowd+".log"))
		if err == nil && string(output) != crowdStarted {
			err = errors.New("it has not started")
		}
		return err
	}
	p, err := s.start(crowd, started, []string{childVariable + "=" + crowd, "OVERLOAD=" + o.name, "LISTEN=" + s.listen}, "/proc/self/exe")
	return func() (int64, error) {
		p.Stop(os.Interrupt)
		return strconv.ParseInt(strings.TrimPrefix(p.Output(), crowdStarted), 10, 64)
	}, err
}

// runCrowd is that process. It goes on until it is interrupted.
func runCrowd() error {
	o, err := findOverload(os.Getenv("OVERLOAD"))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var opened atomic.Int64
	address, text := os.Getenv("LISTEN"), []byte(o.text)
	for range o.clients {
		go func() {
			for {
				conn, err := net.Dial("tcp", address)
				if err != nil {
					time.Sleep(100 * time.Millisecond)
					continue
				}
				opened.Add(1)
				_ = conn.(*net.TCPConn).SetLinger(0) // So that its port is free at once.
				_, _ = conn.Write(text)
				_, _ = conn.Read(make([]byte, 1))
				_ = conn.Close()
			}
		}()
	}
	fmt.Print(crowdStarted)
	<-ctx.Done()
	fmt.Print(opened.Load())
	return nil
}
