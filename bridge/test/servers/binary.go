package servers

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// BuildHookbus builds the command into a directory, as the Dockerfile does, and
// returns its path. It has the race detector if the caller has. The working
// directory must be within the repository.
func BuildHookbus(dir string) (string, error) {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	path := filepath.Join(dir, "hookbus")
	build := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-s -w", "-o", path, "github.com/hookbus/hookbus/cmd/hookbus")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building hookbus: %w\n%s", err, output)
	}
	return path, nil
}

var (
	binaryDir string
	built     = sync.OnceValues(func() (_ string, err error) {
		// go test caches a result until something that the test process itself opened
		// changes, and it does not see what the compiler reads.
		for _, sources := range []string{"bridge", "cmd", "schema"} {
			if err := filepath.WalkDir(filepath.Join(Root(), sources), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
				return "", err
			}
		}
		// A race ends the command at once, and a clean exit does not linger.
		if err := os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0"); err != nil {
			return "", err
		}
		if binaryDir, err = os.MkdirTemp("", "hookbus-test"); err != nil {
			return "", err
		}
		return BuildHookbus(binaryDir)
	})
)

// Hookbus returns the path of the command, which it builds on first use.
func Hookbus(t testing.TB) string {
	t.Helper()
	path, err := built()
	require.NoError(t, err)
	return path
}
