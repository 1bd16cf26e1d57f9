package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/reference"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

// mostPlainWork ends a launch of a plain kernel, in warp instructions.
const mostPlainWork = 200e6

// plainKernel is a kernel that stands for the reference, in float32 and in float64. It runs on the emulator, so that a fault
// of its own is seen and cannot hang a GPU.
type plainKernel map[fixtures.DType]*Runner

// floatPattern finds the type float, and the functions that would narrow a double to it. It takes in <float.h> too.
var floatPattern = regexp.MustCompile(`\bfloat\b(\.h)?|\b(?:__)?(exp|exp2|exp10|expm1|log|log2|log10|log1p|pow|sqrt|rsqrt|cbrt|` +
	`hypot|a?sinh?|a?cosh?|a?tanh?|atan2|sincos|sinpi|cospi|erfc?|erfinv|normcdf|[lt]gamma|fabs|fmax|fmin|fmod|fma|floor|ceil|` +
	`trunc|l{0,2}round|l{0,2}rint|nearbyint|copysign|ldexp)f\b`)

// inDouble rewrites a source to compute in float64. What it misses is only less exact.
func inDouble(source string) string {
	return floatPattern.ReplaceAllStringFunc(source, func(word string) string {
		switch word {
		case "float":
			return "double"
		case "float.h":
			return word
		}
		return strings.TrimSuffix(strings.TrimPrefix(word, "__"), "f")
	})
}

func (r *Runner) openPlain(ctx context.Context, first Trial) (plainKernel, error) {
	s := r.Space
	text, err := directive.ReadFile(s.Function.File)
	if err != nil {
		return nil, err
	}
	d, err := s.plainDirective(text)
	if err != nil {
		return nil, err
	}
	constants := map[string]int64{}
	if text == r.builder.subject.Source.Text() {
		if d.Line == s.Line {
			return nil, errors.New("it is the kernel under test")
		}
		// The whole file is compiled, and the other kernel may need them.
		all, err := s.constants(first)
		if err != nil {
			return nil, err
		}
		maps.Copy(constants, all)
	}
	for _, c := range d.Constants {
		if len(c.Values) > 0 {
			constants[c.Name] = c.Values[0]
		}
		if value, isShared := s.Swept[c.Name]; isShared && slices.Contains(c.Values, value) {
			constants[c.Name] = value
		}
	}
	emulator, err := devices.Open(ctx, devices.Emulator)
	if err != nil {
		return nil, err
	}
	plain := plainKernel{}
	for _, precision := range []fixtures.DType{fixtures.Float32, fixtures.Float64} {
		subject := s.plainSubject(*d, text, precision)
		subject.Constants, subject.Compiler = constants, r.builder.subject.Compiler
		subject.Compiler.FastMath = false
		own := NewRunner(subject, emulator)
		if err := own.Start(ctx, own.Space.plainTrial(s.sizesByName(first))); err != nil {
			return nil, fmt.Errorf("compiled for %v: %w", precision, err)
		}
		plain[precision] = own
	}
	return plain, nil
}

// plainDirective reads the plain kernel's own directive, whose names must be among those of s.
func (s *Space) plainDirective(text string) (*directive.Directive, error) {
	in := directive.Input{File: s.Function.File, Text: text, DTypes: []fixtures.DType{fixtures.Float32}}
	if s.Function.Name != "" {
		in.Set = []string{"kernel=" + s.Function.Name}
	}
	all, err := directive.Parse(in)
	switch {
	case errors.Is(err, directive.ErrNone):
		return nil, errors.New("it needs a directive of its own, which says how to launch it")
	case err != nil:
		return nil, err
	case len(all) > 1:
		return nil, fmt.Errorf("%d directives could be meant; write ref=FILE:KERNEL, and give that kernel one", len(all))
	}
	d := all[0]
	for _, names := range []struct {
		what        string
		some, among []string
	}{
		{"sizes", d.Op.Sizes, s.Op.Sizes}, {"inputs", d.Op.Inputs, s.Op.Inputs},
		{"outputs", d.Op.Outputs, s.Op.Outputs}, {"outputs", s.Op.Outputs, d.Op.Outputs},
	} {
		if slices.ContainsFunc(names.some, func(name string) bool { return !slices.Contains(names.among, name) }) {
			return nil, fmt.Errorf("the two directives must name their %s alike, but one has %s and the other %s",
				names.what, Join(names.some), Join(names.among))
		}
	}
	return d, nil
}

// plainSubject puts every tensor that holds floats in that precision, whatever the kernel under test has.
func (s *Space) plainSubject(d directive.Directive, text string, precision fixtures.DType) *Subject {
	widened := func(dtype fixtures.DType) fixtures.DType {
		if dtype.IsFloat() {
			return precision
		}
		return dtype
	}
	d.Function, d.Op.Function, d.Op.Operands = nil, nil, maps.Collect(maps.All(d.Op.Operands))
	d.Allow = nil
	for _, name := range d.Op.Tensors() {
		operand := d.Op.Operands[name]
		operand.DType = widened(s.DTypeOf(name))
		d.Op.Operands[name] = operand
	}
	if precision == fixtures.Float64 {
		text, d.Shared = inDouble(text), d.Shared.Twice()
	}
	return &Subject{Directive: &d, Source: launch.NewSource(d.File, text, false), DType: widened(s.DType)}
}

// plainTrial is the plain kernel's part of a trial, whose sizes are given by name.
func (s *Space) plainTrial(sizes map[string]int) Trial {
	t := Trial{Family: s.Families[0], Place: Contiguous, MaxWork: mostPlainWork}
	for _, name := range s.Op.Sizes {
		t.Sizes = append(t.Sizes, sizes[name])
	}
	return t
}

func (p plainKernel) run(ctx context.Context, of *Verdict, call reference.Call) (outputs []*fixtures.Tensor, err error) {
	r := *p[call.Precision]
	s := r.Space
	v := &Verdict{Trial: s.plainTrial(call.Sizes)}
	v.Scalars = call.Scalars
	if !s.Claims(v.Trial) {
		return nil, fmt.Errorf("it does not claim that shape (%s); let it, or give the kernel under test the same where", s.Claim())
	}
	r.Given = []*fixtures.Tensor{}
	for _, name := range s.Op.Inputs {
		in := call.Inputs[slices.IndexFunc(call.Inputs, func(in reference.Input) bool { return in.Name == name })]
		if shape := s.Op.ShapeOf(name, v.Sizes); !slices.Equal(shape, in.Shape) {
			return nil, fmt.Errorf("it takes %s in the shape %v, but the kernel under test in %v", name, shape, in.Shape)
		}
		r.Given = append(r.Given, in.Tensor)
	}
	if v.Kernel, err = r.Kernel(v.Trial); err != nil {
		return nil, err
	}
	tensors, finished, err := r.runOn(ctx, v, r.Given)
	of.Cost += v.Cost
	switch {
	case err != nil:
		return nil, fmt.Errorf("in %v, %w", call.Precision, err)
	case !finished:
		fault := cmp.Or(v.Fault(), &v.Findings[0])
		return nil, fmt.Errorf("in %v it has a fault of its own: %s", call.Precision, fault.Headline())
	}
	for _, out := range call.Outputs {
		outputs = append(outputs, tensors[out.Name])
	}
	return outputs, nil
}
