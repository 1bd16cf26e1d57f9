package launch

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/ptx"
)

const pointerSize = 8

// parameter is what the PTX and the source tell of a kernel's parameter. The PTX does not tell whether an integer is signed.
type parameter struct {
	*ptx.Variable
	pointer bool
	// declared has no Type where there is only PTX, and no Name where there is only a mangled symbol.
	declared cxx.Param
	// pointee is 0 where the declared type says nothing of the tensor, as void, bytes, float4 or a struct do not.
	pointee fixtures.DType
	// narrowFloat is the dtype of a float that is passed as a struct, as a __half is.
	narrowFloat fixtures.DType
}

func (p parameter) float() bool {
	return !p.IsArray && (p.Type == "f32" || p.Type == "f64" || p.declared.IsFloat())
}

func (p parameter) String() string {
	switch {
	case p.IsArray:
		return fmt.Sprintf("%d-byte struct", p.Size)
	case p.pointer || p.declared.IsPointer():
		return "pointer"
	case p.float():
		return fmt.Sprintf("%d-bit float", 8*p.Size)
	}
	return fmt.Sprintf("%d-bit integer", 8*p.Size)
}

// parametersOf takes for a pointer each parameter that is marked as one, or that is converted to a global address.
func parametersOf(entry *ptx.Function) []parameter {
	pointers := map[*ptx.Variable]bool{}
	loadedFrom := map[*ptx.Variable]*ptx.Variable{}
	for i := range entry.Body {
		in := &entry.Body[i]
		if len(in.Operands) < 2 || in.Operands[0].Kind != ptx.Register {
			continue
		}
		to, from := in.Operands[0].Var, &in.Operands[1]
		if in.Mnemonic == "cvta.to.global.u64" {
			pointers[loadedFrom[from.Var]] = true
		}
		delete(loadedFrom, to)
		if in.Opcode() == "ld" && from.Kind == ptx.Address && len(from.Elems) > 0 {
			loadedFrom[to] = from.Elems[0].Var
		}
	}
	params := make([]parameter, len(entry.Params))
	for i, v := range entry.Params {
		params[i] = parameter{Variable: v, pointer: !v.IsArray && v.Size == pointerSize && (v.IsPointer || pointers[v])}
	}
	return params
}

// scalar converts a Go number or bool to the parameter's width.
func (p parameter) scalar(v reflect.Value) ([]byte, error) {
	switch {
	case p.pointer || p.declared.IsPointer() && !v.IsZero():
		return nil, fmt.Errorf("it is the %s %v; pass a tensor or nil, and check the order of the arguments", v.Type(), v)
	case p.narrowFloat != 0 && (v.CanFloat() || v.Kind() == reflect.Int):
		return fixtures.FromFloat64s(p.narrowFloat, []float64{v.Convert(reflect.TypeFor[float64]()).Float()}).Storage, nil
	case p.IsArray && v.Kind() != reflect.Int && int64(v.Type().Size()) == p.Size:
		return littleEndian(bitsOf(v), p.Size), nil
	case p.IsArray || p.Size > 8:
		return nil, fmt.Errorf("it is the %s %v; pass a Go struct of that size, or the bits of a half or bfloat16 as a uint16", v.Type(), v)
	case v.CanFloat():
		return p.fromFloat(v.Float())
	case v.Kind() == reflect.Bool && p.float():
		return nil, fmt.Errorf("it is the bool %v; pass a number", v)
	case p.float():
		return p.floatFromInteger(v)
	}
	bits := uint(8 * p.Size)
	if bits < 64 && (v.CanInt() && (v.Int() < -1<<(bits-1) || v.Int() >= 1<<bits) || v.CanUint() && v.Uint() >= 1<<bits) {
		return nil, fmt.Errorf("%v does not fit; give the kernel's parameter a wider type", v)
	}
	return littleEndian(bitsOf(v), p.Size), nil
}

func (p parameter) fromFloat(f float64) ([]byte, error) {
	// Newer compilers write b32 and b64 for floats too.
	switch {
	case p.declared.IsInteger():
	case p.Type == "f64" || p.Type == "b64":
		return littleEndian(math.Float64bits(f), p.Size), nil
	case p.Type == "f32" || p.Type == "b32":
		if math.IsInf(float64(float32(f)), 0) && !math.IsInf(f, 0) {
			return nil, fmt.Errorf("%g does not fit; make the kernel's parameter a double", f)
		}
		return littleEndian(uint64(math.Float32bits(float32(f))), p.Size), nil
	}
	return nil, fmt.Errorf("it is the float %g; pass an integer, and check the order of the arguments", f)
}

func (p parameter) floatFromInteger(v reflect.Value) ([]byte, error) {
	f := v.Convert(reflect.TypeFor[float64]()).Float()
	if p.Size == 4 && math.Abs(f) > 1<<24 || math.Abs(f) >= 1<<53 {
		return nil, fmt.Errorf("the integer %v may be rounded; pass a float if that is meant", v)
	}
	return p.fromFloat(f)
}

func isScalar(v reflect.Value) bool {
	return v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.Bool
}

// bitsOf is the representation of a scalar in its own type.
func bitsOf(v reflect.Value) uint64 {
	switch {
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.Kind() == reflect.Float32:
		return uint64(math.Float32bits(float32(v.Float())))
	case v.Kind() == reflect.Float64:
		return math.Float64bits(v.Float())
	case v.Bool():
		return 1
	}
	return 0
}

func littleEndian(bits uint64, size int64) []byte {
	return binary.LittleEndian.AppendUint64(nil, bits)[:size]
}
