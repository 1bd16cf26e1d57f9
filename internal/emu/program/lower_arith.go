package program

import (
	"slices"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/ptx"
)

// function makes an Op for a step that is no PTX arithmetic.
func function(form string, dest ptx.Type, sources []ptx.Type, eval func(a, b, c uint64) uint64) *arith.Op {
	return &arith.Op{Form: form, Dests: []ptx.Type{dest}, Sources: sources,
		Eval: func(a, b, c, _ uint64) (uint64, uint64) { return eval(a, b, c), 0 }}
}

var moveOp = function("mov.b32", "b32", []ptx.Type{"b32"}, func(a, _, _ uint64) uint64 { return a })

func (d *decoder) lookup(form string, sources int) *arith.Op {
	op, ok := arith.Lookup(form, sources)
	if !ok {
		d.unsupportedInstruction()
	}
	return op
}

func (d *decoder) apply(dest Value, op *arith.Op, sources ...Value) {
	d.emit(Step{Op: Arith, Arith: op, Dests: []Value{dest}, Sources: sources})
}

func (d *decoder) assign(dest Value, form string, sources ...Value) {
	d.apply(dest, d.lookup(form, len(sources)), sources...)
}

// compute returns the result of an instruction in a fresh value.
func (d *decoder) compute(form string, sources ...Value) Value {
	op := d.lookup(form, len(sources))
	result := d.temporary(op.Dests[0].Bits())
	d.guarded(Zero, false, func() { d.apply(asDest(result), op, sources...) })
	return result
}

func (d *decoder) move(dest, source Value) {
	d.apply(Value{dest.Lo, Trash}, moveOp, Value{source.Lo, Zero})
	if dest.Hi != Trash {
		d.apply(Value{dest.Hi, Trash}, moveOp, Value{source.Hi, Zero})
	}
}

func (d *decoder) lowerArith() {
	operands := d.in.Operands
	op := d.lookup(d.in.Mnemonic, len(operands)-1)
	step := Step{Op: Arith, Arith: op}
	for i := range operands[1:] {
		step.Sources = append(step.Sources, d.source(&operands[i+1], op.Sources[i]))
	}
	if op.CarryIn {
		step.Sources = append(step.Sources, d.carry)
	}
	extend := func() {}
	if operands[0].Kind == ptx.Pair {
		d.require(len(op.Dests) == 2 && !op.CarryOut)
		step.Dests = d.destPair(&operands[0], op.Dests[0])
	} else {
		step.Dests = make([]Value, 1, 2)
		step.Dests[0], extend = d.dest(&operands[0], op.Dests[0])
	}
	if op.CarryOut {
		step.Dests = append(step.Dests, asDest(d.carry))
	}
	d.emit(step)
	extend()
}

func (d *decoder) lowerMove() {
	vector := d.has("v2", "v4")
	t := d.takeType()
	operands := d.operands(2, 2)
	dests, sources := elements(&operands[0]), elements(&operands[1])
	switch {
	case vector || len(dests) == len(sources):
		d.require(len(dests) == len(sources))
		d.moveAtOnce(dests, sources, t)
	case len(dests) == 1:
		d.pack(d.exactDest(&dests[0], t), sources, d.partType(t, len(sources)))
	default:
		d.require(len(sources) == 1)
		d.unpack(dests, d.source(&sources[0], t), d.partType(t, len(dests)))
	}
}

// moveAtOnce reads every source before it writes, since a vector may be moved onto itself.
func (d *decoder) moveAtOnce(dests, sources []ptx.Operand, t ptx.Type) {
	values := make([]Value, len(sources))
	for i := range sources {
		values[i] = d.source(&sources[i], t)
		if len(sources) > 1 {
			copied := d.temporary(t.Bits())
			d.guarded(Zero, false, func() { d.move(asDest(copied), values[i]) })
			values[i] = copied
		}
	}
	for i := range dests {
		d.move(d.exactDest(&dests[i], t), values[i])
	}
}

func (d *decoder) partType(whole ptx.Type, parts int) ptx.Type {
	d.require(parts == 2 || parts == 4)
	t := map[int]ptx.Type{8: "b8", 16: "b16", 32: "b32"}[whole.Bits()/parts]
	d.require(t != "")
	return t
}

