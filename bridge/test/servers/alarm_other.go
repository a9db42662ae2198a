//go:build !linux

package servers

import "time"

// alarm is as exact as Go's timers. The benchmarks, which need better, run only on Linux.
type alarm struct{}

func newAlarm() (*alarm, error) { return new(alarm), nil }

func (*alarm) Close() error { return nil }

func (*alarm) sleep(d time.Duration) error {
	time.Sleep(d)
	return nil
}
