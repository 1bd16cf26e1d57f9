package triton

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// argument is one that Python passes: a number, a pointer, or a tensor descriptor with the pointer to its base.
type argument struct {
	Name string
	// Type is Triton's, such as "i32" or "*fp16".
	Type string
	// Number is text, since JSON has no infinity.
	Number     string
	Address    uint64
	View       device.View
	Descriptor *descriptor
}

// descriptor is a TensorDescriptor. Its lists have the outermost axis first, and are in elements.
type descriptor struct {
	Shape, Strides []uint64
	Padding        string
}

// descriptorLayout is what the compiler chose for a descriptor that it turned into a tensor map.
type descriptorLayout struct {
	Swizzle  tensormap.Swizzle
	ItemSize uint64         `json:"elem_size"`
	Type     tensormap.Type `json:"elem_type"`
	Box      []uint32       `json:"block_size"`
}

// pack lays out the arguments as the kernel's parameters, of which a descriptor has several.
func (k *kernel) pack(arguments []argument) ([]device.Arg, error) {
	var values [][]byte
	layouts := k.Descriptors
	for _, arg := range arguments {
		switch {
		case arg.Descriptor != nil && len(layouts) == 0:
			values = append(values, arg.asPointer()...)
		case arg.Descriptor != nil:
			parts, err := arg.asTensorMap(layouts[0])
			if err != nil {
				return nil, err
			}
			values, layouts = append(values, parts...), layouts[1:]
		case arg.Number == "":
			values = append(values, words(arg.Address)...)
		default:
			value, err := arg.asNumber()
			if err != nil {
				return nil, err
			}
			values = append(values, words(value)...)
		}
	}
	// Triton 3.5 added the profiler's scratch after the allocator's.
	if len(values) == len(k.entry.Params)-1 {
		values = append(values, words(0)...)
	}
	errLayout := &device.UnsupportedError{What: "this Triton's way to pass the arguments of " + k.Name}
	if len(values) != len(k.entry.Params) {
		return nil, errLayout
	}
	args := make([]device.Arg, len(values))
	for i, param := range k.entry.Params {
		if int64(len(values[i])) < param.Size {
			return nil, errLayout
		}
		args[i].Bytes = values[i][:param.Size]
	}
	return args, nil
}

// words gives each value 8 bytes, of which its parameter takes as many as it needs.
func words(values ...uint64) (all [][]byte) {
	for _, value := range values {
		all = append(all, binary.LittleEndian.AppendUint64(nil, value))
	}
	return all
}

func (arg argument) asNumber() (uint64, error) {
	if arg.Type != "" && (arg.Type[0] == 'i' || arg.Type[0] == 'u') {
		whole, isWhole := new(big.Int).SetString(arg.Number, 10)
		if !isWhole {
			return 0, fmt.Errorf("%s is %q, and not an integer", arg.Name, arg.Number)
		}
		return whole.And(whole, new(big.Int).SetUint64(math.MaxUint64)).Uint64(), nil
	}
	value, err := strconv.ParseFloat(arg.Number, 64)
	switch arg.Type {
	case "fp64":
		return math.Float64bits(value), err
	case "fp32", "f32":
		return uint64(math.Float32bits(float32(value))), err
	case "bf16":
		// Triton's launcher truncates.
		return uint64(math.Float32bits(float32(value)) >> 16), err
	case "fp16":
		var half [8]byte
		floats.EncodeHalves(half[:2], []float64{value})
		return binary.LittleEndian.Uint64(half[:]), err
	}
	return 0, &device.UnsupportedError{What: fmt.Sprintf("the argument %s, of type %s", arg.Name, arg.Type)}
}

// asPointer is how a kernel without tensor maps takes a descriptor.
func (arg argument) asPointer() [][]byte {
	d := arg.Descriptor
	padsWithNaN := uint64(0)
	if d.Padding == "nan" {
		padsWithNaN = 1
	}
	return words(slices.Concat([]uint64{arg.Address}, d.Shape, d.Strides, []uint64{padsWithNaN}, d.Shape, d.Strides)...)
}

func (arg argument) asTensorMap(layout descriptorLayout) ([][]byte, error) {
	d := arg.Descriptor
	m := tensormap.Map{
		Type: layout.hostType(), Address: arg.Address, Swizzle: layout.Swizzle,
		Extents: reversed(d.Shape), Box: reversed(layout.Box),
	}
	for i, stride := range reversed(d.Strides) {
		if i > 0 {
			m.Strides = append(m.Strides, stride*layout.ItemSize)
		}
	}
	if d.Padding == "nan" {
		m.Fill = tensormap.NaNFill
	}
	encoded, err := m.Encode()
	if err != nil {
		return nil, refusedByDriver{fmt.Errorf("a GPU refuses the descriptor %s: %w", arg.Name, err)}
	}
	return slices.Concat([][]byte{encoded[:]}, words(d.Shape...), words(d.Strides...)), nil
}

// hostType translates the type from the numbers of PTX, which orders three of them differently from cuda.h.
func (l descriptorLayout) hostType() tensormap.Type {
	if host, differs := map[tensormap.Type]tensormap.Type{
		8: tensormap.Float32FTZ, 9: tensormap.Float64, 10: tensormap.BFloat16,
	}[l.Type]; differs {
		return host
	}
	return l.Type
}

func reversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// refusedByDriver is the program's fault, which a GPU would report too.
type refusedByDriver struct{ error }
