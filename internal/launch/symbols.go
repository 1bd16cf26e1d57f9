package launch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/ptx"
)

// plainName is a variable's name in C++, without its namespaces and template arguments.
func plainName(v *ptx.Variable) string {
	stem, _, _ := strings.Cut(cxx.Readable(v.Name), "<")
	return stem[strings.LastIndex(stem, ":")+1:]
}

// Symbol returns the __constant__ or __device__ variable of a name.
func (k *Kernel) Symbol(name string) (*ptx.Variable, error) {
	var found []*ptx.Variable
	var names []string
	for _, v := range k.Module.VariablesOf(k.Entry) {
		if v.Space != ptx.Const && v.Space != ptx.Global {
			continue
		}
		if names = append(names, plainName(v)); plainName(v) == name {
			found = append(found, v)
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("the kernel reads no __constant__ or __device__ variable %s; it reads %s",
			name, cmp.Or(strings.Join(names, ", "), "none"))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("the kernel reads several variables that are called %s", name)
}

// encodeSymbols gives each named variable the bytes of its value.
func encodeSymbols(k *Kernel, values map[string]any) (map[*ptx.Variable][]byte, error) {
	symbols := map[*ptx.Variable][]byte{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		v, err := k.Symbol(name)
		if err != nil {
			return nil, err
		}
		if symbols[v], err = symbolBytes(v, values[name]); err != nil {
			return nil, fmt.Errorf("the variable %s: %w", name, err)
		}
	}
	return symbols, nil
}

func symbolBytes(v *ptx.Variable, value any) ([]byte, error) {
	if t, ok := value.(*fixtures.Tensor); ok {
		size := int64(t.Len()) * int64(t.DType.Size())
		if size > v.Size {
			return nil, fmt.Errorf("its %d bytes cannot hold a %v; leave out such sizes with where", v.Size, t)
		}
		data := make([]byte, size)
		return data, t.ReadBytes(0, data)
	}
	// Only the types f, s and u tell a float from an integer.
	if v.IsArray || strings.HasPrefix(string(v.Type), "b") {
		return nil, errors.New("its type is no plain number; declare it as a tensor, with its dtype")
	}
	p := parameter{Variable: v}
	if number, ok := value.(float64); ok && !p.float() && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		value = int64(number)
	}
	return p.scalar(reflect.ValueOf(value))
}
