package trial

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	// emulatorTimeout is long enough that work, and not a busy machine, ends a launch.
	emulatorTimeout = time.Hour
	gpuTimeout      = 20 * time.Second
)

// Runner runs the trials of one subject on one device. Goroutines may share it once it has started.
type Runner struct {
	Space  *Space
	Device device.Device
	// Seed chooses the data, unless Given has the inputs.
	Seed  uint64
	Given []*fixtures.Tensor
	// Old runs the kernel that this one replaces, if any.
	Old *Runner
	// Known, if set, tells the faults that a baseline has. It also gets the known faults of the same trial.
	Known func(f result.Finding, earlier []result.Finding) bool
	// First is the kernel of the trial that the runner started with.
	First *Kernel

	builder *builder
	// function is set by Start, if the reference is one.
	function *function
	// limits are those of the device, or of the architecture that the user chose.
	limits device.Info
}

// NewRunner compiles nothing yet.
func NewRunner(subject *Subject, dev device.Device) *Runner {
	info := dev.Info()
	arch, _, _ := compile.ParseArch(subject.Compiler.Arch) // The compiler reports one that is wrong.
	return &Runner{
		Space: newSpace(subject, info.SMs), Device: dev, limits: device.Limited(info, arch),
		builder: &builder{subject: subject, arch: info.Arch, variants: map[string]func() (*Kernel, error){}},
	}
}

// Emulates reports whether the device is the emulator.
func (r *Runner) Emulates() bool { return device.Emulates(r.Device) }

// Start compiles the kernel of a trial, which tells how wide its parameters are. Later compiles also end with ctx.
func (r *Runner) Start(ctx context.Context, t Trial) (err error) {
	r.builder.ctx = ctx
	if r.First, err = r.Kernel(t); err != nil {
		return err
	}
	r.Space.learnWidths(r.First.widths)
	if r.function, err = r.openFunction(ctx, t); err != nil || r.Old == nil {
		return err
	}
	if !r.Space.hasTensorsOf(r.Old.Space) {
		return fmt.Errorf("%s cannot stand for the reference, since it has other sizes or tensors", r.Old.Space.File)
	}
	return r.Old.Start(ctx, t)
}

// Kernel compiles the variant that a trial needs.
func (r *Runner) Kernel(t Trial) (*Kernel, error) {
	constants, err := r.Space.constants(t)
	if err != nil {
		return nil, err
	}
	return r.builder.reserve(constants, math.MaxInt)()
}

// Reserve reports whether a trial can run with no more than most variants compiled in all.
func (r *Runner) Reserve(t Trial, most int) bool {
	// A constant that cannot be computed is reported by running the trial.
	constants, err := r.Space.constants(t)
	return err != nil || r.builder.reserve(constants, most) != nil
}

// Try runs a trial, and weighs its findings as the directive and the baseline say.
func (r *Runner) Try(ctx context.Context, t Trial) *Verdict {
	v := &Verdict{Trial: t}
	if v.Kernel, v.Err = r.Kernel(t); v.Err != nil {
		return v
	}
	switch refusal := r.refusal(t, v.Kernel); {
	case refusal != nil:
		v.Findings, v.cutShort = []result.Finding{*refusal}, true
	case t.Place.Far:
		v.Err = r.runFar(ctx, v)
	case t.Sample > 0:
		v.Err = r.runSampled(ctx, v)
	default:
		v.Err = r.runWhole(ctx, v)
	}
	r.excuseInherited(ctx, v)
	if fault := v.Fault(); fault != nil && fault.Kind != result.BadLaunch && r.Space.Extent(t) >= OverflowElements {
		v.Findings = []result.Finding{r.overflow(*fault)}
	}
	r.excuseUnclaimed(v)
	r.weigh(v)
	return v
}

// overflow restates a fault that shows only in a huge tensor.
func (r *Runner) overflow(f result.Finding) result.Finding {
	f.Details = append([]string{f.Headline()}, slices.DeleteFunc(slices.Clone(f.Details), plain.IsHint)...)
	f.Kind = result.IndexOverflow
	f.Message = "the kernel fails on tensors of 2^31 elements or more"
	f.Details = append(f.Details,
		plain.Hint("compute offsets in 64 bits, or exclude such tensors with %s", r.Space.WhereAlso(r.Space.Shorter(OverflowElements))))
	return f
}

// Trigger names a trial as the flags that replay it do.
func (r *Runner) Trigger(t Trial) *result.Trigger {
	return &result.Trigger{
		DType: r.Space.DType.String(), Shape: t.Sizes.String(), Input: string(t.Family), Layout: string(t.Place.Layout),
		Set: t.Settings(),
	}
}

