package cuda

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/internal/device"
)

// replyTimeout bounds all that a worker does besides running a kernel, such as compiling PTX for the GPU.
const replyTimeout = 5 * time.Minute

// process is one life of a worker. One goroutine at a time may use it.
type process struct {
	command *exec.Cmd
	hello   wire.Hello
	// exited is closed once the process has been waited for.
	exited chan struct{}

	requests, replies *os.File
	stdout, stderr    *os.File
	// encoder writes to outbox.
	encoder *gob.Encoder
	outbox  bytes.Buffer
	decoder *gob.Decoder
}

// startProcess returns a worker that has said hello.
func startProcess(ctx context.Context, path string, ordinal int, memory *os.File) (*process, error) {
	p := &process{command: exec.Command(path, strconv.Itoa(ordinal)), exited: make(chan struct{})}
	if err := p.spawn(memory); err != nil {
		p.closeFiles()
		return nil, fmt.Errorf("starting the CUDA worker: %w", err)
	}
	err := p.guard(ctx, func() error { return p.receive(&p.hello, replyTimeout) })
	switch {
	case err != nil:
	case p.hello.Version != wire.Version:
		err = fmt.Errorf("%s speaks protocol %d and this kspec speaks %d; delete it, or build it again with `make worker`", path, p.hello.Version, wire.Version)
	case p.hello.Failure != nil:
		err = p.hello.Failure
	default:
		return p, nil
	}
	p.stop()
	return nil, err
}

func (p *process) spawn(memory *os.File) error {
	var theirRequests, theirReplies *os.File
	var errs [4]error
	theirRequests, p.requests, errs[0] = os.Pipe()
	p.replies, theirReplies, errs[1] = os.Pipe()
	defer theirRequests.Close()
	defer theirReplies.Close()
	// Unlike a pipe, a file holds all that was printed by the time that the reply comes.
	p.stdout, errs[2] = anonymousFile("stdout", true)
	p.stderr, errs[3] = anonymousFile("stderr", true)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	p.encoder, p.decoder = gob.NewEncoder(&p.outbox), gob.NewDecoder(p.replies)
	p.command.ExtraFiles = []*os.File{theirRequests, theirReplies, memory}
	p.command.Stdout, p.command.Stderr, p.command.SysProcAttr = p.stdout, p.stderr, childAttributes()
	// The worker has one stream, and a context with fewer queues is quicker to make. The user's setting comes later and wins.
	p.command.Env = append([]string{"CUDA_DEVICE_MAX_CONNECTIONS=1"}, os.Environ()...)

	started := make(chan error)
	go func() {
		// The worker dies with the thread that starts it, so that thread must do nothing else.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.command.Start()
		if started <- err; err == nil {
			_ = p.command.Wait() // ProcessState has the cause.
		}
	}()
	return <-started
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) kill() { _ = p.command.Process.Kill() } // It fails only if the process has ended.

// stop ends the worker. It holds nothing that needs an orderly exit.
func (p *process) stop() {
	p.kill()
	<-p.exited
	p.closeFiles()
}

func (p *process) closeFiles() {
	for _, file := range []*os.File{p.requests, p.replies, p.stdout, p.stderr} {
		file.Close()
	}
}

// guard runs an exchange, kills the worker if ctx ends first, and explains a broken pipe. After an error the worker is useless.
func (p *process) guard(ctx context.Context, exchange func() error) error {
	disarm := context.AfterFunc(ctx, p.kill)
	err := exchange()
	switch {
	case !disarm():
		return context.Cause(ctx)
	case err == nil || errors.Is(err, device.ErrTimeout):
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the CUDA worker did not answer for %v", replyTimeout)
	}
	// A dying process closes its pipes before it can be waited for, and a kill does not change its status then.
	p.kill()
	<-p.exited
	if words := strings.TrimSpace(drain(p.stdout) + drain(p.stderr)); words != "" {
		return fmt.Errorf("the CUDA worker ended (%v): %.2000s", p.command.ProcessState, words)
	}
	return fmt.Errorf("the CUDA worker ended (%v): %w", p.command.ProcessState, err)
}

func (p *process) receive(message any, limit time.Duration) error {
	if err := p.replies.SetReadDeadline(time.Now().Add(limit)); err != nil {
		return err
	}
	return p.decoder.Decode(message)
}

// send does not wait for the worker to read. If it never does, await says why.
func (p *process) send(requests ...*wire.Request) {
	for _, request := range requests {
		_ = p.encoder.Encode(request) // Gob takes every request, and a buffer all bytes.
	}
	encoded := p.outbox.Bytes()
	p.outbox = bytes.Buffer{}
	go func() { _, _ = p.requests.Write(encoded) }()
}

// await returns the last reply to the next request, with the subject that ran last. No subject may run for longer than timeout.
func (p *process) await(ctx context.Context, timeout time.Duration) (reply wire.Reply, err error) {
	err = p.guard(ctx, func() error {
		for running, subject := false, 0; ; running = reply.Phase == wire.Running {
			limit := replyTimeout
			if running {
				limit, subject = timeout, reply.Subject
			}
			reply = wire.Reply{}
			switch err := p.receive(&reply, limit); {
			case running && errors.Is(err, os.ErrDeadlineExceeded):
				return fmt.Errorf("%w: it was stopped after %v", device.ErrTimeout, timeout)
			case err != nil || reply.Phase == wire.Done:
				reply.Subject = subject
				return err
			}
		}
	})
	return reply, err
}

// drain returns what the worker has written to a file, and empties it. Memory has no read errors.
func drain(file *os.File) string {
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, 1<<62))
	if len(text) > 0 {
		_ = file.Truncate(0)
	}
	return string(text)
}
