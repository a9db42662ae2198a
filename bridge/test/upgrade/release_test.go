package upgrade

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

// firstFormats is the commit that wrote version 1 of the envelope, the event ids,
// the hb: and hbc: keys, replay's undo file and dev's data directory.
const firstFormats = "f9a17cd"

// secondFormats wrote version 2 of the hbc: notes, and version 1 of buffer entries, hb:topic:
// keys, commit metadata, redelivery headers, declarations and declared providers' event ids.
const secondFormats = "ef01555"

// release is the project as it was at a commit.
type release struct{ dir, hookbus string }

func run(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%v\n%s", argv, output)
	return string(output)
}

// checkOut builds a release in the user's cache, where the next run finds it compiled.
func checkOut(t *testing.T, commit string) release {
	servers.Need(t, exec.Command("git", "cat-file", "-e", commit).Run() == nil, "the repository's history, back to "+commit)
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	r := release{dir: filepath.Join(cache, "hookbus", "release-"+commit)}
	r.hookbus = filepath.Join(r.dir, "hookbus")
	require.NoError(t, os.MkdirAll(r.dir, 0o700))
	archive := filepath.Join(t.TempDir(), "release.tar")
	run(t, servers.Root(), "git", "archive", "-o", archive, commit)
	run(t, r.dir, "tar", "-xf", archive)
	run(t, r.dir, "go", "build", "-ldflags=-s -w", "-o", r.hookbus, "./cmd/hookbus")
	return r
}

func (r release) page(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, "docs", name))
	require.NoError(t, err)
	return string(text)
}

// example returns the first block of code in a language on one of the release's
// pages. Replacements are pairs of old and new.
func (r release) example(t *testing.T, page, language string, replacements ...string) string {
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(r.page(t, page))
	require.NotNil(t, block)
	return strings.NewReplacer(replacements...).Replace(block[1])
}

// buildConsumer makes a program of a few statements, with the library of the module in dir.
func buildConsumer(t *testing.T, dir, statements string) string {
	source, program := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "consumer")
	require.NoError(t, os.WriteFile(source, []byte(`package main

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/redis/go-redis/v9"

	"github.com/hookbus/hookbus/bridge/consumer"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
`+statements+`
	if err != nil {
		log.Fatal(err)
	}
}
`), 0o600))
	run(t, dir, "go", "build", "-ldflags=-s -w", "-o", program, source)
	return program
}
