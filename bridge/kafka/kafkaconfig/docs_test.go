package kafkaconfig_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/config"
)

// The examples are only read and validated: nothing connects.
func TestTheManualsExamplesAreValid(t *testing.T) {
	useExampleAWSKeys(t)
	t.Setenv("KAFKA_PASSWORD", "password")
	t.Setenv("KAFKA_CLIENT_SECRET", "secret")
	page, err := os.ReadFile("../../../docs/kafka.md")
	require.NoError(t, err)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		file := filepath.Join(t.TempDir(), "hookbus.yaml")
		require.NoError(t, os.WriteFile(file, example[1], 0o600))
		loaded, err := (&config.Loader{File: file}).Load()
		require.NoError(t, err, "%s", example[1])
		conn, err := loaded.Kafka.Connection()
		require.NoError(t, err, "%s", example[1])
		require.NotNil(t, conn.SASL)
	}
}
