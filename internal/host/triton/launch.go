package triton

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/host/wire"
	"github.com/kspec-go/kspec/internal/ptx"
)

// metadata is what Triton's compiler says of a kernel, under its own names.
type metadata struct {
	Name        string
	Warps       int64 `json:"num_warps"`
	Blocks      int64 `json:"num_ctas"`
	Shared      int64
	Cooperative bool               `json:"launch_cooperative_grid"`
	Descriptors []descriptorLayout `json:"tensordesc_meta"`
}

type kernel struct {
	metadata
	module *machine.Module
	entry  *ptx.Function
}

// load takes a kernel's PTX, and the first IR that Triton made of it.
func (s *session) load(meta metadata, message wire.Message) (answer, error) {
	source, err := parse(meta.Name+".ptx", message.Text(1), message.Text(2))
	if err != nil {
		return answer{}, err
	}
	k := &kernel{metadata: meta, entry: source.Function(meta.Name)}
	if k.entry == nil {
		return answer{}, fmt.Errorf("the PTX of %s has no kernel of that name", meta.Name)
	}
	if k.module, err = s.machine.Load(source); err != nil {
		return answer{}, err
	}
	s.kernels = append(s.kernels, k)
	return answer{fields: object{"handle": len(s.kernels) - 1}}, nil
}

type launchRequest struct {
	Kernel uint
	// Grid counts programs, each of which is a cluster of the kernel's Blocks.
	Grid      device.Dim3
	Arguments []argument
	Site      ptx.Position
}

// launch answers with the storages that changed, and the text of any faults.
func (s *session) launch(request launchRequest, _ wire.Message) (answer, error) {
	defer clear(s.stored)
	if request.Kernel >= uint(len(s.kernels)) {
		return answer{}, fmt.Errorf("there is no kernel %d", request.Kernel)
	}
	k := s.kernels[request.Kernel]
	s.at(request.Site)
	launch, err := k.configure(request)
	if refused, isRefused := errors.AsType[refusedByDriver](err); isRefused {
		s.machine.Report(result.Finding{Kind: result.BadLaunch, Message: refused.Error()})
		return answer{fields: object{"changed": []uint64{}, "faults": s.takeFaults()}}, nil
	}
	if err != nil {
		return answer{}, err
	}
	views := s.name(k, request.Arguments)
	outcome, err := s.machine.Launch(s.machine.Legacy(), k.module, launch)
	if err != nil {
		return answer{}, err
	}
	changed := s.inspect(outcome.Accesses, views)
	return answer{fields: object{"changed": changed, "faults": s.takeFaults()}}, s.machine.SyncDevice()
}

func (k *kernel) configure(request launchRequest) (device.Launch, error) {
	const warp = 32
	launch := device.Launch{
		Entry: k.entry, Grid: request.Grid, Block: device.Dim3{k.Warps * warp, 1, 1},
		Shared: k.Shared, Cooperative: k.Cooperative,
	}
	if k.Blocks > 1 {
		launch.Grid[0] *= k.Blocks
		launch.Cluster = device.Dim3{k.Blocks, 1, 1}
	}
	var err error
	launch.Args, err = k.pack(request.Arguments)
	return launch, err
}

// name has findings call each storage after the parameters that it is passed for, and returns their views of it.
func (s *session) name(k *kernel, arguments []argument) map[*machine.Allocation]views {
	passed := map[*machine.Allocation][]argument{}
	for _, arg := range arguments {
		if a := s.machine.Find(arg.Address); a != nil {
			passed[a] = append(passed[a], arg)
		}
	}
	all := map[*machine.Allocation]views{}
	for a, args := range passed {
		var names []string
		for _, arg := range args {
			names = append(names, arg.Name)
			arg.View.Start = int64(arg.Address - a.Address)
			all[a] = append(all[a], arg.View)
		}
		name := strings.Join(names, "/")
		a.Rename(name, all[a][0])
		s.names[a.Address] = tensorName{k.Name, name}
	}
	return all
}

// inspect returns the storages that a launch wrote, and reports its accesses to what it was not given.
func (s *session) inspect(accesses []machine.Access, given map[*machine.Allocation]views) (changed []uint64) {
	changed = []uint64{}
	reported := map[ptx.Position]bool{}
	for _, access := range accesses {
		a := s.machine.Find(access.Address)
		if a == nil || a.Kind != machine.Device {
			continue
		}
		if access.Writes && s.stored[a.Address] && !slices.Contains(changed, a.Address) {
			changed = append(changed, a.Address)
		}
		if reported[access.At] {
			continue
		}
		if f, strays := s.stray(access, a, given[a]); strays {
			reported[access.At] = true
			s.machine.Report(f)
		}
	}
	return changed
}

// stray only warns of an access that leaves a view but not its storage, since honest kernels take s[0] to mean all of s.
func (s *session) stray(access machine.Access, a *machine.Allocation, given views) (result.Finding, bool) {
	f := result.Finding{Kind: result.OutOfBounds, File: access.At.File, Line: access.At.Line}
	verb := "reads"
	if access.Writes {
		verb = "writes"
	}
	if !s.stored[a.Address] {
		f.Message = fmt.Sprintf("%s a tensor that it was not given, at %#x", verb, access.Address)
		return f, true
	}
	outside, isOutside := given.firstOutside(int64(access.Address-a.Address), access.Size)
	if !isOutside {
		return f, false
	}
	view := given[0]
	f.Warning = true
	f.Message = fmt.Sprintf("%s outside the view %s, though within its storage", verb, s.names[a.Address].parameter)
	f.Details = []string{fmt.Sprintf("that is at offset %d of a view with shape %v and strides %v",
		(outside-view.Start)/int64(view.ItemSize), view.Shape, view.Strides)}
	return f, true
}

// takeFaults returns the findings that fail a test, as the message of its exception.
func (s *session) takeFaults() string {
	var lines []string
	for _, f := range s.machine.TakeFindings() {
		if f.Warning {
			continue
		}
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, f.Kind, f.Message))
		for _, detail := range append([]string{f.Source}, f.Details...) {
			if detail != "" {
				lines = append(lines, "    "+detail)
			}
		}
	}
	return strings.Join(lines, "\n")
}
