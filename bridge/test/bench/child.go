package bench

import (
	"fmt"
	"os"
)

// childVariable tells the benchmark's own binary to be a baseline server, whose
// CPU can then be counted, or a crowd.
const childVariable = "HOOKBUS_BENCH_CHILD"

// RunIfChild must come first in a program that makes runs. In a process that a run
// has started, it does that process's job and exits.
func RunIfChild() {
	var err error
	switch job := os.Getenv(childVariable); job {
	case "":
		return
	case crowd:
		err = runCrowd()
	default:
		err = serveBaseline(job)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
