package program

import (
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

func (d *decoder) newRegister() Reg {
	d.registers++
	return d.registers - 1
}

// temporary returns a fresh value, as a source.
func (d *decoder) temporary(bits int) Value {
	if bits == 64 {
		return Value{d.newRegister(), d.newRegister()}
	}
	return Value{d.newRegister(), Zero}
}

// asDest turns a source into the destination that writes it.
func asDest(v Value) Value {
	if v.Hi == Zero {
		v.Hi = Trash
	}
	return v
}

var discard = Value{Trash, Trash}

func (d *decoder) register(v *ptx.Variable) Value {
	value, ok := d.frame.registers[v]
	if !ok {
		if v.Type.Bits() > 64 {
			d.unsupported("a register of type %s", v.Type)
		}
		value = d.temporary(v.Type.Bits())
		d.frame.registers[v] = value
	}
	return value
}

func (d *decoder) preset(source Source) Reg {
	r, ok := d.presets[source]
	if !ok {
		r = d.newRegister()
		d.presets[source] = r
		d.program.Presets = append(d.program.Presets, Preset{r, source})
	}
	return r
}

func (d *decoder) constant(bits uint64) Value {
	return Value{d.preset(Source{Bits: uint32(bits)}), d.preset(Source{Bits: uint32(bits >> 32)})}
}

// source returns an operand as a value of type t, emitting the steps that it takes to make one.
func (d *decoder) source(o *ptx.Operand, t ptx.Type) Value {
	switch o.Kind {
	case ptx.Register:
		value, width := d.register(o.Var), o.Var.Type.Bits()
		d.require(width >= t.Bits() && (width == 1) == (t == "pred"))
		if o.Negated {
			return d.compute("not.pred", value)
		}
		if o.Offset != 0 {
			d.require(width >= 16 && !strings.Contains(string(t), "f"))
			value = d.compute(fmt.Sprintf("add.s%d", width), value, d.constant(uint64(o.Offset)<<(64-width)>>(64-width)))
		}
		return d.narrow(value, width, t.Bits())
	case ptx.Integer, ptx.Float32, ptx.Float64:
		return d.constant(literalBits(o, t))
	case ptx.Special:
		return d.narrow(d.special(o.Name), 64, t.Bits())
	}
	d.require(o.Kind == ptx.Symbol)
	if o.Var == nil {
		return d.constant(functionAddress(d.module, o.Name))
	}
	address := d.addressOf(o.Var, o.Offset)
	if t.Bits() < 64 && address.Hi != Zero {
		d.unsupported("a 32-bit address of %v memory", o.Var.Space)
	}
	return address
}

func (d *decoder) narrow(v Value, from, to int) Value {
	if to < 64 {
		v.Hi = Zero
	}
	if to < from && (to == 8 || to == 16) {
		return d.compute("and.b32", v, d.constant(1<<to-1))
	}
	return v
}

// dest returns the place for a result of type t, and a function to call once the result is there.
// PTX lets a register be wider than the type, and then extends the result.
func (d *decoder) dest(o *ptx.Operand, t ptx.Type) (Value, func()) {
	if o.Kind == ptx.Sink {
		return discard, func() {}
	}
	d.require(o.Kind == ptx.Register && o.Offset == 0)
	value, width := d.register(o.Var), o.Var.Type.Bits()
	d.require(width >= t.Bits() && (width == 1) == (t == "pred"))
	if width == t.Bits() || width <= 32 && !t.Signed() {
		return asDest(value), func() {}
	}
	result := d.temporary(t.Bits())
	return asDest(result), func() {
		if t.Signed() {
			d.assign(asDest(value), fmt.Sprintf("cvt.s%d.s%d", width, t.Bits()), result)
		} else {
			d.move(asDest(value), result)
		}
	}
}

// exactDest returns a destination that is as wide as t.
func (d *decoder) exactDest(o *ptx.Operand, t ptx.Type) Value {
	d.require(o.Kind == ptx.Sink || o.Kind == ptx.Register && o.Var.Type.Bits() == t.Bits())
	value, _ := d.dest(o, t)
	return value
}

// destPair returns the destinations of d|p, or of d alone.
func (d *decoder) destPair(o *ptx.Operand, t ptx.Type) []Value {
	if o.Kind == ptx.Pair {
		return []Value{d.exactDest(&o.Elems[0], t), d.exactDest(&o.Elems[1], "pred")}
	}
	return []Value{d.exactDest(o, t), discard}
}

// elements returns the members of {a, b}, or a lone operand as the only one.
func elements(o *ptx.Operand) []ptx.Operand {
	if o.Kind == ptx.Vector {
		return o.Elems
	}
	return []ptx.Operand{*o}
}

// Level is how widely a special register is the same.
type Level uint8

// The levels. A launch's extents and its constants are PerLaunch.
const (
	PerLaunch Level = iota + 1
	PerBlock
	PerThread
)

// SpecialLevel classifies a special register by its name, with or without an axis. It is 0 for one that the emulator lacks.
func SpecialLevel(name string) Level {
	name, axis, hasAxis := strings.Cut(name, ".")
	if hasAxis {
		if axis != "x" && axis != "y" && axis != "z" {
			return 0
		}
		name += "."
	}
	switch name {
	case "%ntid.", "%nctaid.", "%nclusterid.", "%cluster_nctaid.", "%cluster_nctarank", "%is_explicit_cluster", "%nsmid", "%nwarpid",
		"%gridid", "%dynamic_smem_size", "%total_smem_size", "%envreg0", "%envreg1", "%envreg2", "%reserved_smem_offset_1":
		return PerLaunch
	case "%ctaid.", "%clusterid.", "%cluster_ctaid.", "%cluster_ctarank", "%smid":
		return PerBlock
	case "%tid.", "%laneid", "%warpid", "%lanemask_eq", "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge":
		return PerThread
	}
	return 0
}

func (d *decoder) special(name string) Value {
	switch name {
	case "%clock", "%clock64", "%clock_hi", "%globaltimer", "%globaltimer_lo", "%globaltimer_hi":
		now := d.temporary(64)
		d.emit(Step{Op: Clock, Dests: []Value{now}})
		if strings.HasSuffix(name, "_hi") {
			return Value{now.Hi, Zero}
		}
		return now
	}
	if SpecialLevel(name) == 0 {
		d.unsupported("the register %s", name)
	}
	return Value{d.preset(Source{Special: name}), Zero}
}
