package launch

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/plain"
)

// Tensor is a tensor argument with a role, and the name that findings give it.
// A bare *fixtures.Tensor is an Output if it is blank, and else an Input.
type Tensor struct {
	Tensor *fixtures.Tensor
	Role   device.Role
	Name   string
}

// reference is a pointer among the arguments: to a tensor, or to a sparse buffer that the caller made.
type reference struct {
	Tensor
	sparse  *device.Buffer
	arg, at int
	// tensorMap is set if that stands for the address, and indirect if the argument only points to the map.
	tensorMap *tensormap.Map
	indirect  bool
}

// encoder turns Go values into the bytes of a kernel's parameters.
type encoder struct {
	args       []device.Arg
	references []reference
}

func encode(k *Kernel, values []any) (*encoder, error) {
	if len(values) != len(k.params) {
		return nil, countError(k, len(values))
	}
	e := &encoder{args: make([]device.Arg, len(values))}
	for i, value := range values {
		var err error
		if e.args[i].Bytes, err = e.argument(i, k.argumentName(i), k.params[i], value); err != nil {
			return nil, argumentError(k, i, err)
		}
	}
	for _, ref := range e.references {
		if ref.sparse == nil && ref.tensorMap == nil && ref.Role != device.Scratch {
			if err := k.CheckTensor(ref.arg, ref.Name, ref.Tensor.Tensor.DType); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}

func argumentError(k *Kernel, position int, err error) error {
	p, which := k.params[position], fmt.Sprintf("argument %d of %s", position+1, k.Name)
	if p.declared.Type != "" {
		which += " (" + p.declaration() + ")"
	}
	if errors.Is(err, errBlankInput) {
		return fmt.Errorf("%s is only read, but %w", which, err)
	}
	return fmt.Errorf("%s must be a %v, but %w", which, p, err)
}

var errBlankInput = errors.New("it is a blank tensor, which has no values; check the order of the arguments")

func countError(k *Kernel, given int) error {
	kinds := make([]string, len(k.params))
	for i, p := range k.params {
		kinds[i] = p.declaration()
	}
	return fmt.Errorf("%s takes %s (%s), but got %d; pass one for each, with nil for an unused pointer",
		k.Name, plain.Count(len(kinds), "argument"), strings.Join(kinds, ", "), given)
}

func (e *encoder) argument(arg int, name string, p parameter, value any) ([]byte, error) {
	if m, ok := value.(TensorMap); ok {
		if p.Size != tensormap.Size && (p.IsArray || p.float() || p.Size != pointerSize) {
			return nil, errors.New("it is a tensor map; check the order of the arguments")
		}
		return e.appendTensorMap(nil, arg, name, m, p)
	}
	if e.pointer(arg, 0, name, value) {
		if p.Size == tensormap.Size {
			return nil, errors.New("it is a tensor or nil; pass a tensor map")
		}
		if p.IsArray || p.float() || p.Size != pointerSize || value != nil && !p.takesAddress() {
			return nil, errors.New("it is a tensor or nil; check the order of the arguments")
		}
		if t, isBare := value.(*fixtures.Tensor); isBare && t != nil && t.Blank() && p.pointsToConst() {
			return nil, errBlankInput
		}
		return make([]byte, pointerSize), nil
	}
	switch v := reflect.ValueOf(value); {
	case isScalar(v):
		return p.scalar(v)
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Array:
		return e.byValue(arg, name, p, v)
	}
	return nil, fmt.Errorf("it is a %T; pass a tensor, a number, nil or a struct", value)
}

// pointer reports whether a value is passed as an address, and notes what it points to.
func (e *encoder) pointer(arg, at int, name string, value any) bool {
	ref := reference{arg: arg, at: at}
	switch v := value.(type) {
	case nil:
	case Tensor:
		ref.Tensor = v
	case *fixtures.Tensor:
		ref.Tensor.Tensor = v
		if v != nil && v.Blank() {
			ref.Role = device.Output
		}
	case *device.Buffer:
		ref.sparse = v
	default:
		return false
	}
	if ref.Name == "" {
		ref.Name = name
	}
	if ref.Tensor.Tensor != nil || ref.sparse != nil {
		e.references = append(e.references, ref)
	}
	return true
}
