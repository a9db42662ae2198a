package servers

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm sleeps to the microsecond. Go waits for its own timers in whole
// milliseconds, which would add half of one to a busy relay's delay.
type alarm struct {
	*os.File
	descriptor int
}

func newAlarm() (*alarm, error) {
	descriptor, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	return &alarm{os.NewFile(uintptr(descriptor), "alarm"), descriptor}, err
}

func (a *alarm) sleep(d time.Duration) error {
	if d <= 0 {
		return nil
	}
	err := unix.TimerfdSettime(a.descriptor, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
	if err == nil {
		_, err = a.Read(make([]byte, 8))
	}
	return err
}
