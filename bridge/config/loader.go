package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookbus/hookbus/bridge/internal/input"
	"github.com/hookbus/hookbus/bridge/internal/mistake"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

const maxFile = 1 << 20

// Loader reads the configuration, again and again. It is for one goroutine.
type Loader struct {
	// File is optional. Relative paths in it start from its directory.
	File string
	// Flags has, by key, the flags that override it when they are given.
	Flags map[string]*pflag.Flag
	// Reader leaves out the secrets with which the bridge takes webhooks, so that their variables and files need not exist.
	Reader bool
	// Forwards keeps those of forward for a Reader.
	Forwards bool
	// Asks keeps the endpoints' api. No other process so much as reads those keys.
	Asks bool

	// seen has the digest of each file that the last Load read, or tried to.
	seen map[string][sha256.Size]byte
}

func newLoader() *Loader { return &Loader{seen: map[string][sha256.Size]byte{}} }

// Load reads the configuration. It checks form, and leaves meaning to NewSetup.
// The error joins all the mistakes, each with its key; so that one run
// shows them all, it has those that NewSetup would find too.
func (l *Loader) Load() (*Config, error) {
	l.seen = map[string][sha256.Size]byte{}
	var text string
	var err error
	if l.File != "" {
		if text, err = l.read(l.File); err != nil {
			return nil, err
		}
	}
	settings, mistakes := yamlfile.Read([]byte(text))
	if settings == nil {
		return nil, mistake.In(l.File, mistakes)
	}
	keys := variableKeys("", reflect.TypeFor[Config]())
	if settings, err = l.override(settings, keys); err != nil {
		return nil, err
	}

	config := Default()
	if config.Reader = l.Reader; l.Reader {
		l.dropSecrets(settings)
	}
	if !l.Asks {
		dropFromEndpoints(settings, "api")
	}
	mistakes = mistake.Then(mistakes, yamlfile.Decode(settings, config, l.resolve))
	config.Database = config.Database.From(l.relative)
	if config.TopicsFile != "" {
		topics, err := l.read(l.relative(config.TopicsFile))
		if mistakes = errors.Join(mistakes, mistake.At("topics", err)); err == nil {
			config.TopicsYAML = []byte(topics)
		}
	}
	mistakes = errors.Join(mistakes, l.loadProviders(config))
	config.UnusedVariables = unusedVariables(config, text)
	if len(config.Endpoints) == 0 {
		mistakes = errors.Join(mistakes, l.endpointsFromVariables(config))
	}
	if mistakes = errors.Join(checkVariables(keys, text, config.Providers), mistakes); mistakes != nil {
		return nil, withSetupMistakes(mistakes, config)
	}
	return config, nil
}

// override lays the variables and the flags over the file's settings.
func (l *Loader) override(settings map[string]any, keys []string) (map[string]any, error) {
	// With viper's own delimiter, a key in the file that has a dot would be split.
	const delimiter = "\x00"
	layers := viper.NewWithOptions(viper.KeyDelimiter(delimiter))
	if err := layers.MergeConfigMap(settings); err != nil {
		return nil, err
	}
	for _, key := range keys {
		path := strings.ReplaceAll(key, ".", delimiter)
		layers.MustBindEnv(path, Variable(key))
		if flag := l.Flags[key]; flag != nil && flag.Changed {
			layers.Set(path, flag.Value.String())
		}
	}
	return layers.AllSettings(), nil
}

// withSetupMistakes adds what is wrong with the parts that could be read. An
// endpoint with a value that could not be read lacks a whole method, so nothing
// more is said about its methods.
func withSetupMistakes(mistakes error, partial *Config) error {
	_, err := NewSetup(partial)
	var further []error
	for _, m := range mistake.List(err) {
		steps := m.Steps()
		ofMethod := len(steps) > 2 && steps[0] == "endpoints" && steps[2] != "name" && steps[2] != "provider"
		if !ofMethod || !slices.ContainsFunc(mistake.List(mistakes), func(cause *mistake.Mistake) bool {
			return len(cause.Steps()) > 1 && slices.Equal(cause.Steps()[:2], steps[:2])
		}) {
			further = append(further, m)
		}
	}
	return mistake.Then(mistakes, errors.Join(further...))
}

func (l *Loader) relative(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(l.File), path)
}

func (l *Loader) readNonEmpty(path string) (string, error) {
	text, err := l.read(path)
	if err == nil && input.Text(text) == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return text, err
}

func (l *Loader) read(path string) (string, error) {
	text, err := readText(path)
	l.seen[path] = sha256.Sum256(text)
	return string(text), err
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s is over 1 MiB", path)
	}
	return text, err
}

// Changed reports whether a file that the last Load used now reads differently.
// Comparing content, unlike watching for events, sees through swapped symlinks
// and outlasts a file's removal. A pipe can be read only once, so is left alone.
func (l *Loader) Changed() bool {
	for path, digest := range l.seen {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			continue
		}
		if text, _ := readText(path); sha256.Sum256(text) != digest {
			return true
		}
	}
	return false
}
