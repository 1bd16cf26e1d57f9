package saved

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/tensorfile"
)

// definedName is that of the operation which a saved case defines.
const definedName = "the saved case"

// Family stands for the saved data wherever an input family is named.
const Family fixtures.Family = "saved"

// definer makes the operation of a kernel that has none but its saved case.
type definer struct {
	*Case
	use     directive.SavedUse
	op      fixtures.Operation
	numbers map[string]int64
}

// Define returns an operation with the one shape and dtype of each tensor, and no references.
// An entry with no axes is a scalar, unless it is an output. The numbers are the integers among those, and the tensors' sizes.
func (c *Case) Define(use directive.SavedUse) (fixtures.Operation, map[string]int64, error) {
	d := &definer{Case: c, use: use, numbers: map[string]int64{}, op: fixtures.Operation{
		Name: definedName, Outputs: use.Outputs, Sizes: []string{"rows", "cols"}, Families: []fixtures.Family{Family},
		Operands: map[string]fixtures.Operand{}, Scalars: map[string]float64{},
	}}
	for _, step := range []func() error{d.addTensors, d.chooseDType, d.addScalars} {
		if err := step(); err != nil {
			return fixtures.Operation{}, nil, err
		}
	}
	return d.op, d.numbers, nil
}

func (d *definer) addTensors() error {
	for _, name := range slices.Concat(d.use.Args, d.use.Outputs) {
		e, isOutput := d.Entries[name], slices.Contains(d.use.Outputs, name)
		isInput := e != nil && len(e.Shape) > 0
		if isOutput {
			isInput, e = e != nil && d.Entries[name+Want] != nil, d.expected(name, false)
		}
		if isOutput && e == nil {
			_, err := d.Entry(name)
			return err
		}
		if _, seen := d.op.Operands[name]; seen || !isInput && !isOutput {
			continue
		}
		if isInput {
			d.op.Inputs, e = append(d.op.Inputs, name), d.Entries[name]
		}
		if err := d.addTensor(name, e); err != nil {
			return err
		}
	}
	first := d.op.ShapeOf(d.op.Tensors()[0], nil)
	d.numbers["n"], d.numbers["rows"], d.numbers["cols"] = int64(first.Len()), int64(trial.Fold(first, 2)[0]), int64(first.Cols())
	return nil
}

func (d *definer) addTensor(name string, e *tensorfile.Entry) error {
	// The kernel gets the same bytes whatever they are called, so bits may stand for the dtypes that it names.
	dtype := cmp.Or(d.use.Typed[name], dtypeAmong(e, slices.Concat(d.use.DTypes, []fixtures.DType{fixtures.Int32, fixtures.Int64})))
	if dtype == 0 {
		var err error
		if dtype, err = e.DType(0); err != nil {
			return err
		}
	}
	shape := trial.Fold(e.Shape, max(len(e.Shape), 1))
	d.op.Operands[name] = fixtures.Operand{DType: dtype, Shape: func(fixtures.Shape) fixtures.Shape { return shape }}
	d.numbers[name+".numel"] = int64(shape.Len())
	for axis, length := range shape {
		d.numbers[fmt.Sprintf("%s.shape%d", name, axis)] = int64(length)
	}
	return nil
}

// chooseDType gives T the dtype of the first tensor that has one of the kernel's, or else of the first that is a float.
func (d *definer) chooseDType() error {
	var all []fixtures.DType
	for _, name := range d.op.Tensors() {
		all = append(all, d.op.Operands[name].DType)
	}
	first := max(slices.IndexFunc(all, fixtures.DType.IsFloat), 0)
	if d.use.DTypes != nil {
		if first = slices.IndexFunc(all, func(dtype fixtures.DType) bool { return slices.Contains(d.use.DTypes, dtype) }); first < 0 {
			return d.errorf("its tensors are %v, but the kernel's dtypes are %v", all, d.use.DTypes)
		}
	}
	d.op.DTypes = all[first : first+1]
	return nil
}

func (d *definer) addScalars() error {
	for _, name := range d.use.Names {
		e := d.Entries[name]
		if e == nil || len(e.Shape) > 0 || slices.Contains(d.use.Outputs, name) {
			continue
		}
		t, err := scalar(e)
		switch {
		case err != nil:
			return err
		case t.DType.IsFloat():
			// A directive reads the names of scalars in any case.
			d.op.Scalars[strings.ToLower(name)] = t.Float64s()[0]
		default:
			d.numbers[name] = t.Int64s()[0]
		}
	}
	return nil
}