func (d *decoder) pack(dest Value, parts []ptx.Operand, t ptx.Type) {
	var words [2]Value
	for i := range parts {
		part, word, shift := d.source(&parts[i], t), i*t.Bits()/32, i*t.Bits()%32
		if shift+t.Bits() < 32 {
			// The upper bits are zeros already, but this tells the checks that they are defined.
			part = d.narrow(part, 32, t.Bits())
		}
		if shift != 0 {
			part = d.compute("or.b32", words[word], d.compute("shl.b32", part, d.constant(uint64(shift))))
		}
		words[word] = part
	}
	d.move(dest, Value{words[0].Lo, words[1].Lo})
}

func (d *decoder) unpack(parts []ptx.Operand, whole Value, t ptx.Type) {
	words := [2]Reg{whole.Lo, whole.Hi}
	for i := range parts {
		part, shift := Value{words[i*t.Bits()/32], Zero}, i*t.Bits()%32
		if shift != 0 {
			part = d.compute("shr.u32", part, d.constant(uint64(shift)))
		}
		d.move(d.exactDest(&parts[i], t), d.narrow(part, 32-shift, t.Bits()))
	}
}

func (d *decoder) lowerCreatePolicy() {
	d.require(len(d.in.Operands) > 0)
	d.move(d.exactDest(&d.in.Operands[0], "b64"), Value{})
}

func (d *decoder) lowerConvertAddress() {
	toSpace, space, t := d.has("to"), d.takeSpace(), d.takeType()
	operands := d.operands(2, 2)
	if t != "u64" {
		d.unsupportedInstruction()
	}
	if space == ptx.Param && operands[1].Var != nil && operands[1].Kind == ptx.Symbol {
		space = d.spaceOf(operands[1].Var)
	}
	dest, address := d.exactDest(&operands[0], t), d.source(&operands[1], t)
	window := map[ptx.Space]uint64{ptx.Shared: memory.SharedWindow << 32, ptx.Local: memory.LocalWindow << 32}[space]
	switch {
	case window == 0:
		d.move(dest, address)
	case toSpace:
		d.assign(dest, "sub.s64", address, d.constant(window))
	default:
		d.assign(dest, "add.s64", address, d.constant(window))
	}
}

func (d *decoder) lowerIsSpace() {
	anyBlock := slices.Contains(d.modifiers, "shared::cluster")
	space := d.takeSpace()
	operands := d.operands(2, 2)
	holds := map[ptx.Space]func(address uint64) bool{
		ptx.Global: memory.IsGlobal,
		ptx.Local:  func(address uint64) bool { return address>>32 == memory.LocalWindow },
		ptx.Shared: func(address uint64) bool {
			rank, _ := memory.SplitShared(uint32(address))
			return address>>32 == memory.SharedWindow && (anyBlock || rank < 0)
		},
	}[space]
	if holds == nil {
		d.unsupportedInstruction()
	}
	d.apply(d.exactDest(&operands[0], "pred"), function(d.in.Mnemonic, "pred", []ptx.Type{"u64"}, func(address, _, _ uint64) uint64 {
		if holds(address) {
			return 1
		}
		return 0
	}), d.source(&operands[1], "u64"))
}

func (d *decoder) lowerMapAddress() {
	d.takeSpace()
	t := d.takeType()
	operands := d.operands(3, 3)
	op := function("mapa", t, []ptx.Type{t, "u32", "u32"}, memory.MapShared)
	d.apply(d.exactDest(&operands[0], t), op, d.source(&operands[1], t), d.source(&operands[2], "u32"), d.special("%cluster_ctarank"))
}

func (d *decoder) lowerRankOfAddress() {
	d.takeSpace()
	t := d.takeType()
	operands := d.operands(2, 2)
	op := function("getctarank", "u32", []ptx.Type{t, "u32"}, func(address, own, _ uint64) uint64 {
		if rank, _ := memory.SplitShared(uint32(address)); rank >= 0 {
			return uint64(rank)
		}
		return own
	})
	d.apply(d.exactDest(&operands[0], "u32"), op, d.source(&operands[1], t), d.special("%cluster_ctarank"))
}
