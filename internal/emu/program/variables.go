package program

import (
	"math"
	"slices"

	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	maxLocalBytes    = 512 << 10
	maxVariableBytes = 1 << 30
	reservedBytes    = 1024
)

// place is where a variable lies. The parameters of device functions lie in local memory.
type place struct {
	space   ptx.Space
	address uint64
}

// placeKey tells apart the copies of a local variable in a recursion.
type placeKey struct {
	variable *ptx.Variable
	depth    int
}

func (d *decoder) placeVariables() {
	p := d.program
	p.Globals = []*ptx.Variable{GridWorkspace: {Name: "the grid's barrier", Space: ptx.Global, Size: 8}}
	p.Shared = []*ptx.Variable{
		DynamicShared:  {Name: "dynamic shared memory", Space: ptx.Shared},
		ReservedShared: {Name: "reserved shared memory", Space: ptx.Shared, Size: reservedBytes},
	}
	for _, v := range slices.Concat(d.entry.Params, d.module.VariablesOf(d.entry)) {
		at := place{space: v.Space}
		switch {
		case v.Space == ptx.Shared && v.Size == 0:
			at.address = SharedAddress(DynamicShared)
		case v.Extern:
			d.unsupported("the variable %s, which another file defines", v.Name)
		case v.Size > maxVariableBytes || v.Space == ptx.Reg:
			d.unsupported("the variable %s of %d bytes", v.Name, v.Size)
		case v.Space == ptx.Shared:
			at.address = SharedAddress(len(p.Shared))
			p.Shared = append(p.Shared, v)
		default:
			at.address = GlobalAddress(len(p.Globals))
			p.Globals = append(p.Globals, v)
		}
		d.places[placeKey{variable: v}] = at
	}
	if len(p.Shared) > maxShared {
		d.unsupported("more than %d shared variables", maxShared)
	}
	d.findFunctionPointers()
}

// findFunctionPointers lists the functions that an indirect call may reach.
func (d *decoder) findFunctionPointers() {
	note := func(operands []ptx.Operand) {
		for _, o := range operands {
			if o.Kind == ptx.Symbol && o.Var == nil && !slices.Contains(d.program.Functions, o.Name) {
				d.program.Functions = append(d.program.Functions, o.Name)
			}
		}
	}
	for _, v := range d.program.Globals {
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

func (d *decoder) placeOf(v *ptx.Variable) place {
	if at, ok := d.frame.arguments[v]; ok {
		return at
	}
	if at, ok := d.places[placeKey{variable: v}]; ok && at.space != ptx.Local {
		return at
	}
	key := placeKey{v, d.frame.depth}
	if _, ok := d.places[key]; !ok {
		if d.localBytes += v.Size; d.localBytes > maxLocalBytes || len(d.program.Locals) == maxLocals {
			d.unsupported("more than %d bytes or %d variables of local memory", maxLocalBytes, maxLocals)
		}
		d.places[key] = place{ptx.Local, localAddress(len(d.program.Locals))}
		d.program.Locals = append(d.program.Locals, v)
	}
	return d.places[key]
}

// InitialBytes is what a global or constant variable holds when a launch starts.
func (p *Program) InitialBytes(v *ptx.Variable) []byte {
	data, size := make([]byte, v.Size), v.Type.Bytes()
	for i, o := range v.Init {
		value := literalBits(&o, v.Type)
		if o.Kind == ptx.Symbol {
			value = FunctionAddress(slices.Index(p.Functions, o.Name))
			if o.Var != nil {
				value = GlobalAddress(slices.Index(p.Globals, o.Var)) + uint64(o.Offset)
			}
			for mask := o.Bits; mask > 0xff; mask >>= 8 {
				value >>= 8
			}
		}
		for b := range min(size, 8) {
			data[i*size+b] = byte(value >> (8 * b))
		}
	}
	return data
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
