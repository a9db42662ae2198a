//go:build unix

package consumer_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookbus/hookbus/bridge/consumer"
	"github.com/hookbus/hookbus/bridge/test/servers"
)

func slowly(context.Context, consumer.Event) error {
	time.Sleep(5 * time.Millisecond)
	return nil
}

// startChild runs the calling test again, as a member in a process that can be
// killed or frozen. That test has to begin with beChild.
func (g *group) startChild() *servers.Process {
	bed := servers.Get(g.t)
	env := []string{"MEMBER_OF=" + g.Group, "HOOKBUS_TEST_BED=environment", "HOOKBUS_TEST_KAFKA=" + strings.Join(bed.Brokers, ","), "HOOKBUS_TEST_REDIS=" + bed.RedisURL}
	return servers.StartProcess(g.t, env, os.Args[0], "-test.run", "^"+g.t.Name()+"$")
}

func beChild(t *testing.T) {
	if name := os.Getenv("MEMBER_OF"); name != "" {
		t.Fatal(consumer.Run(t.Context(), configFor(t, name), func(ctx context.Context, e consumer.Event) error {
			fmt.Println("handled", describe(e))
			return slowly(ctx, e)
		}))
	}
}

func TestAMemberThatWasFrozenDropsWhatItHeld(t *testing.T) {
	beChild(t)
	g := newGroup(t, 1)
	g.publish(numbered(0, 1000)...)
	child := g.startChild()
	handled := func() int { return strings.Count(child.Output(), "handled") }
	require.Eventually(t, func() bool { return handled() > 0 }, patience, tick)
	child.Signal(syscall.SIGSTOP)
	stop := g.start(nil)
	g.catchUp()
	require.NoError(t, stop())

	before := handled()
	child.Signal(syscall.SIGCONT)
	g.publish("last1")
	require.Eventually(t, func() bool { return strings.Contains(child.Output(), "last1") }, patience, tick)
	require.LessOrEqual(t, handled(), before+2, "the last event, and one that may have been under way")
}

func TestCrashesRebalancesAndReplayTogether(t *testing.T) {
	beChild(t)
	g := newGroup(t, 4)
	var all []string
	batch := func(seconds ...int) {
		var names []string
		for _, second := range seconds {
			for resource := range 26 {
				names = append(names, fmt.Sprintf("%c%d", 'a'+resource, second))
			}
		}
		g.publish(names...)
		all = slices.Compact(slices.Sorted(slices.Values(append(all, names...))))
	}
	child := g.startChild()
	childSaw := func() []string { return strings.Fields(strings.ReplaceAll(child.Output(), "handled", "")) }

	batch(12, 11, 13, 11)
	require.Eventually(t, func() bool { return strings.Count(child.Output(), "handled") > 30 }, patience, tick)
	stopFirst := g.start(slowly) // A rebalance, in the middle of the work.
	batch(15, 14, 13, 16, 17, 18)
	require.Eventually(t, func() bool { return strings.Contains(child.Output(), "15") }, patience, tick)
	child.Stop(os.Kill)
	stopSecond := g.start(slowly)
	g.catchUp()
	batch(10, 18) // Too late for any window, and a copy.
	g.catchUp()
	require.NoError(t, errors.Join(stopFirst(), stopSecond()))

	live := append(childSaw(), g.take(1)...)
	for _, name := range all {
		if strings.HasSuffix(name, "10") {
			name += "+stale"
		}
		require.Contains(t, live, name)
	}

	g.rewind()
	g.start(nil)
	g.start(nil)
	g.catchUp()
	replayed := map[string]bool{}
	for _, event := range g.take(len(all)) {
		require.True(t, strings.HasSuffix(event, "+again"), event)
		replayed[event[:3]] = true
	}
	require.Equal(t, all, slices.Sorted(maps.Keys(replayed)))
}
