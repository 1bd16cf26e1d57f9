package program

import (
	"math"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	// ReservedShared indexes the shared variable in which cooperative groups keep their scratch values.
	ReservedShared = 0
	reservedBytes  = 1024
)

func (d *decoder) placeShared() {
	p := d.program
	p.Shared = memory.SharedLayout{ReservedShared: {Name: "reserved shared memory", Size: reservedBytes}}
	dynamic := memory.SharedVariable{Name: "dynamic shared memory", Size: memory.MaxSharedPerBlock}
	var aliases []*ptx.Variable
	offsets, period := d.hardwareOffsets(), d.sharedPeriod()
	for _, v := range d.module.VariablesOf(d.entry) {
		switch {
		case v.Space != ptx.Shared:
		case v.Size == 0:
			aliases = append(aliases, v)
			dynamic.Align = max(dynamic.Align, int64(v.Align))
		default:
			d.shared[v] = len(p.Shared)
			p.Shared = append(p.Shared, memory.SharedVariable{
				Name: v.Name, Size: v.Size, Align: int64(v.Align), Skew: offsets[v] % period,
			})
			dynamic.Size = max(dynamic.Size-v.Size, 0)
		}
	}
	for _, v := range aliases {
		d.shared[v] = len(p.Shared)
	}
	if len(aliases) > 0 {
		dynamic.Skew = d.dynamicOffset(offsets) % period
		p.Shared, p.HasDynamicShared = append(p.Shared, dynamic), true
	}
	if !p.Shared.Place() {
		panic(failure{&device.UnsupportedError{What: "so many shared variables, or so widely aligned"}})
	}
}

// sharedPeriod is the widest alignment that the kernel can depend on: that of a swizzle if it has tensor copies.
func (d *decoder) sharedPeriod() int64 {
	const swizzlePeriod = 1024
	copiesTiles := func(in ptx.Instruction) bool { return strings.Contains(in.Mnemonic, ".bulk.tensor.") }
	for _, f := range d.module.Functions {
		if (f == d.entry || !f.IsEntry) && slices.ContainsFunc(f.Body, copiesTiles) {
			return swizzlePeriod
		}
	}
	return race.MaxAccessBytes
}

// dynamicOffset says where ptxas puts the dynamic shared memory, which follows the static variables.
func (d *decoder) dynamicOffset(static map[*ptx.Variable]int64) int64 {
	end, alignment := int64(0), int64(race.MaxAccessBytes)
	for v, offset := range static {
		end = max(end, offset+v.Size)
	}
	for _, v := range d.module.Variables {
		if v.Space == ptx.Shared && v.Size == 0 {
			alignment = max(alignment, int64(v.Align))
		}
	}
	return (end + alignment - 1) &^ (alignment - 1)
}

// hardwareOffsets says where ptxas puts the static shared variables that the kernel uses: in the order of their
// declarations, each as soon as its alignment allows. It is nil if a device function declares one.
func (d *decoder) hardwareOffsets() map[*ptx.Variable]int64 {
	used := map[*ptx.Variable]bool{}
	for _, v := range d.module.VariablesOf(d.entry) {
		if v.Space == ptx.Shared && v.Size != 0 {
			used[v] = true
		}
	}
	offsets := map[*ptx.Variable]int64{}
	var end int64
	for _, v := range slices.Concat(d.module.Variables, d.entry.Variables) {
		if used[v] {
			offsets[v] = (end + int64(v.Align) - 1) &^ int64(v.Align-1)
			end = offsets[v] + v.Size
		}
	}
	if len(offsets) < len(used) {
		return nil
	}
	return offsets
}

func (d *decoder) findFunctionPointers() {
	note := func(operands []ptx.Operand) {
		for _, o := range operands {
			if o.Kind == ptx.Symbol && o.Var == nil && !slices.Contains(d.pointed, d.module.Function(o.Name)) {
				d.pointed = append(d.pointed, d.module.Function(o.Name))
			}
		}
	}
	for _, v := range d.module.Variables {
		note(v.Init)
	}
	for _, f := range d.module.Functions {
		for i := range f.Body {
			if f.Body[i].Opcode() == "mov" {
				note(f.Body[i].Operands)
			}
		}
	}
}

func functionAddress(module *ptx.Module, name string) uint64 {
	return memory.FunctionAddress(slices.Index(module.Functions, module.Function(name)))
}

// spaceOf is where a variable really lies: the parameters of device functions are in local memory.
func (d *decoder) spaceOf(v *ptx.Variable) ptx.Space {
	if at, ok := d.frame.arguments[v]; ok {
		v = at.variable
	}
	if v.Space == ptx.Param && !slices.Contains(d.entry.Params, v) {
		return ptx.Local
	}
	return v.Space
}

// addressOf returns the address of a byte of a variable, within its space.
func (d *decoder) addressOf(v *ptx.Variable, offset int64) Value {
	at, space := d.instanceOf(v), d.spaceOf(v)
	v = at.variable
	switch space {
	case ptx.Local:
		return d.constant(d.localAddress(at, 0, v.Size) + uint64(offset))
	case ptx.Shared:
		index := d.shared[v]
		placed := d.program.Shared[index]
		return Value{Lo: d.preset(Source{Bits: placed.Address + uint32(placed.Skew+offset), shared: index + 1})}
	}
	if v.Extern {
		d.unsupported("the variable %s, which another file defines", v.Name)
	}
	low := Source{Variable: v, Offset: int(offset)}
	high := Source{Variable: v, Offset: int(offset), High: true}
	return Value{d.preset(low), d.preset(high)}
}

// InitialBytes is the start of what a global or constant variable holds when its module is loaded. The rest is zeros.
func InitialBytes(module *ptx.Module, v *ptx.Variable, addressOf func(*ptx.Variable) (uint64, error)) ([]byte, error) {
	size := v.Type.Bytes()
	data := make([]byte, len(v.Init)*size)
	for i, o := range v.Init {
		value := literalBits(&o, v.Type)
		if o.Kind == ptx.Symbol {
			value = functionAddress(module, o.Name)
			if o.Var != nil {
				address, err := addressOf(o.Var)
				if err != nil {
					return nil, err
				}
				value = address + uint64(o.Offset)
			}
			for mask := o.Bits; mask > 0xff; mask >>= 8 {
				value >>= 8
			}
		}
		for b := range min(size, 8) {
			data[i*size+b] = byte(value >> (8 * b))
		}
	}
	return data, nil
}

// literalBits converts a constant to the type that its instruction wants.
func literalBits(o *ptx.Operand, t ptx.Type) uint64 {
	var value float64
	switch {
	case t == "pred" && o.Bits != 0:
		return math.MaxUint32
	case o.Kind == ptx.Float64 && t == "f32":
		value = math.Float64frombits(o.Bits)
	case o.Kind == ptx.Float32 && t == "f64":
		value = float64(math.Float32frombits(uint32(o.Bits)))
	case o.Kind == ptx.Integer && (t == "f32" || t == "f64"):
		value = float64(int64(o.Bits))
	default:
		return o.Bits & (1<<t.Bits() - 1)
	}
	if t == "f32" {
		return uint64(math.Float32bits(float32(value)))
	}
	return math.Float64bits(value)
}
