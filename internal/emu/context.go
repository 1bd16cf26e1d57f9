package emu

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Context runs one launch after another on memory that lasts, as a CUDA context does.
// Only one goroutine may use it, its modules and its space at a time.
type Context struct {
	// Inspect, if set, is called at the end of each launch, while the space still has the pages that it worked on.
	Inspect func(*race.Detector)

	config Config
	space  *memory.Space
	host   *host
}

// host is what the launches of an emulator share, though they may run at once.
type host struct {
	kernels kernelCache
	// busy counts the cores that they use.
	busy atomic.Int64
}

// NewContext returns a context whose global memory is space.
func NewContext(config Config, space *memory.Space) *Context {
	return &Context{config: config.withDefaults(), space: space, host: &host{}}
}

// Module is PTX in a context, with the variables that its kernels share.
type Module struct {
	context *Context
	source  *ptx.Module
	// addresses has the variables that were needed so far.
	addresses map[*ptx.Variable]uint64
}

// LoadModule gives a module variables of its own. Its kernels are decoded when they are first launched.
func (c *Context) LoadModule(source *ptx.Module) (*Module, error) {
	if source.IsMachineCode {
		what := source.Name + " is a cubin, which only a GPU can run; give the emulator its .cu or .ptx file"
		return nil, &device.UnsupportedError{What: what}
	}
	return &Module{context: c, source: source, addresses: map[*ptx.Variable]uint64{}}, nil
}

// Bind puts a variable that was not needed so far in an allocation, and gives it its first value.
func (m *Module) Bind(v *ptx.Variable, address uint64) error {
	m.addresses[v] = address
	if len(v.Init) == 0 {
		return nil
	}
	initial, err := program.InitialBytes(m.source, v, m.Address)
	if err != nil {
		return err
	}
	return m.context.space.Write(address, initial)
}

// Address returns where a global or constant variable of the module lies, or a parameter of one of its kernels.
func (m *Module) Address(v *ptx.Variable) (uint64, error) {
	if address, known := m.addresses[v]; known {
		return address, nil
	}
	address, err := m.context.space.Define(v)
	if err != nil {
		return 0, err
	}
	return address, m.Bind(v, address)
}

// Launch runs one of the module's kernels, as device.Device's Run does. The arguments' bytes hold addresses in the
// context's space, and their Pointers and the launch's Buffers are not looked at. After an error memory is as it was,
// and there may be an outcome with the tolerated faults that came before.
func (m *Module) Launch(ctx context.Context, request *device.Launch) (outcome *device.Outcome, err error) {
	defer recoverInternal(&err)
	config := m.context.config
	if refusal := device.Refusal(config.Info(), request); refusal != nil {
		return request.EndedBy(*refusal), nil
	}
	k, err := m.context.host.kernels.prepare(m.source, kernelKey{request.Entry, request.Emulation.Cover, config.Portable})
	if err != nil {
		return nil, err
	}
	l, err := newLaunch(m, request, k)
	if err != nil {
		return nil, err
	}
	if request.Emulation.Scout != 0 {
		return l.scout()
	}
	timeout := cmp.Or(request.Timeout, device.DefaultTimeout)
	late := fmt.Errorf("%w: the emulator stopped it after %v", device.ErrTimeout, timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, late)
	defer cancel()
	return l.run(ctx)
}
