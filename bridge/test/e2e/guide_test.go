package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

// codeBlock captures the file name that a block is to be saved as, its language and its text.
var codeBlock = regexp.MustCompile("(?s)(?:as `([\\w.]+)`:\n\n)?```(\\w+)\n(.*?)```")

func TestTheGuideToAddingAProviderWorksAsWritten(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(servers.Root(), "docs", "providers-guide.md"))
	require.NoError(t, err)
	dir, admin := t.TempDir(), servers.FreeAddress()
	require.NoError(t, os.Symlink(servers.Hookbus(t), filepath.Join(dir, "hookbus")))
	env := []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "HOOKBUS_LISTEN=" + servers.FreeAddress(), "HOOKBUS_ADMIN_LISTEN=" + admin}

	var dev *servers.Process
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		switch file, language, text := block[1], block[2], block[3]; {
		case file != "":
			require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600))
		case language == "sh":
			dev = servers.StartProcess(t, env, "sh", "-c", `cd "$0" && exec `+strings.TrimSpace(text)+" --kafka-listen "+servers.FreeAddress(), dir)
			require.NoError(t, dev.Await(servers.Ready(admin)))
		default:
			require.Equal(t, "console", language, "a block that is neither saved nor run")
			for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
				line, want, _ := strings.Cut(step, "\n")
				if variable, ok := strings.CutPrefix(line, "export "); ok {
					env = append(env, variable)
					continue
				}
				cmd := exec.Command("sh", "-c", line)
				cmd.Dir, cmd.Env = dir, env
				output, err := cmd.CombinedOutput()
				require.NoError(t, err, string(output))
				require.Equal(t, strings.TrimSpace(want), strings.TrimSpace(string(output)))
			}
		}
	}
	require.NotNil(t, dev)
	require.Contains(t, dev.Output(), "checkout.payment_approved")
}
