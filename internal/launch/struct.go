package launch

import (
	"fmt"
	"reflect"
)

// byValue lays out a Go struct or array as a C compiler would.
func (e *encoder) byValue(arg int, name string, p parameter, v reflect.Value) ([]byte, error) {
	if !p.IsArray {
		return nil, fmt.Errorf("it is a %s; check the order of the arguments", v.Type())
	}
	data, err := e.appendField(nil, arg, p, name, v)
	if err != nil {
		return nil, err
	}
	if data = pad(data, p.Align); int64(len(data)) != p.Size {
		return nil, fmt.Errorf("%s has %d bytes in C's layout; give it the same fields as the kernel's struct, at the same widths", v.Type(), len(data))
	}
	return data, nil
}

func (e *encoder) appendField(data []byte, arg int, p parameter, name string, v reflect.Value) ([]byte, error) {
	align := alignOf(v.Type())
	data = pad(data, align)
	if v.CanInterface() {
		if m, ok := v.Interface().(TensorMap); ok {
			return e.appendTensorMap(data, arg, name, m, p)
		}
	}
	var err error
	switch kind := v.Kind(); {
	case kind == reflect.Int || kind == reflect.Uint:
		return nil, fmt.Errorf("%s is a Go %s, which has no fixed width; use int32 or int64", name, kind)
	case isScalar(v):
		return append(data, littleEndian(bitsOf(v), int64(align))...), nil
	case v.CanInterface() && e.pointer(arg, len(data), name, v.Interface()):
		return append(data, make([]byte, pointerSize)...), nil
	case kind == reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			data, err = e.appendField(data, arg, p, name+"."+v.Type().Field(i).Name, v.Field(i))
		}
	case kind == reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			data, err = e.appendField(data, arg, p, fmt.Sprintf("%s[%d]", name, i), v.Index(i))
		}
	default:
		return nil, fmt.Errorf("%s cannot be passed; use sized numbers, arrays, structs, and exported fields for tensors", name)
	}
	return pad(data, align), err
}

func alignOf(t reflect.Type) int {
	switch t.Kind() {
	case reflect.Struct:
		align := 1
		for field := range t.Fields() {
			align = max(align, alignOf(field.Type))
		}
		return align
	case reflect.Array:
		return alignOf(t.Elem())
	}
	return min(int(t.Size()), pointerSize)
}

func pad(data []byte, align int) []byte {
	for align > 1 && len(data)%align != 0 {
		data = append(data, 0)
	}
	return data
}
