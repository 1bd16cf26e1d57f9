package host

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/kspec-go/kspec/internal/host/callsite"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/host/wire"
	"github.com/kspec-go/kspec/internal/plain"
)

// Process is one process of the command, with a GPU of its own. It is the machine's Host.
type Process struct {
	PID     int
	Machine *machine.Machine

	channel *bufio.ReadWriter
	sites   *callsite.Process
	// hasGone is true once the channel has failed.
	hasGone bool
}

// serve answers a process until it ends.
func (s *server) serve(ctx context.Context, connection io.ReadWriter) error {
	p := &Process{channel: bufio.NewReadWriter(bufio.NewReader(connection), bufio.NewWriter(connection))}
	hello, err := p.Receive()
	if err != nil {
		return err
	}
	at := slices.IndexFunc(s.clients, func(c Client) bool { return c.Name() == hello.Name })
	if at < 0 {
		return fmt.Errorf("%w: it is from %q, which is no client of this kspec", wire.ErrMalformed, hello.Name)
	}
	p.PID = int(hello.Word(0))
	p.sites = s.sites.Of(p.PID)
	p.Machine = machine.New(ctx, s.ledger, p, filepath.Base(hello.Text(0)))
	defer p.Machine.Close()
	if words := commandLine(p.PID); !slices.Equal(words, s.command) {
		p.Machine.Command = plain.Command(words...)
	}
	s.served.Store(true)
	s.connected.Add(1)
	defer s.connected.Add(-1)
	handle := s.clients[at].Serve(p)
	for answer := (wire.Message{Name: "ok"}); p.Send(answer) == nil; {
		request, err := p.Receive()
		if err != nil {
			return err
		}
		answer, err = answerTo(handle, request)
		answer.Name = "ok"
		if err = errors.Join(err, p.Machine.Settle()); err != nil && !p.hasGone {
			p.Machine.Refuse(err)
			answer = wire.Message{Name: "refused", Blobs: [][]byte{[]byte(err.Error())}}
		}
	}
	return nil
}

// commandLine is empty for a process that has ended.
func commandLine(pid int) []string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

func answerTo(handle Handler, request wire.Message) (answer wire.Message, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s failed, which is a fault in kspec: %v\n%s", request.Name, cause, debug.Stack())
		}
	}()
	return handle(request)
}

// SiteOf is the site of some return addresses in the process, innermost first.
func (p *Process) SiteOf(stack []uint64) machine.Site { return p.sites.Lines(stack) }

// Locate returns the file that the process has mapped at an address, if any, and the place in it.
func (p *Process) Locate(address uint64) (file string, offset uint64) { return p.sites.Locate(address) }

// Send sends a message, at the latest when the next is received.
func (p *Process) Send(m wire.Message) error { return p.check(wire.Write(p.channel, m)) }

// Receive waits for the process's next message.
func (p *Process) Receive() (wire.Message, error) {
	if err := p.check(p.channel.Flush()); err != nil {
		return wire.Message{}, err
	}
	m, err := wire.Read(p.channel)
	return m, p.check(err)
}

func (p *Process) check(err error) error {
	p.hasGone = p.hasGone || err != nil && !errors.Is(err, wire.ErrMalformed)
	return err
}

func (p *Process) ask(question wire.Message) (wire.Message, error) {
	if err := p.Send(question); err != nil {
		return wire.Message{}, err
	}
	return p.Receive()
}

// Read copies from the process's memory.
func (p *Process) Read(address uint64, into []byte) error {
	answer, err := p.ask(wire.Message{Name: "read", Words: []uint64{address, uint64(len(into))}})
	if err == nil && copy(into, answer.Blob(0)) != len(into) {
		err = fmt.Errorf("cannot read %d bytes of the program's memory at %#x", len(into), address)
	}
	return err
}

// Write copies to the process's memory.
func (p *Process) Write(address uint64, data []byte) error {
	return p.Send(wire.Message{Name: "write", Words: []uint64{address}, Blobs: [][]byte{data}})
}

// Print writes to the process's standard output, in order with what it prints itself.
func (p *Process) Print(text string) error {
	return p.Send(wire.Message{Name: "print", Words: []uint64{1}, Blobs: [][]byte{[]byte(text)}})
}

// Map has the process map a file.
func (p *Process) Map(address uint64, size int64, path string) error {
	answer, err := p.ask(wire.Message{Name: "map", Words: []uint64{address, uint64(size)}, Blobs: [][]byte{[]byte(path)}})
	if err == nil && answer.Word(0) != 0 {
		err = fmt.Errorf("cannot share memory with the program: %w", syscall.Errno(answer.Word(0)))
	}
	return err
}

// Unmap undoes Map.
func (p *Process) Unmap(address uint64, size int64) error {
	return p.Send(wire.Message{Name: "unmap", Words: []uint64{address, uint64(size)}})
}

// Protect has the process change what it may do to pages.
func (p *Process) Protect(address uint64, size int64, protection machine.Protection) error {
	const read, write = 1, 2
	allowed := map[machine.Protection]uint64{machine.Open: read | write, machine.ReadOnly: read}[protection]
	return p.Send(wire.Message{Name: "protect", Words: []uint64{address, uint64(size), allowed}})
}
