package cudart

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/host"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/host/wire"
)

// process is the state that CUDA's runtime keeps for a process.
type process struct {
	client  *client
	host    *host.Process
	machine *machine.Machine

	registry registry
	settings settings
	threads  map[uint64]*thread
	// handles has the streams, events, graphs and the like that the program holds.
	handles    map[uint64]any
	lastHandle uint64
	legacy     *stream
	captures   []*capture
	// hostFlags has those of each pinned allocation, and graphMemory the allocations that graphs own.
	hostFlags   map[uint64]uint32
	graphMemory map[uint64]*graphAllocation
	defaultPool uint64
	// kept has the address of each text that the program has been given.
	kept map[string]uint64

	// fault is that of the first kernel that a GPU would have stopped. No work runs after it.
	// The program learns of it when it next waits, and from then on it is known, and every call returns it.
	fault        status
	faultIsKnown bool
	// isForked is true if a parent process had used the GPU.
	isForked, hasPyTorch, inCallback bool
}

type thread struct {
	lastError   status
	stream      *stream
	captureMode captureMode
}

func newProcess(c *client, h *host.Process) *process {
	p := &process{
		client: c, host: h, machine: h.Machine,
		registry:    newRegistry(),
		settings:    newSettings(),
		threads:     map[uint64]*thread{},
		handles:     map[uint64]any{},
		legacy:      &stream{queue: h.Machine.Legacy()},
		hostFlags:   map[uint64]uint32{},
		graphMemory: map[uint64]*graphAllocation{},
		kept:        map[string]uint64{},
	}
	// PyTorch's own kernels cannot run here, so it must go on as it would without a GPU.
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", h.PID))
	p.hasPyTorch = strings.Contains(string(maps), "/libtorch_cuda")
	return p
}

// answer takes a request whose words are the thread, whether a parent process has used the GPU, and the arguments.
// Its blob has the return addresses. The answer has the result, and whether the call used the GPU.
func (p *process) answer(request wire.Message) (wire.Message, error) {
	c := &call{process: p, words: request.Words[min(2, len(request.Words)):], symbol: request.Name}
	c.name, c.perThread = splitSymbol(request.Name)
	c.thread = p.thread(request.Word(0))
	p.isForked = request.Word(1) != 0
	for address := range slices.Chunk(request.Blob(0), 8) {
		c.stack = append(c.stack, binary.LittleEndian.Uint64(address))
	}
	c.site = p.host.SiteOf(c.stack)
	p.machine.At(c.site)

	f, isServed := functions()[c.name]
	if !isServed {
		f.need = needsDevice
	}
	value, err := c.run(f)
	if err != nil {
		value, err = c.fail(err)
	}
	return wire.Message{Words: []uint64{value, uint64(f.need)}}, err
}

func (p *process) thread(id uint64) *thread {
	if p.inCallback {
		id = 0 // CUDA runs callbacks in a thread of its own.
	}
	if p.threads[id] == nil {
		p.threads[id] = &thread{}
	}
	return p.threads[id]
}

// obstacle is why a function cannot run now, or success.
func (p *process) obstacle(n need) status {
	switch {
	case n == needsNothing:
		return success
	case p.hasPyTorch:
		return noDevice
	case n == needsDevice:
		return success
	case p.isForked:
		return initializationError
	case p.inCallback:
		return notPermitted
	case p.faultIsKnown:
		return p.fault
	}
	return success
}

// waited ends a call that has waited for work, which is when a kernel's fault shows.
func (p *process) waited(err error) error {
	if err != nil || p.fault == success {
		return err
	}
	p.faultIsKnown = true
	return cmp.Or(p.machine.SyncDevice(), error(p.fault))
}

// newHandle returns a number that looks like a pointer, and is never used again.
func (p *process) newHandle(object any) uint64 {
	const first, step = 0x5000_0000_0000, 64
	p.lastHandle = max(p.lastHandle, first) + step
	p.handles[p.lastHandle] = object
	return p.lastHandle
}

// callBack runs a function of the program, and serves what that asks for meanwhile.
func (p *process) callBack(words ...uint64) error {
	p.inCallback = true
	defer func() { p.inCallback = false }()
	for message := (wire.Message{Name: "call", Words: words}); ; {
		request, err := p.ask(message)
		if err != nil || request.Name == "data" {
			return err
		}
		message, err = p.answer(request)
		if err := cmp.Or(err, p.machine.Settle()); err != nil {
			return err
		}
		message.Name = "ok"
	}
}

func (p *process) ask(question wire.Message) (wire.Message, error) {
	if err := p.host.Send(question); err != nil {
		return wire.Message{}, err
	}
	return p.host.Receive()
}

// keep returns the address of a text that lasts as long as the process.
func (p *process) keep(text string) (uint64, error) {
	if p.kept[text] != 0 {
		return p.kept[text], nil
	}
	answer, err := p.ask(wire.Message{Name: "keep", Blobs: [][]byte{[]byte(text)}})
	p.kept[text] = answer.Word(0)
	return answer.Word(0), err
}
