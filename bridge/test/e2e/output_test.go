package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/test/harness"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func TestAPipeThatIsUnreadOrClosedStopsNeitherDeliveriesNorShutdown(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"serve unread", "serve closed", "dev unread", "dev closed"} {
		t.Run(name, func(t *testing.T) {
			d := deploy(t, "")
			reader, writer, err := os.Pipe()
			require.NoError(t, err)
			defer reader.Close()
			r := d.At(servers.FreeAddress(), servers.FreeAddress())
			command, state, _ := strings.Cut(name, " ")
			args := []string{command, "--config", d.File, "--listen", r.Address, "--admin-listen", r.Admin}
			if command == "dev" {
				args = append(args, "--kafka-listen", servers.FreeAddress(), "--data-dir", t.TempDir())
			}
			cmd := exec.CommandContext(t.Context(), servers.Hookbus(t), args...)
			cmd.Stdout, cmd.Stderr = writer, writer
			require.NoError(t, cmd.Start())
			require.NoError(t, writer.Close())
			require.Eventually(t, func() bool { status, _ := r.Get("/readyz"); return status == http.StatusOK }, harness.Patience, harness.Tick)

			if state == "closed" {
				require.NoError(t, reader.Close())
			}
			body := harness.Payment(strings.Repeat("p", 200))
			r.Expect(bridge.Published, "yuno", body)
			for range 400 { // More than the 64 KiB that a pipe holds.
				r.Expect(bridge.Duplicate, "yuno", body)
			}
			if state == "closed" {
				require.Eventually(t, func() bool { return r.Metric("hookbus_log_lines_dropped_total") > 400 }, harness.Patience, harness.Tick)
			}
			require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
			require.NoError(t, cmd.Wait())
		})
	}
}

func TestALateAnswerSaysHowLongTheProcessWasNotRun(t *testing.T) {
	d, relay := relayed(t, "{kafka: {RELAY, timeout: 3s}}")
	r := d.Serve()
	r.Expect(bridge.Published, "yuno", harness.Payment("on-time"))
	resume := relay.Stall()
	defer resume()
	claims := r.Metric(`hookbus_batch_size_sum{server="redis"}`)
	answered := make(chan int)
	go func() { answered <- r.Post("yuno", harness.Payment("late")).Status }()
	require.Eventually(t, func() bool { return r.Metric(`hookbus_batch_size_sum{server="redis"}`) > max(claims, 2) }, harness.Patience, harness.Tick)
	r.Process.Signal(syscall.SIGSTOP)
	time.Sleep(3100 * time.Millisecond)
	r.Process.Signal(syscall.SIGCONT)
	require.Equal(t, http.StatusServiceUnavailable, <-answered)
	r.AwaitLog("answer was late")
	require.Regexp(t, `"deadline_ms":3000,"stalled_ms":([3-9]|\d\d)\d{3},`, r.Log())
	require.Eventually(t, func() bool { return r.Metric("hookbus_stalled_seconds_total") >= 3 }, harness.Patience, harness.Tick)
}
