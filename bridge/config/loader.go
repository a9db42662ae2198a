package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hookbus/hookbus/bridge"
	"github.com/hookbus/hookbus/bridge/auth"
	"github.com/hookbus/hookbus/bridge/internal/secret"
	"github.com/hookbus/hookbus/bridge/internal/yamlfile"
)

const maxFile = 1 << 20

// Loader reads the configuration, again and again. It is for one goroutine.
type Loader struct {
	// File is optional. Relative paths in it start from its directory.
	File string
	// Flags has, by key, the flags that override it when they are given.
	Flags map[string]*pflag.Flag
	// Providers each get an endpoint from HOOKBUS_<NAME>_HMAC_SECRET, where the file has none.
	Providers []*bridge.Provider

	// seen has the digest of each file that the last Load read, or tried to.
	seen map[string][sha256.Size]byte
}

// Load reads the configuration. It checks form, and leaves meaning to the
// packages that own the options. An error begins with the key at fault.
func (l *Loader) Load() (*Config, error) {
	l.seen = map[string][sha256.Size]byte{}
	layers := viper.New()
	if l.File != "" {
		text, err := l.read(l.File)
		if err != nil {
			return nil, err
		}
		settings, err := yamlfile.Read([]byte(text))
		if err == nil {
			err = layers.MergeConfigMap(settings)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.File, err)
		}
	}
	bindVariables(layers, "", reflect.TypeFor[Config]())
	for key, flag := range l.Flags {
		if flag.Changed {
			layers.Set(key, flag.Value.String())
		}
	}

	config := Default()
	if err := yamlfile.Decode(layers.AllSettings(), config, l.resolve); err != nil {
		return nil, err
	}
	if config.TopicsFile != "" {
		text, err := l.read(l.relative(config.TopicsFile))
		if err != nil {
			return nil, fmt.Errorf("topics: %w", err)
		}
		config.TopicsYAML = []byte(text)
	}
	if len(config.Endpoints) == 0 {
		return config, l.endpointsFromVariables(config)
	}
	return config, nil
}

// bindVariables tells viper of every key, as it sees variables only for those it knows.
func bindVariables(layers *viper.Viper, prefix string, options reflect.Type) {
	for key, kind := range yamlfile.Keys(options) {
		switch {
		case kind.Kind() == reflect.Struct:
			bindVariables(layers, prefix+key+".", kind)
		case kind != reflect.TypeFor[[]Endpoint]():
			layers.MustBindEnv(prefix+key, Variable(prefix+key))
		}
	}
}

// Variable returns the name of the environment variable for a key.
func Variable(key string) string {
	return "HOOKBUS_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func (l *Loader) endpointsFromVariables(config *Config) error {
	for _, provider := range l.Providers {
		name := Variable(provider.Name + ".hmac.secret")
		if text := os.Getenv(name); text != "" {
			value, err := l.secret(text)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			config.Endpoints = append(config.Endpoints, Endpoint{Name: provider.Name, Provider: provider.Name, Options: auth.Options{HMAC: &auth.HMAC{Secrets: []secret.Value{value}}}})
		}
	}
	return nil
}

var (
	reference = regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`)
	// nearReference is a variable as a shell or Kubernetes would also take it.
	nearReference = regexp.MustCompile(`^\$(\{.*\}|\([A-Z_]+\)|[A-Z]+_[A-Z0-9_]+)$`)
)

// resolve is the decoding hook that follows ${VARIABLE} and file:PATH.
func (l *Loader) resolve(_, to reflect.Type, value any) (_ any, err error) {
	text, ok := value.(string)
	if !ok || to == reflect.TypeFor[[]secret.Value]() { // It comes again, as the list's one element.
		return value, nil
	}
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		if os.Getenv(name) == "" {
			err = fmt.Errorf("%s is not set; set the variable, or write the value here", name)
		}
		return os.Getenv(name)
	})
	switch {
	case err != nil:
		return nil, err
	case to == reflect.TypeFor[secret.Value]():
		return l.secret(text)
	case to == reflect.TypeFor[secret.PEM]() && !strings.Contains(text, "-----BEGIN"):
		return l.readNonEmpty(l.relative(strings.TrimPrefix(text, "file:")))
	}
	return text, nil
}

// secret leaves off the line ending that editors and `echo` add.
func (l *Loader) secret(text string) (_ secret.Value, err error) {
	if path, isFile := strings.CutPrefix(text, "file:"); isFile {
		text, err = l.readNonEmpty(l.relative(strings.TrimSpace(path)))
	} else if nearReference.MatchString(text) {
		// Taken as it stands, this would be a secret that anyone can read in the file.
		err = errors.New("looks like a variable, but only ${NAME} is understood; a secret of this form must come from file:PATH")
	}
	if text = strings.TrimRight(text, "\r\n"); err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("is empty; give it a value or remove it")
	}
	return secret.Value(text), err
}

func (l *Loader) relative(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(l.File), path)
}

func (l *Loader) readNonEmpty(path string) (string, error) {
	text, err := l.read(path)
	if err == nil && strings.TrimSpace(text) == "" {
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
