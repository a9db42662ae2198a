package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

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
