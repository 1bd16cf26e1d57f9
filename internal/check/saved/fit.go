package saved

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/tensorfile"
)

// Fit is a saved case as one case of an operation.
type Fit struct {
	*Case
	DType fixtures.DType
	Sizes fixtures.Shape

	op fixtures.Operation
}

// Fit finds the dtype, among those of the kernel, and the sizes. It reads no data.
func (c *Case) Fit(op fixtures.Operation, dtypes []fixtures.DType) (*Fit, error) {
	f := &Fit{Case: c, op: op}
	for _, name := range op.Inputs {
		if _, err := c.Entry(name); err != nil {
			return nil, err
		}
	}
	if err := f.checkOutputs(); err != nil {
		return nil, err
	}
	if err := f.findDType(dtypes); err != nil {
		return nil, err
	}
	return f, f.findSizes()
}

// entry is that of an input, or else of what an output should hold. The latter may be nil.
func (f *Fit) entry(name string) *tensorfile.Entry {
	if slices.Contains(f.op.Inputs, name) {
		return f.Entries[name]
	}
	return f.expected(name, false)
}

// checkOutputs lets a file leave outputs to the reference, unless it looks as if one has the wrong name.
func (f *Fit) checkOutputs() error {
	for _, output := range f.op.Outputs {
		if f.expected(output, slices.Contains(f.op.Inputs, output)) != nil || f.Entries[output+".got"] != nil {
			continue
		}
		for _, name := range f.Names() {
			if len(f.Entries[name].Shape) > 0 && !slices.Contains(f.op.Tensors(), name) && !f.isOutcome(name) {
				return f.errorf("it has no %s%s, but a tensor %q that %s lacks; rename that if it is the expected output, or leave it out", output, Want, name, f.op.Name)
			}
		}
	}
	return nil
}

func (f *Fit) isOutcome(name string) bool {
	return slices.ContainsFunc(f.op.Outputs, func(output string) bool { return name == output+Want || name == output+".got" })
}

func (f *Fit) findDType(dtypes []fixtures.DType) error {
	for _, name := range f.op.Tensors() {
		if e := f.entry(name); e != nil && f.op.Operands[name].DType == 0 {
			if f.DType = dtypeAmong(e, dtypes); f.DType == 0 {
				return f.errorf("%s is %v, but the kernel's dtypes are %v", name, e, dtypes)
			}
			return nil
		}
	}
	f.DType = dtypes[0]
	return nil
}

// findSizes takes each size from the first axis that grows with it alone, then holds every shape against them.
func (f *Fit) findSizes() error {
	ones := slices.Repeat(fixtures.Shape{1}, len(f.op.Sizes))
	f.Sizes = slices.Clone(ones)
	for i := range f.Sizes {
		two, twos := slices.Clone(ones), slices.Repeat(fixtures.Shape{2}, len(ones))
		two[i] = 2
		for _, name := range slices.Backward(f.op.Tensors()) {
			base, grown, allGrown := f.op.ShapeOf(name, ones), f.op.ShapeOf(name, two), f.op.ShapeOf(name, twos)
			for axis := range base {
				if step, e := grown[axis]-base[axis], f.entry(name); e != nil && step > 0 && grown[axis] == allGrown[axis] {
					f.Sizes[i] = 1 + (trial.Fold(e.Shape, len(base))[axis]-base[axis])/step
				}
			}
		}
	}
	for _, name := range f.op.Tensors() {
		want := f.op.ShapeOf(name, f.Sizes)
		for _, e := range []*tensorfile.Entry{f.entry(name), f.Entries[name+Want]} {
			if e != nil && !sameButForOnes(trial.Fold(e.Shape, len(want)), want) && !sameButForOnes(e.Shape, want) {
				return f.errorf("%s has the shape %v, but for %v = %v it must be %v", name, e.Shape, f.op.Sizes, []int(f.Sizes), want)
			}
		}
	}
	return nil
}

// sameButForOnes lets a reduction be saved with or without keepdim.
func sameButForOnes(a, b fixtures.Shape) bool {
	isOne := func(length int) bool { return length == 1 }
	return slices.Equal(slices.DeleteFunc(slices.Clone(a), isOne), slices.DeleteFunc(slices.Clone(b), isOne))
}

// Data is the tensors of a fit, in the operation's order and shapes.
type Data struct {
	Inputs []*fixtures.Tensor
	// Outputs has nil for those that the file lacks.
	Outputs []*fixtures.Tensor
	Scalars map[string]float64
}

// Load reads the tensors. The file's outputs were computed with its own scalars, so those replace an operation's.
func (f *Fit) Load(scalars map[string]float64) (*Data, error) {
	data := &Data{Scalars: maps.Clone(scalars), Outputs: make([]*fixtures.Tensor, len(f.op.Outputs))}
	for _, name := range f.op.Inputs {
		t, err := f.tensor(name, f.Entries[name], false)
		if err != nil {
			return nil, err
		}
		data.Inputs = append(data.Inputs, t)
	}
	for i, name := range f.op.Outputs {
		if e := f.expected(name, slices.Contains(f.op.Inputs, name)); e != nil {
			var err error
			if data.Outputs[i], err = f.tensor(name, e, true); err != nil {
				return nil, err
			}
		}
	}
	for name := range scalars {
		if e := f.Entries[name]; e != nil && e.Shape.Len() == 1 && f.op.Name != definedName {
			t, err := scalar(e)
			if err != nil {
				return nil, err
			}
			data.Scalars[name] = t.Float64s()[0]
		}
	}
	return data, nil
}

// tensor rounds an expected output that was computed in a wider float. An input must be just what the kernel takes.
func (f *Fit) tensor(name string, e *tensorfile.Entry, isExpected bool) (*fixtures.Tensor, error) {
	dtype, shape := cmp.Or(f.op.Operands[name].DType, f.DType), f.op.ShapeOf(name, f.Sizes)
	stored := dtype
	if own, _ := e.DType(0); isExpected && own.IsFloat() && dtype.IsFloat() && own.Size() > dtype.Size() {
		stored = own
	}
	t, err := e.Tensor(stored)
	switch {
	case err != nil:
		return nil, err
	case stored != dtype:
		return fixtures.FromFloat64s(dtype, t.Float64s(), shape...), nil
	}
	return fixtures.FromBytes(dtype, t.Storage, shape...), nil
}
