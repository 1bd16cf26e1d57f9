// Package launch turns a kernel and Go values into a device.Launch on fresh memory, runs it, and inspects what it left.
//
// Tensors that share a storage share a buffer. A buffer has a guard band at each end, whose pattern also fills
// the gaps of its views, and outputs start as poison. After the launch, a changed guard or gap is out-of-bounds,
// a changed input is input-modified, and poison that is left is unwritten-output.
package launch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// Config is all of a launch but its kernel and arguments. The fields mean what they do in device.Launch.
type Config struct {
	Grid, Block, Cluster device.Dim3
	Shared               int64
	Cooperative          bool
	Timeout              time.Duration
	Emulation            device.Emulation
	// Symbols has a *fixtures.Tensor or a number for some of the kernel's variables, by name.
	Symbols map[string]any
	// FollowsUndefined is for tensors that outlive the launch: what it leaves unwritten in them stays undefined for the next.
	FollowsUndefined bool
}

// Plan is a launch that is ready to run once.
type Plan struct {
	// Launch can also be handed to a timer.
	Launch *device.Launch
	kernel *Kernel
	// allocations lay out the first buffers of the launch. The caller's sparse buffers and the tensor maps follow them.
	allocations      []*allocation
	followsUndefined bool
}

// Prepare checks the arguments against the kernel's parameters and fills fresh buffers.
//
// An argument is a *fixtures.Tensor, a Tensor, a *device.Buffer with Sparse memory (passed as it is, and not inspected),
// a TensorMap, nil, a Go number or bool, or a struct or array of those with sized numbers.
func Prepare(k *Kernel, config Config, args ...any) (*Plan, error) {
	e, err := encode(k, args)
	if err != nil {
		return nil, err
	}
	p := &Plan{kernel: k, followsUndefined: config.FollowsUndefined, Launch: &device.Launch{
		Module: k.Module, Entry: k.Entry, Args: e.args,
		Grid: config.Grid, Block: config.Block, Cluster: config.Cluster, Shared: config.Shared,
		Cooperative: config.Cooperative, Timeout: config.Timeout, Emulation: config.Emulation,
	}}
	if p.Launch.Symbols, err = encodeSymbols(k, config.Symbols); err != nil {
		return nil, err
	}
	if p.allocations, err = allocate(e.references); err != nil {
		return nil, err
	}
	for _, a := range p.allocations {
		if config.FollowsUndefined {
			a.findUndefined()
		}
		p.Launch.Buffers = append(p.Launch.Buffers, a.buffer(firstPoison))
	}
	for i, a := range p.allocations {
		for _, m := range a.members {
			p.point(m.reference, i, m.view.Start)
		}
	}
	for _, ref := range e.references {
		if ref.sparse == nil {
			continue
		}
		if ref.sparse.Sparse == nil {
			return nil, fmt.Errorf("the buffer %s is not sparse; pass a tensor", ref.sparse.Name)
		}
		if !slices.Contains(p.Launch.Buffers, ref.sparse) {
			p.Launch.Buffers = append(p.Launch.Buffers, ref.sparse)
		}
		p.point(ref, slices.Index(p.Launch.Buffers, ref.sparse), ref.sparse.View.Start)
	}
	return p, nil
}

func (p *Plan) point(ref reference, buffer int, offset int64) {
	pointer := device.Pointer{At: ref.at, Buffer: buffer, Offset: offset, Map: ref.tensorMap}
	if ref.indirect {
		pointer = p.storeTensorMap(ref.Name, pointer)
	}
	arg := &p.Launch.Args[ref.arg]
	arg.Pointers = append(arg.Pointers, pointer)
}

// Written has the tensors that the kernel may write and that the source names, with those names.
func (p *Plan) Written() map[*fixtures.Tensor]string {
	names := map[*fixtures.Tensor]string{}
	for _, a := range p.allocations {
		for _, m := range a.members {
			if (m.Role == device.Output || m.Role == device.InOut) && p.kernel.params[m.arg].declared.Name != "" {
				names[m.Tensor.Tensor] = m.Name
			}
		}
	}
	return names
}

// Run launches the plan and adds the findings of its inspection to the device's. Unless the device itself found
// a fault, the tensors that the kernel may write then hold what it left. An error means that the launch was not judged.
// Where only a sample of blocks runs, outputs may keep their poison.
func (p *Plan) Run(ctx context.Context, dev device.Device) (*device.Outcome, error) {
	outcome, err := dev.Run(ctx, p.Launch)
	if err != nil {
		return nil, err
	}
	if !outcome.Failed() && !outcome.CutShort {
		findings, err := p.inspect(ctx, dev)
		if err != nil {
			return nil, err
		}
		outcome.Findings = append(outcome.Findings, findings...)
		for i, a := range p.allocations {
			a.store(p.Launch.Buffers[i], p.followsUndefined)
		}
	}
	p.kernel.Annotate(outcome.Findings)
	return outcome, nil
}

func (p *Plan) inspect(ctx context.Context, dev device.Device) ([]result.Finding, error) {
	var findings []result.Finding
	poisoned, onGPU := false, !device.Emulates(dev)
	for i, a := range p.allocations {
		data := p.Launch.Buffers[i].Data
		findings = append(findings, a.damage(data)...)
		poisoned = poisoned || p.Launch.Emulation.Blocks == nil && a.poisoned(data) || onGPU && a.mayStayUndefined(data)
	}
	if !poisoned {
		for i := 0; onGPU && i < len(p.allocations); i++ {
			clear(p.Launch.Buffers[i].Undefined)
		}
		return findings, nil
	}
	// The kernel may have computed the poison's value. Only an element that also keeps another poison is unwritten.
	again := p.repeat(secondPoison)
	outcome, err := dev.Run(ctx, again)
	if err != nil {
		return nil, err
	}
	if outcome.Failed() {
		return append(findings, slices.DeleteFunc(outcome.Findings, func(f result.Finding) bool { return f.Warning })...), nil
	}
	for i, a := range p.allocations {
		findings = append(findings, a.unwritten(p.Launch.Buffers[i].Data, again.Buffers[i].Data)...)
		if onGPU {
			a.inferUndefined(p.Launch.Buffers[i], again.Buffers[i].Data)
		}
	}
	return findings, nil
}

// repeat is the same launch on fresh buffers.
func (p *Plan) repeat(with poison) *device.Launch {
	again := *p.Launch
	again.Emulation.Cover = false
	again.Buffers = nil
	for _, a := range p.allocations {
		again.Buffers = append(again.Buffers, a.buffer(with))
	}
	for _, b := range p.Launch.Buffers[len(p.allocations):] {
		fresh := *b
		fresh.Data = slices.Clone(b.Data)
		if b.Sparse != nil {
			fresh.Sparse = &device.Sparse{Size: b.Sparse.Size, Fill: b.Sparse.Fill}
		}
		again.Buffers = append(again.Buffers, &fresh)
	}
	return &again
}
