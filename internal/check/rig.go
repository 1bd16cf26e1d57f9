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
	"github.com/kspec-go/kspec/internal/judge"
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
	gpuTimeout = 20 * time.Second
	repeats    = 3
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
	// accuracy has an entry for each comparison, and againstOld says that the old kernel was the reference.
	accuracy   []result.Accuracy
	againstOld bool
	kernel     *variant
	coverage   *device.Coverage
	printed    string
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
		v.findings = []result.Finding{r.overflow(t, *v.failed())}
	}
	for i := range v.findings {
		f := &v.findings[i]
		f.Warning = slices.Contains(r.Allow, f.Kind) || f.Warning && !slices.Contains(r.Deny, f.Kind)
		f.File = cmp.Or(f.File, r.File)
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
	v.coverage, v.printed = outcome.Coverage, outcome.Printed
	v.findings = append(v.findings, outcome.Findings...)
	// The emulator stops at a fault, so one that is allowed would hide the results.
	if outcome.Failed() && !slices.ContainsFunc(outcome.Findings, r.isBinding) && isEmulator(r.dev) {
		if outcome, err = r.outcome(v, tensors, device.Emulation{Blocks: blocks, MaxWork: r.maxWork, Unchecked: true}); err != nil {
			return false, err
		}
		v.findings = append(v.findings, outcome.Findings...)
	}
	return !slices.ContainsFunc(outcome.Findings, func(f result.Finding) bool {
		return r.isBinding(f) || !f.Warning && f.Kind != result.InputModified
	}), nil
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
	config.Emulation = emulation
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

// inputs makes a trial's inputs, contiguous, in the operation's order.
func (r *rig) inputs(t trial, more ...fixtures.Option) ([]*fixtures.Tensor, error) {
	if r.c.saved != nil {
		return r.given, nil
	}
	var inputs []*fixtures.Tensor
	for _, o := range r.operands[:len(r.Op.Inputs)] {
		options := append([]fixtures.Option{
			fixtures.Seed(r.c.options.Seed), fixtures.Position(o.position), fixtures.From(cmp.Or(r.Op.Operands[o.name].Family, t.family)),
		}, more...)
		if r.Range != nil {
			options = append(options, fixtures.Within(r.Range[0], r.Range[1]))
		}
		input := fixtures.MakeTensor(o.dtype, r.Op.ShapeOf(o.name, t.sizes), options...)
		if err := input.Err(); err != nil {
			return nil, r.failed(t, err)
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

func (o *operand) role() device.Role {
	switch {
	case o.input && o.output:
		return device.InOut
	case o.output:
		return device.Output
	}
	return device.Input
}

// runOn launches on placed copies of the inputs. It returns the tensors by name, and whether the outputs can be judged.
func (r *rig) runOn(v *verdict, inputs []*fixtures.Tensor) (map[string]*fixtures.Tensor, bool, error) {
	tensors, args := map[string]*fixtures.Tensor{}, map[string]any{}
	for _, o := range r.operands {
		view := r.view(v.trial, o)
		var t *fixtures.Tensor
		if o.input {
			t = inputs[o.position]
		} else {
			t = fixtures.Empty(o.dtype, view.shape...)
		}
		if v.place != contiguous || t.Storage == nil || o.role() == device.InOut {
			t = t.WithStrides(view.strides, view.offset)
		}
		tensors[o.name], args[o.name] = t, launch.Tensor{Tensor: t, Role: o.role(), Name: o.name}
		v.cost += int64(view.extent()) / elementsPerCost
	}
	finished, err := r.launch(v, args, nil)
	return tensors, finished, err
}

func (r *rig) runWhole(v *verdict) error {
	var options []fixtures.Option
	if r.elements(v.sizes) >= overflowElements {
		// The reference then needs no copy of its own.
		options = append(options, fixtures.OnDemand())
	}
	inputs, err := r.inputs(v.trial, options...)
	if err != nil {
		return err
	}
	finished := false
	if v.tensors, finished, err = r.runOn(v, inputs); err != nil || !r.judgesValues(v.sizes) {
		return err
	}
	v.references = r.Op.References(inputs, r.Scalars)
	if !finished {
		return nil
	}
	if err := r.compareWhole(v, inputs); err != nil || !v.repeated || v.failed() != nil {
		return err
	}
	return r.repeat(v, inputs)
}

func (s *space) judgesValues(sizes fixtures.Shape) bool {
	return s.Op.Longest == 0 || sizes.Cols() <= s.Op.Longest
}

func (r *rig) compareWhole(v *verdict, inputs []*fixtures.Tensor) error {
	old, err := r.oldOutputs(v, inputs)
	if err != nil {
		return err
	}
	for i, name := range r.Op.Outputs {
		if old != nil {
			err = r.compareWithOld(v, name, old[name])
		} else {
			err = r.compare(v, name, v.tensors[name], 0, v.references[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// compare judges the elements of an output from start on.
func (r *rig) compare(v *verdict, name string, got *fixtures.Tensor, start int, want *fixtures.Reference) error {
	var c *judge.Comparison
	var err error
	if rule := judge.ByTable(r.Tolerances); slices.Equal(got.Shape, want.Shape) {
		c, err = judge.Compare(got, want, rule)
	} else {
		c, err = judge.ComparePart(got, start, want, rule)
	}
	if err == nil {
		r.record(v, name, c)
	}
	return err
}

func (r *rig) record(v *verdict, name string, c *judge.Comparison) {
	// On tiny values any absolute tolerance is weak.
	if v.family != r.Families[0] {
		c.Weakness = ""
	}
	v.findings, v.accuracy = append(v.findings, c.Findings(name)...), append(v.accuracy, c.Accuracy())
	v.cost += 2 * int64(c.Compared) / elementsPerCost
}

// repeat launches again, and warns if the results are not the same bits.
func (r *rig) repeat(v *verdict, inputs []*fixtures.Tensor) error {
	for range repeats {
		again, finished, err := r.runOn(v, inputs)
		if !finished {
			return err
		}
		for i, name := range r.Op.Outputs {
			c, err := judge.CompareTensors(again[name], v.tensors[name], judge.BitForBit())
			if err != nil {
				return err
			}
			if !c.OK() {
				v.findings = append(v.findings, result.Finding{Kind: result.Nondeterministic, Warning: true, Message: fmt.Sprintf(
					"%d of %d elements of %s differ between two runs on the same input; atomics on floats, or a race, do that", c.Mismatches, c.Compared, name)})
				return r.compare(v, name, again[name], 0, v.references[i])
			}
		}
	}
	return nil
}
