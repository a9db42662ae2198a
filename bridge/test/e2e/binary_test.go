package e2e

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/test/servers"
)

// One use of text/template or html/template, in any library, makes the linker keep
// every exported method. To find it, link with -dumpdep and look for <ReflectMethod>.
func TestTheBinaryLeavesOutMethodsThatNothingCalls(t *testing.T) {
	binary, err := os.ReadFile(servers.Hookbus(t))
	require.NoError(t, err)
	require.True(t, bytes.Contains(binary, []byte("cmdable.Eval")), "the binary has no names of methods")
	require.False(t, bytes.Contains(binary, []byte("cmdable.GeoRadiusByMember")), "the binary has all of go-redis's commands")
}
