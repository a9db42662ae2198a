package servers

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

// BuildHookbus builds the command into a directory, and returns its path. The
// working directory must be within the repository.
func BuildHookbus(dir string) (string, error) {
	path := filepath.Join(dir, "hookbus")
	if output, err := exec.Command("go", "build", "-o", path, "github.com/hookbus/hookbus/cmd/hookbus").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building hookbus: %w\n%s", err, output)
	}
	return path, nil
}
