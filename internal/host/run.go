// Package host is the engine of `kspec run`: it runs a user's own program, and all its launches on the emulator.
//
// Run starts the command with the path of a private socket in its environment. A Client, such as the stand-in for the
// CUDA runtime, connects to that from each process, and its Handler works on the process's machine.Machine.
// Package wire has the format of the messages. Until the answer "ok" or "refused" comes, a client serves those that
// Process sends: "read", "write", "print", "map", "unmap" and "protect".
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/plain"
)

const (
	// SocketVariable has the path of the socket in the command's environment.
	SocketVariable = "KSPEC_SOCKET"
	// grace is how long a process has to end, before it is made to.
	grace = 2 * time.Second
)

// Options are what the flags of `kspec run` say.
type Options struct {
	Includes, Defines []string
	// Arch is as in "sm_90a", or empty.
	Arch string
	// AllConfigs asks for every configuration of an autotuned kernel.
	AllConfigs bool
	// Memory is how many bytes the command's processes may allocate together.
	Memory int64
	// Timeout bounds the whole run, unless it is 0.
	Timeout time.Duration
	// Known, if set, tells the faults that a baseline has.
	Known func(*result.Case, result.Finding) bool
}

// Command is what to run, and how.
type Command struct {
	// Args start with a program, or with a source file that a client builds.
	Args           []string
	Options        Options
	Clients        []Client
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Progress, if set, is called every second, from another goroutine.
	Progress func(machine.Progress)
}

var errOutlived = errors.New("a process was still using the GPU when the command ended; have the command wait for it")

// exitError is the status of a command that failed.
type exitError int

// testsFailed is the status with which pytest says that some of its tests failed.
const testsFailed exitError = 1

func (e exitError) Error() string { return fmt.Sprintf("the command exited with %d", int(e)) }

// Run runs a command to its end, or until ctx ends.
// The report has a case for the command itself, unless that passed or only told of failed tests.
func Run(ctx context.Context, c Command) *result.Report {
	started := time.Now()
	if limit := c.Options.Timeout; limit > 0 {
		var cancel func()
		late := fmt.Errorf("the time limit of %v was reached; raise it with --timeout, or use smaller sizes", limit)
		ctx, cancel = context.WithTimeoutCause(ctx, limit, late)
		defer cancel()
	}
	s := &server{clients: c.Clients, ledger: machine.NewLedger(c.Options.Memory, c.Options.Known)}
	setup := &Setup{Command: c.Args, Options: c.Options, Stderr: c.Stderr, environment: os.Environ()}
	failure, err := s.run(ctx, c, setup)
	if ctx.Err() != nil {
		err = fmt.Errorf("%w\n%s had been checked by then", context.Cause(ctx), plain.Count(s.ledger.Progress().Launches, "launch"))
	}

	report := s.ledger.Report()
	report.Devices = []device.Info{emu.Config{}.Info()}
	report.Seconds = result.Number(time.Since(started).Seconds())
	own := result.Case{Name: plain.Command(c.Args...), Device: device.EmulatorID}
	own.Kernel = own.Name
	if s.judge(&own, report, setup, failure, err); own.Status != result.Pass {
		report.Cases = append(report.Cases, own)
	}
	return report
}

// run returns how the command failed, if it did, and what kept kspec from running it to its end.
func (s *server) run(ctx context.Context, c Command, setup *Setup) (failure, err error) {
	if setup.Dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if setup.Temp, err = privateFolder(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(setup.Temp)
	socket := filepath.Join(setup.Temp, "socket")
	setup.Setenv(SocketVariable, socket)
	for _, client := range c.Clients {
		if err := client.Prepare(ctx, setup); err != nil {
			return nil, err
		}
	}
	s.command = setup.Command
	serving, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if err := s.listen(serving, socket); err != nil {
		return nil, err
	}
	defer s.watch(c.Progress)()
	failure, err = execute(ctx, c, setup)
	ended := s.stop()
	select {
	case <-ended:
	case <-ctx.Done():
	case <-time.After(grace):
		cancel(errOutlived)
		if failure == nil && s.connected.Load() > 0 {
			err = errOutlived
		}
	}
	killMarked(SocketVariable + "=" + socket)
	<-ended
	if malformed := s.malformed.Load(); malformed != nil {
		err = cmp.Or(err, fmt.Errorf("a process did not keep to kspec's protocol: %w", *malformed))
	}
	return failure, err
}

// privateFolder makes a folder that only the user can enter, with a path that is short enough for a socket.
func privateFolder() (string, error) {
	const longest = 70
	parent, err := filepath.Abs(os.TempDir())
	if err != nil || len(parent) > longest {
		parent = "/tmp"
	}
	return os.MkdirTemp(parent, "kspec-run-")
}

// watch reports progress until stop is called.
func (s *server) watch(report func(machine.Progress)) (stop func()) {
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-done:
				return
			case <-tick:
				if report != nil {
					report(s.ledger.Progress())
				}
			}
		}
	}()
	return func() { done <- struct{}{} }
}

// judge gives the command's own case its status. A failure that kspec may have caused is not the command's.
func (s *server) judge(own *result.Case, report *result.Report, setup *Setup, failure, err error) {
	isRefused := slices.ContainsFunc(report.Cases, func(c result.Case) bool { return c.Cause != nil })
	hasFault := report.Count(result.Fail) > 0
	switch {
	case err != nil:
	case failure != nil && s.ledger.Starved() != nil:
		err = fmt.Errorf("%w, after %w", failure, s.ledger.Starved())
	case isRefused:
	case errors.Is(failure, testsFailed) && s.ledger.HasFailedTest():
	case failure != nil && s.served.Load():
		own.Status, own.Reason = result.Fail, failure.Error()
		return
	case s.ledger.Progress().Launches == 0 && !hasFault:
		reason := "no launch arrived, so nothing was checked"
		if failure != nil {
			reason = fmt.Sprintf("%v, and %s", failure, reason)
		}
		if !s.served.Load() {
			reason = strings.Join(append([]string{reason}, setup.advice...), "\n")
		}
		err = errors.New(reason)
	}
	judge.Conclude(own, err)
}
