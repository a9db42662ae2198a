package chart

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hookbus/hookbus/bridge/config"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

var chart = filepath.Join(servers.Root(), "deploy", "hookbus")

func helm(t *testing.T, verb, example string, args ...string) (string, error) {
	_, err := exec.LookPath("helm")
	servers.Need(t, err == nil, "helm")
	output, err := exec.Command("helm", append([]string{verb, chart, "--values", filepath.Join(chart, "ci", example+"-values.yaml")}, args...)...).CombinedOutput()
	return string(output), err
}

type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Template struct {
			Spec struct {
				Containers []struct{ Args []string }
				Volumes    []struct {
					ConfigMap struct{ Name string } `yaml:"configMap"`
					Projected struct {
						Sources []struct {
							Secret struct{ Items []struct{ Path string } }
						}
					}
				}
			}
		}
	}
}

// TestEachProcessOfTheChartLoadsWithOnlyItsOwnSecrets lays out each pod's volumes as Kubernetes would.
func TestEachProcessOfTheChartLoadsWithOnlyItsOwnSecrets(t *testing.T) {
	const syncs = "postgres/sync-url stripe/api-key kafka-hookbus/password redis/password"
	for example, want := range map[string]map[string]string{
		"minimal": {"serve": "hookbus/buffer-key hookbus/yuno", "lag": "hookbus/buffer-key hookbus/yuno"},
		"full": {
			"serve": "hookbus/admin-token hookbus/buffer-key postgres/reader-url stripe/webhook hookbus/acme kafka-hookbus/password redis/password",
			"sync":  syncs, "lag": syncs,
			"forward ledger": "ledger/signing kafka-ledger/password redis/password", "forward mailer": "kafka-hookbus/password redis/password",
		},
	} {
		output, err := helm(t, "lint", example, "--strict")
		require.NoError(t, err, output)
		output, err = helm(t, "template", example, "--set", "command.args={lag},command.as="+map[string]string{"minimal": "serve", "full": "sync"}[example])
		require.NoError(t, err, output)
		files, got := map[string]map[string]string{}, map[string]string{}
		for decoder := yaml.NewDecoder(strings.NewReader(output)); ; { // Helm puts ConfigMaps first.
			var m manifest
			err := decoder.Decode(&m)
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err)
			if pod := m.Spec.Template.Spec; m.Kind == "ConfigMap" {
				files[m.Metadata.Name] = m.Data
			} else if len(pod.Containers) > 0 {
				var secrets []string
				for _, source := range pod.Volumes[1].Projected.Sources {
					secrets = append(secrets, source.Secret.Items[0].Path)
				}
				args := pod.Containers[0].Args
				load(t, files[pod.Volumes[0].ConfigMap.Name], secrets, args[0])
				got[strings.Join(slices.Concat(args[:1], args[min(2, len(args)):min(3, len(args))]), " ")] = strings.Join(secrets, " ")
			}
		}
		require.Equal(t, want, got)
	}
}

func load(t *testing.T, files map[string]string, secrets []string, command string) {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "/run/secrets/hookbus", dir)), 0o600))
	}
	for name, text := range files {
		write(name, text)
	}
	for _, name := range secrets {
		prefix := "whsec_"
		if strings.HasPrefix(name, "postgres/") {
			prefix = "postgres://db/"
		}
		write(name, prefix+base64.StdEncoding.EncodeToString([]byte(rand.Text())))
	}
	setup, err := config.Load(&config.Loader{File: filepath.Join(dir, "hookbus.yaml"), Reader: command != "serve", Forwards: command == "forward", Asks: command == "sync"})
	require.NoError(t, err, command)
	for _, endpoint := range setup.Endpoints {
		require.NotEmpty(t, endpoint.Environment)
	}
}

func TestTheChartRefusesAMistake(t *testing.T) {
	for value, want := range map[string]string{
		"serve.replica=2": "replica", "forwarders.ledger.topic={a}": "topic", "config.kafka.broker=a": "broker", "config.endpoints[0].hmac.secert=a": "secert",
		"environment=": "give live or sandbox", "environment=prod": "environment", "forwarders.new.replicas=1": "forwarders.new.url", "config.database=null": "database",
		"config.admin.token=secert:a/b": "token", "config.redis.url=secret:A_b": "url", "config.endpoints[0].name=false": "name", "serve.args={4}": "args",
		"config.listen=:8443": "listen", "command.config.log.level=debug": "config", "route.parentRefs=null": "route.parentRefs",
	} {
		output, err := helm(t, "template", "full", "--set", value)
		require.Error(t, err, value)
		require.Contains(t, output, want)
	}
}
