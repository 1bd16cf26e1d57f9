package cudart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/host/machine"
)

var launchFunctions = map[string]any{
	"cudaLaunchKernel": launchKernel,
	"cudaLaunchCooperativeKernel": func(c *call, a launchArguments) error {
		l := a.Kernel.launch(a.Grid, a.Block, a.Shared)
		l.Cooperative = true
		return l.enqueue(c, a.Stream, a.Arguments)
	},
	"cudaLaunchKernelExC": func(c *call, configuration pointer, k *kernel, arguments uint64) error {
		l, s, err := loadConfiguration(c, configuration, k)
		if err != nil {
			return err
		}
		return l.enqueue(c, s, arguments)
	},
}

type launchArguments struct {
	Kernel      *kernel
	Grid, Block dim3
	Arguments   uint64
	Shared      int64
	Stream      *stream
}

func launchKernel(c *call, a launchArguments) error {
	return a.Kernel.launch(a.Grid, a.Block, a.Shared).enqueue(c, a.Stream, a.Arguments)
}

type launch struct {
	device.Launch
	kernel *kernel
	// isDependent lets it start before the launch before it has ended.
	isDependent bool
}

func (k *kernel) launch(grid, block dim3, shared int64) launch {
	return launch{kernel: k, Launch: device.Launch{
		Module: k.module.source, Entry: k.entry,
		Grid: grid.extents(), Block: block.extents(), Cluster: k.cluster.extents(), Shared: shared,
	}}
}

// launchAttribute is a cudaLaunchAttribute.
type launchAttribute struct {
	ID, _ uint32
	Value dim3
	_     [52]byte
}

func loadConfiguration(c *call, address pointer, k *kernel) (l launch, s *stream, err error) {
	const cooperative, cluster, dependent, programmaticEvent, completionEvent = 2, 4, 6, 7, 12
	var config struct {
		Grid, Block        dim3
		Shared             int64
		Stream, Attributes uint64
		Count              uint32
	}
	if err := c.load(address, &config); err != nil {
		return l, nil, err
	}
	attributes, err := loadList[launchAttribute](c, config.Attributes, uint64(config.Count))
	if err != nil {
		return l, nil, err
	}
	l = k.launch(config.Grid, config.Block, config.Shared)
	// The others change only speed.
	for _, a := range attributes {
		switch a.ID {
		case cooperative:
			l.Cooperative = a.Value[0] != 0
		case cluster:
			l.Cluster = a.Value.extents()
		case dependent:
			l.isDependent = a.Value[0] != 0
		case programmaticEvent, completionEvent:
			return l, nil, c.unsupported(" with an event among its attributes")
		}
	}
	s, err = c.findStream(config.Stream)
	return l, s, err
}

func (l launch) enqueue(c *call, s *stream, arguments uint64) error {
	w, err := l.work(c, arguments)
	if err == nil {
		return c.enqueue(s, w)
	}
	if s.capture != nil {
		s.capture.isInvalidated = true
	}
	return err
}

func (l launch) work(c *call, arguments uint64) (w work, err error) {
	if why, message := l.refusal(c.machine.Info()); why != success {
		details := []string{fmt.Sprintf("the launch of %s fails with %v", machine.KernelName(l.Entry), why)}
		c.machine.Report(result.Finding{Kind: result.BadLaunch, Message: message, Details: details})
		return work{}, why
	}
	if l.Args, err = l.loadArguments(c, arguments); err != nil {
		return work{}, err
	}
	return work{kind: kernelNode, run: func(c *call, queue *machine.Stream) error {
		start := c.machine.Launch
		if l.isDependent {
			start = c.machine.LaunchDependent
		}
		outcome, err := start(queue, l.kernel.module.loaded, l.Launch)
		switch {
		case err != nil:
			return err
		case outcome.Refused:
			return invalidValue
		}
		if c.fault = faultOf(outcome); c.fault != success {
			c.machine.Note("a fault stopped the GPU of a process, so none of its later work ran")
		}
		return nil
	}}, nil
}

// refusal says why CUDA would not start the launch. That is known when it is asked for, also in a graph.
func (l launch) refusal(info device.Info) (status, string) {
	k, unclustered := l.kernel, l.Launch
	if f := device.Refusal(info, &l.Launch); f != nil {
		entry := *l.Entry
		entry.RequiredCluster, entry.ExplicitCluster = [3]int{}, false
		unclustered.Entry, unclustered.Cluster = &entry, device.Dim3{}
		if device.Refusal(info, &unclustered) == nil {
			return invalidClusterSize, f.Message
		}
		return invalidValue, f.Message
	}
	resident := int64(info.SMs) * k.residentBlocks(l.Block.Count(), l.Shared)
	switch {
	case l.Shared > k.dynamicShared:
		return invalidValue, fmt.Sprintf("the launch asks for %d bytes of dynamic shared memory, but the kernel may have %d; "+
			"raise cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute", l.Shared, k.dynamicShared)
	case l.Cluster.Count() > k.mostClusterBlocks():
		return invalidClusterSize, fmt.Sprintf("the cluster has %d blocks; more than %d need "+
			"cudaFuncAttributeNonPortableClusterSizeAllowed", l.Cluster.Count(), k.mostClusterBlocks())
	case l.Cooperative && l.Grid.Count() > resident:
		return cooperativeLaunchTooBig, fmt.Sprintf("the cooperative launch has %d blocks, but the device's %d "+
			"multiprocessors hold %d at once", l.Grid.Count(), info.SMs, resident)
	}
	return success, ""
}

// loadArguments reads through a list of pointers. The PTX has the sizes.
func (l launch) loadArguments(c *call, list uint64) ([]device.Arg, error) {
	addresses, err := loadList[uint64](c, list, uint64(len(l.Entry.Params)))
	if err != nil || len(addresses) == 0 {
		return nil, err
	}
	first, end := slices.Min(addresses), uint64(0)
	for i, parameter := range l.Entry.Params {
		end = max(end, addresses[i]+uint64(parameter.Size))
	}
	// They mostly lie together on the stack, and a span of a page or less has no gap that cannot be read.
	const page = 4096
	var span []byte
	if end-first <= page {
		span = make([]byte, end-first)
		err = c.read(first, span)
	}
	args := make([]device.Arg, len(addresses))
	for i, parameter := range l.Entry.Params {
		args[i].Bytes = make([]byte, parameter.Size)
		if span != nil {
			copy(args[i].Bytes, span[addresses[i]-first:])
		} else {
			err = cmp.Or(err, c.read(addresses[i], args[i].Bytes))
		}
	}
	return args, err
}

// kernelParameters points to a cudaKernelNodeParams.
type kernelParameters struct{ Address pointer }

func (a kernelParameters) work(c *call, _ bool) (work, error) {
	var p struct {
		Kernel           uint64
		Grid, Block      dim3
		Shared, _        uint32
		Arguments, Extra uint64
	}
	if err := c.load(a.Address, &p); err != nil {
		return work{}, err
	}
	if p.Arguments == 0 && p.Extra != 0 {
		return work{}, c.unsupported(" with its arguments in `extra`")
	}
	k, err := c.findKernel(p.Kernel)
	if err != nil {
		return work{}, err
	}
	return k.launch(p.Grid, p.Block, int64(p.Shared)).work(c, p.Arguments)
}

func (a kernelParameters) replace(c *call, old *work) error {
	if old.kind != kernelNode {
		return c.blame(invalidValue, "is given a node that is no kernel's")
	}
	w, err := a.work(c, true)
	if err == nil {
		*old = w
	}
	return err
}
