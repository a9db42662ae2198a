package schema_test

import (
	"flag"
	"testing"
)

// The property tests have a fixed seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil {
		panic("rapid has no seed flag")
	}
	m.Run()
}
