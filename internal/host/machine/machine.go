// Package machine is the GPU that one process sees under `kspec run`: its memory, modules, streams and events.
//
// All work runs at once, in the call that asks for it. Vector clocks tell which of it a GPU could have run in another
// order. Start with launch.go and stream.go. What the machines of a run find goes to one Ledger.
package machine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/ptx"
)

// The addresses of allocations, which Linux and the sanitizers leave free in a process.
const (
	ArenaStart = 0x2000_0000_0000
	ArenaEnd   = 0x4000_0000_0000
)

const (
	// checkingCost is about how many bytes the checks need for each that a launch touches.
	checkingCost = 8
	// leastTouched is how many a launch may touch, however low the limit of memory is.
	leastTouched = 64 << 20
)

// The errors that a GPU also gives. Any other means that the call was not judged.
var (
	// ErrInvalid is the program's fault, and its finding has been recorded.
	ErrInvalid     = errors.New("invalid argument")
	ErrOutOfMemory = errors.New("out of memory")
)

// Host is the process that a machine serves.
type Host interface {
	// Read and Write reach its pageable memory.
	Read(address uint64, into []byte) error
	Write(address uint64, data []byte) error
	// Map has it map a file at an address. That and the size are whole pages, here and below.
	Map(address uint64, size int64, path string) error
	Unmap(address uint64, size int64) error
	Protect(address uint64, size int64, allowed Protection) error
	// Print writes to its standard output.
	Print(text string) error
}

// Machine is one emulated GPU. Only one goroutine may use it at a time.
type Machine struct {
	// Command, if set, is the command line by which findings tell this process from others.
	Command string

	ctx      context.Context
	host     Host
	ledger   *Ledger
	program  string
	config   emu.Config
	space    *memory.Space
	emulator *emu.Context

	// site is where the host's code made the call at hand.
	site Site
	// test is the case between StartCase and EndCase.
	test *caseID
	// found has the findings since the last TakeFindings.
	found []result.Finding

	// numbered has all allocations, in the order in which they were made, and byRegion also the variables.
	numbered []*Allocation
	byRegion map[*memory.Region]*Allocation
	// registered has the live ones of that kind, and inFlight those that are shared and in use.
	registered  []*Allocation
	inFlight    map[*Allocation]bool
	staleFaults staleFaults
	// starved is true once an allocation has failed that a GPU would have made.
	starved bool

	legacy  *Stream
	streams uint64
	// These clocks have the work that the host has waited for, that of the blocking streams, and all.
	awaited, blocking, issued *clock.Clock
	// now is the made-up time.
	now time.Duration

	launches int
	resets   int
	repeats  repeats
	printed  strings.Builder
}

// New returns the machine of a process that runs a program. Its launches end early when ctx does.
func New(ctx context.Context, ledger *Ledger, host Host, program string) *Machine {
	m := &Machine{
		ctx: ctx, host: host, ledger: ledger, program: program,
		space:    memory.NewArena(ArenaStart, ArenaEnd),
		byRegion: map[*memory.Region]*Allocation{},
		inFlight: map[*Allocation]bool{},
		legacy:   &Stream{},
	}
	m.space.MostTouched = max(ledger.limit/checkingCost, leastTouched)
	m.space.FollowsConstants = true
	m.emulator = emu.NewContext(m.config, m.space)
	return m
}

// Info describes the device.
func (m *Machine) Info() device.Info { return m.config.Info() }

// Reset waits for all work, and frees all memory but that of managed variables. Other variables start anew.
func (m *Machine) Reset() error {
	err := m.SyncDevice()
	for _, a := range m.numbered {
		if !a.isFreed && !a.isVariable {
			err = errors.Join(err, m.release(a))
		}
	}
	m.resets++
	m.repeats = repeats{}
	return err
}

// Close gives back the machine's memory, once its process has gone.
func (m *Machine) Close() {
	if m.test != nil && m.ctx.Err() != nil {
		m.Refuse(context.Cause(m.ctx))
	}
	m.EndCase(Ending{Failure: "the process ended during this test"})
	for _, a := range m.numbered {
		if !a.isFreed {
			m.discard(a)
		}
	}
}

// Site is where the host's code made a call: the lines of the user's functions, innermost first.
// It is a function because finding them is slow, and seldom needed. It may be nil.
type Site func() []ptx.Position

// SiteAt is the site of one line.
func SiteAt(file string, line int) Site {
	return func() []ptx.Position { return []ptx.Position{{File: file, Line: line}} }
}

// At says where the host's code made the calls that follow.
func (m *Machine) At(site Site) { m.site = site }

func (s Site) lines() []ptx.Position {
	if s == nil {
		return nil
	}
	return s()
}

// phrase is as in " at util.h:9, called from main.cu:30", or empty.
func (s Site) phrase() string {
	const mostCallers = 2
	var text string
	for i, line := range s.lines() {
		switch {
		case i == 0:
			text = fmt.Sprintf(" at %v", line)
		case i <= mostCallers:
			text += fmt.Sprintf(", called from %v", line)
		}
	}
	return text
}
