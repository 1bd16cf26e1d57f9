package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// Costs are in warp instructions of the emulator, and stand for time without being measured by a clock.
const (
	launchCost    = 3000
	gpuLaunchCost = 20000
	// elementsPerCost is how many elements are made, copied or compared for one unit.
	elementsPerCost = 4
)

const (
	// emulatorTimeout is long enough that work, and not a busy machine, ends a launch.
	emulatorTimeout = time.Hour
	gpuTimeout      = 20 * time.Second
	repeats         = 3
)

// rig runs the trials of one case on one device. Goroutines may share it.
type rig struct {
	*space
	ctx     context.Context
	c       *Case
	dev     device.Device
	builder *builder
	// maxWork bounds one launch on the emulator.
	maxWork int64
	// old runs the kernel that this one replaces, if any.
	old *rig
	// given are the inputs of a saved case.
	given []*fixtures.Tensor
}

// verdict is what a trial showed.
type verdict struct {
	trial
	// err says why the trial was not judged.
	err      error
	findings []result.Finding
	cost     int64
	// cutShort says that a fault which the directive allows ended the launch, and left no results to judge.
	cutShort bool
	// accuracy has an entry for each comparison, and againstOld says that the old kernel was the reference.
	accuracy      []result.Accuracy
	againstOld    bool
	kernel        *variant
	coverage      *device.Coverage
	printed, hint string
	// tensors and references are set if the trial ran whole.
	tensors    map[string]*fixtures.Tensor
	references []*fixtures.Reference
}

func newRig(ctx context.Context, c *Case, dev device.Device) *rig {
	return &rig{
		space: newSpace(c, dev.Info()), ctx: ctx, c: c, dev: dev,
		builder: &builder{c: c, arch: dev.Info().Arch, variants: map[string]func() (*variant, error){}},
	}
}

// failed returns the first finding that is no warning, or nil.
func (v *verdict) failed() *result.Finding {
	if i := slices.IndexFunc(v.findings, func(f result.Finding) bool { return !f.Warning }); i >= 0 {
		return &v.findings[i]
	}
	return nil
}

func (v *verdict) has(kind result.Kind) bool {
	return slices.ContainsFunc(v.findings, func(f result.Finding) bool { return f.Kind == kind })
}

// try runs a trial, and weighs its findings as the directive says.
func (r *rig) try(t trial) *verdict {
	v := &verdict{trial: t}
	if v.kernel, v.err = r.variant(t); v.err != nil {
		return v
	}
	switch refusal := r.refusal(t, v.kernel); {
	case refusal != nil:
		v.findings = []result.Finding{*refusal}
	case t.place.far:
		v.err = r.runFar(v)
	case t.sampled:
		v.err = r.runSampled(v)
	default:
		v.err = r.runWhole(v)
	}
	if v.failed() != nil && r.extent(t) >= overflowElements {
		v.findings = []result.Finding{r.overflow(*v.failed())}
	}
	for i := range v.findings {
		f := &v.findings[i]
		f.Warning = slices.Contains(r.Allow, f.Kind) || f.Warning && !slices.Contains(r.Deny, f.Kind)
		f.File = cmp.Or(f.File, r.File)
		if v.hint != "" {
			f.Details = append(f.Details, v.hint)
		}
	}
	return v
}

func (r *rig) variant(t trial) (*variant, error) {
	constants, err := r.constants(t)
	if err != nil {
		return nil, err
	}
	return r.builder.reserve(r.ctx, constants, math.MaxInt)()
}

// refusal is the finding of a launch that would not start, which the directive's line is to blame for.
func (r *rig) refusal(t trial, k *variant) *result.Finding {
	config, err := r.config(t)
	if err != nil {
		return nil
	}
	f := device.Refusal(r.dev.Info(), &device.Launch{Module: k.Module, Entry: k.Entry, Grid: config.Grid, Block: config.Block, Shared: config.Shared})
	if f == nil {
		return nil
	}
	findings := []result.Finding{{Kind: f.Kind, File: r.File, Line: r.Line, Message: f.Message}}
	findings[0].Details = []string{"change the launch, or leave such sizes out with where="}
	k.Annotate(findings)
	return &findings[0]
}

// launch runs the kernel once on tensors, and adds what it shows to v. It reports whether the outputs can be judged.
func (r *rig) launch(v *verdict, tensors map[string]any, blocks []int64) (bool, error) {
	outcome, err := r.outcome(v, tensors, device.Emulation{Blocks: blocks, MaxWork: r.maxWork, Cover: true})
	if err != nil {
		return false, err
	}
	v.coverage, v.printed, v.hint = outcome.Coverage, outcome.Printed, outcome.Hint
	v.findings = append(v.findings, outcome.Findings...)
	// The emulator stops at a fault, so one that is allowed would hide the results.
	if outcome.Failed() && !slices.ContainsFunc(outcome.Findings, r.isBinding) && isEmulator(r.dev) {
		unchecked := r.allowsAny(result.Race, result.WarpLockstep, result.Uninitialised)
		if outcome, err = r.outcome(v, r.loosened(tensors), device.Emulation{Blocks: blocks, MaxWork: r.maxWork, Unchecked: unchecked}); err != nil {
			return false, err
		}
		v.findings = append(v.findings, outcome.Findings...)
	}
	if slices.ContainsFunc(outcome.Findings, r.isBinding) {
		return false, nil
	}
	v.cutShort = slices.ContainsFunc(outcome.Findings, func(f result.Finding) bool {
		return !f.Warning && (f.Kind != result.InputModified || isEmulator(r.dev))
	})
	return !v.cutShort, nil
}

func (r *rig) allowsAny(kinds ...result.Kind) bool { return len(without(kinds, r.Allow)) < len(kinds) }

// loosened lets the kernel write its inputs, if the directive allows that.
func (r *rig) loosened(tensors map[string]any) map[string]any {
	for name, arg := range tensors {
		if t, ok := arg.(launch.Tensor); ok && t.Role == device.Input && r.allowsAny(result.InputModified) {
			t.Role = device.Scratch
			tensors[name] = t
		}
	}
	return tensors
}

// isBinding reports whether a device's finding is a fault that the directive does not allow.
func (r *rig) isBinding(f result.Finding) bool {
	return !f.Warning && !slices.Contains(r.Allow, f.Kind)
}

func (r *rig) outcome(v *verdict, tensors map[string]any, emulation device.Emulation) (*device.Outcome, error) {
	config, err := r.config(v.trial)
	if err != nil {
		return nil, err
	}
	config.Emulation, config.Timeout = emulation, emulatorTimeout
	if v.cost += launchCost; !isEmulator(r.dev) {
		config.Timeout, v.cost = gpuTimeout, v.cost+gpuLaunchCost
	}
	args, err := (&binder{r.env(v.trial), r.Scalars, tensors, v.kernel.widths}).values(r.Args)
	if err != nil {
		return nil, r.failed(v.trial, err)
	}
	plan, err := launch.Prepare(v.kernel.Kernel, config, args...)
	if err != nil {
		return nil, fmt.Errorf("%s: args: %w", r.Place(), err)
	}
	outcome, err := plan.Run(r.ctx, r.dev)
	if err == nil && !outcome.Failed() {
		v.cost += outcome.Work
	}
	return outcome, err
}