func (r *Runner) weigh(v *Verdict) {
	var known []result.Finding
	for i := range v.Findings {
		f := &v.Findings[i]
		f.File, f.Trigger = cmp.Or(f.File, r.Space.File), r.Trigger(v.Trial)
		f.Warning = slices.Contains(r.Space.Allow, f.Kind) || f.Warning && !slices.Contains(r.Space.Deny, f.Kind)
		if !f.Warning && r.Known != nil && r.Known(*f, known) {
			f.Warning, f.Known = true, true
			known = append(known, *f)
		}
		if v.hint != "" {
			f.Details = append(f.Details, v.hint)
		}
	}
}

// IsRefused reports whether a trial's launch would not start. It compiles nothing, and so of a kernel with several
// variants it assumes no limits of its own.
func (r *Runner) IsRefused(t Trial) bool {
	kernel := r.First
	if r.builder.count() > 1 {
		kernel = &Kernel{Kernel: launch.NewKernel(&ptx.Module{}, &ptx.Function{})}
	}
	return r.refusal(t, kernel) != nil
}

// refusal is the finding of a launch that would not start, which the directive's line is to blame for.
func (r *Runner) refusal(t Trial, k *Kernel) *result.Finding {
	config, err := r.Space.Config(t)
	if err != nil {
		return nil
	}
	request := &device.Launch{
		Module: k.Module, Entry: k.Entry, Grid: config.Grid, Block: config.Block, Cluster: config.Cluster, Shared: config.Shared,
	}
	f := device.Refusal(r.limits, request)
	if f == nil {
		return nil
	}
	findings := []result.Finding{{Kind: f.Kind, File: r.Space.File, Line: r.Space.Line, Message: f.Message}}
	k.Annotate(findings)
	return &findings[0]
}

// launch runs the kernel once on tensors, and adds what it shows to v. It reports whether the outputs can be judged.
func (r *Runner) launch(ctx context.Context, v *Verdict, tensors map[string]any, how device.Emulation) (bool, error) {
	config, err := r.Space.Config(v.Trial)
	if err != nil {
		return false, err
	}
	config.Emulation = how
	config.Emulation.MaxWork, config.Emulation.Cover = v.MaxWork, true
	if len(r.Space.Allow) > 0 || r.Known != nil {
		config.Emulation.Tolerate = func(f result.Finding) bool { return r.tolerates(v, f) }
	}
	config.Timeout, config.Cooperative = emulatorTimeout, v.Kernel.Entry.SyncsGrid()
	v.Cost += LaunchCost
	if !r.Emulates() {
		config.Timeout = gpuTimeout
		v.Cost += gpuLaunchCost
	}
	args, err := newBinder(r.Space, v, tensors).values(r.Space.Args)
	if err != nil {
		return false, r.Space.failed(v.Trial, err)
	}
	v.Kernel.passWholeNumbers(r.Space.Args, args)
	if config.Symbols, err = r.symbols(v); err != nil {
		return false, err
	}
	plan, err := launch.Prepare(v.Kernel.Kernel, config, args...)
	if err != nil {
		return false, fmt.Errorf("%s: args: %w", r.Space.Place(), err)
	}
	defer plan.Recycle()
	outcome, err := plan.Run(ctx, r.Device)
	if err != nil {
		return false, err
	}
	return r.absorb(v, outcome), nil
}

// absorb adds an outcome to a verdict, and reports whether the launch left outputs to judge.
func (r *Runner) absorb(v *Verdict, outcome *device.Outcome) bool {
	if !outcome.Failed() {
		// The work up to a fault depends on the cores.
		v.Cost, v.Work = v.Cost+outcome.Work, cmp.Or(v.Work, outcome.Work)
	}
	v.Coverage, v.Printed, v.hint = cmp.Or(v.Coverage, outcome.Coverage), outcome.Printed, outcome.Hint
	v.Sketch = outcome.Sketch
	v.cutShort, v.accumulates = outcome.CutShort, v.accumulates || outcome.Accumulates
	finished := true
	for _, f := range outcome.Findings {
		if r.tolerates(v, f) {
			// The device made it a warning. Whether it is allowed or known is for weigh to say.
			f.Warning = false
			v.cutShort = v.cutShort || f.Kind == result.UnwrittenOutput
		} else if !f.Warning {
			finished = false
		}
		v.Findings = append(v.Findings, f)
	}
	return finished && !v.cutShort
}

// tolerates reports whether a launch should go on after a fault.
func (r *Runner) tolerates(v *Verdict, f result.Finding) bool {
	if slices.Contains(r.Space.Allow, f.Kind) {
		return true
	}
	if r.Known == nil {
		return false
	}
	f.Trigger, f.Warning = r.Trigger(v.Trial), false
	quoted := []result.Finding{f}
	v.Kernel.Annotate(quoted)
	return r.Known(quoted[0], nil)
}
