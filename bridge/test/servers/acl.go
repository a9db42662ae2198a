package servers

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RedisACL returns a user's line of redis.conf as docs/security.md gives it, so
// that tests run with the documented rights.
func RedisACL(t testing.TB, user, password string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(Root(), "docs", "security.md"))
	require.NoError(t, err)
	line := regexp.MustCompile(`(?m)^user ` + user + ` on .*$`).Find(page)
	require.NotEmpty(t, line)
	return strings.Replace(string(line), "PASSWORD", password, 1)
}
