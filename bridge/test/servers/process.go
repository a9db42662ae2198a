package servers

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"time"
)

// Process is a server that may be killed, frozen and started again.
type Process struct {
	Argv []string
	// Env is added to the environment.
	Env []string
	// Log is the file that takes its output.
	Log string

	cmd    *exec.Cmd
	exited chan struct{}
}

// Start runs the program, for the first time or after Stop.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, exited := exec.Command(p.Argv[0], p.Argv[1:]...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), p.Env...), log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Stop reports how it ended.
		close(exited)
	}()
	return nil
}

// PID returns the id of the current run.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Stop sends a signal, waits for the process to end and returns its exit code.
func (p *Process) Stop(signal os.Signal) int {
	p.Signal(signal)
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Output returns all that it has printed, over all its runs.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.Log)
	return string(output)
}

// Tail returns the end of its output.
func (p *Process) Tail() string {
	output := p.Output()
	return output[max(0, len(output)-2000):]
}

// Await waits until check passes. It gives up when the process ends.
func (p *Process) Await(check func() error) error {
	for deadline := time.After(3 * time.Minute); ; {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-deadline:
		}
		return fmt.Errorf("%s did not come up: %w\n%s", p.Argv[0], err, p.Tail())
	}
}

// Listening is a check that an address accepts connections.
func Listening(address string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// Ready is a check that the bridge with an admin address says that it is ready.
func Ready(admin string) func() error {
	return func() error {
		response, err := (&http.Client{Timeout: time.Second}).Get("http://" + admin + "/readyz")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
			return fmt.Errorf("/readyz answered %d", response.StatusCode)
		}
		return nil
	}
}

var handedOut sync.Map

// FreeAddress returns a loopback address on which nothing listens. Its port is
// below those that the system gives to outgoing connections, so it is still
// free when a server restarts.
func FreeAddress() string {
	for {
		address := fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(12000))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			return address
		}
	}
}
