package trial

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

const maxScratchBytes = 1 << 28

var errLargeScratch = fmt.Errorf("%w: it needs more than %d MiB of scratch", device.ErrTooLarge, maxScratchBytes>>20)

// binder turns a directive's arguments into the values of one launch.
type binder struct {
	env     directive.Env
	scalars map[string]float64
	// tensors has a launch.Tensor or a sparse buffer for each name.
	tensors map[string]any
	// widths are those of the leaves that are still to come.
	widths  []int
	dtypeOf func(tensor string) fixtures.DType
}

func newBinder(s *Space, v *Verdict, tensors map[string]any) *binder {
	return &binder{s.Env(v.Trial), s.ScalarsOf(v.Trial), tensors, v.Kernel.widths, s.DTypeOf}
}

func (b *binder) values(args []directive.Arg) ([]any, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		var err error
		if arg.Kind == directive.StructArg {
			values[i], err = b.structure(directive.Leaves(arg.Fields))
		} else {
			values[i], err = b.leaf(arg)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (b *binder) leaf(arg directive.Arg) (any, error) {
	b.widths = b.widths[1:]
	switch arg.Kind {
	case directive.TensorArg:
		if arg.Map != nil {
			return b.tensorMap(arg.Name, arg.Map)
		}
		return b.tensors[arg.Name], nil
	case directive.ScalarArg:
		return b.scalars[arg.Name], nil
	case directive.FloatArg:
		return arg.Float, nil
	case directive.NullArg:
		return (*fixtures.Tensor)(nil), nil
	case directive.ScratchArg:
		return b.scratch(arg.Expr)
	}
	return arg.Expr.Eval(b.env)
}

func (b *binder) tensorMap(tensor string, m *directive.TensorMap) (any, error) {
	var first error
	eval := func(exprs ...*directive.Expr) (values []int) {
		for _, e := range exprs {
			value, err := e.Eval(b.env)
			values, first = append(values, int(value)), cmp.Or(first, err)
		}
		return values
	}
	tiling := launch.Tiling{Box: eval(m.Box...), Shape: eval(m.Shape...), Strides: eval(m.Strides...), FillNaN: m.FillNaN}
	if m.Swizzle != nil {
		tiling.Swizzle = eval(m.Swizzle)[0]
	}
	return launch.TensorMap{Of: b.tensors[tensor], DType: b.dtypeOf(tensor), Tiling: tiling}, first
}

// passWholeNumbers makes an integer of each scalar that is one, if its parameter is too.
func (k *Kernel) passWholeNumbers(args []directive.Arg, values []any) {
	for i, arg := range args {
		number, _ := values[i].(float64)
		if arg.Kind == directive.ScalarArg && k.TakesInteger(i) && number == float64(int64(number)) {
			values[i] = int64(number)
		}
	}
}

// scratch is zeroed memory, in whole words.
func (b *binder) scratch(size *directive.Expr) (any, error) {
	bytes, err := size.Eval(b.env)
	switch {
	case err != nil:
		return nil, err
	case bytes < 0:
		return nil, fmt.Errorf("scratch(%v) is %d bytes", size, bytes)
	case bytes > maxScratchBytes:
		return nil, errLargeScratch
	}
	word := fixtures.Int32.Size()
	words := CeilDiv(int(bytes), word)
	return launch.Tensor{Tensor: fixtures.FromBytes(fixtures.Int32, make([]byte, words*word), words), Role: device.Scratch, Name: "scratch"}, nil
}

var integerTypes = map[int]reflect.Type{1: reflect.TypeFor[int8](), 2: reflect.TypeFor[int16](), 4: reflect.TypeFor[int32](), 8: reflect.TypeFor[int64]()}

// structure makes a Go struct whose fields have the widths of the kernel's.
func (b *binder) structure(leaves []directive.Arg) (any, error) {
	fields, values := make([]reflect.StructField, len(leaves)), make([]reflect.Value, len(leaves))
	for i, arg := range leaves {
		width := b.widths[0]
		value, err := b.leaf(arg)
		if err != nil {
			return nil, err
		}
		if values[i] = reflect.ValueOf(value); values[i].CanInt() {
			values[i] = values[i].Convert(integerTypes[width])
		} else if values[i].CanFloat() && width == 4 {
			values[i] = values[i].Convert(reflect.TypeFor[float32]())
		}
		fields[i] = reflect.StructField{Name: fmt.Sprintf("Field%d", i+1), Type: values[i].Type()}
	}
	structure := reflect.New(reflect.StructOf(fields)).Elem()
	for i, value := range values {
		structure.Field(i).Set(value)
	}
	return structure.Interface(), nil
}
