package simd

import (
	"slices"
	"strings"
	"unsafe"
)

// operand is a pair of register numbers, low half first.
type operand [2]int32

var (
	zero     = operand{}
	scratch  = [ScratchRegisters]operand{{FirstScratch}, {FirstScratch + 1}, {FirstScratch + 2}, {FirstScratch + 3}}
	wideTemp = operand{FirstScratch, FirstScratch + 1}
)

func (o operand) high() operand { return operand{o[1]} }

// builder composes one instruction from primitives.
type builder struct {
	Code
	// missing is set when a primitive was asked for that does not exist.
	missing bool
	// dest and sources are the instruction's own.
	dest    operand
	sources [3]operand
}

func (b *builder) emit(name string, dest operand, sources ...operand) operand {
	p := primitive{address: addresses()[name]}
	for i, o := range append([]operand{dest}, sources...) {
		p.offsets[2*i], p.offsets[2*i+1] = o[0]*int32(unsafe.Sizeof(Vector{})), o[1]*int32(unsafe.Sizeof(Vector{}))
	}
	b.primitives = append(b.primitives, p)
	b.missing = b.missing || p.address == 0
	return dest
}

// direct emits a primitive on the instruction's own operands.
func (b *builder) direct(name string) { b.emit(name, b.dest, b.sources[:]...) }

// convertSources passes the first sources through a primitive.
func (b *builder) convertSources(name string, count int) {
	for i := range count {
		b.sources[i] = b.emit(name, scratch[i], b.sources[i])
	}
}

// Routine returns the code for an instruction form, if this processor has any.
// Register 0 must hold zeros, and only a destination that is a source too may overlap it.
func Routine(form string, o Operands) (Code, bool) {
	if !available {
		return Code{}, false
	}
	b := &builder{dest: operand(o[0:2]), sources: [3]operand{operand(o[2:4]), operand(o[4:6]), operand(o[6:8])}}
	words := strings.Split(form, ".")
	opcode, modifiers, t := words[0], words[1:max(1, len(words)-1)], words[len(words)-1]
	switch {
	case opcode == "cvt":
		b.convert(form)
	case opcode == "selp":
		b.bitwise(opcode, t)
	case opcode == "setp":
		b.compare(modifiers, t)
	case t == "f32":
		b.single(opcode, modifiers)
	case strings.HasPrefix(t, "f16"):
		b.half(opcode, modifiers, t)
	default:
		b.integer(strings.Join(words[:len(words)-1], "."), t)
	}
	empty := len(b.primitives) == 0
	b.emit("end", zero)
	return b.Code, !empty && !b.missing
}

func isWide(t string) bool { return strings.HasSuffix(t, "64") }

func (b *builder) bitwise(name, t string) {
	b.direct(name)
	if isWide(t) {
		b.emit(name, b.dest.high(), b.sources[0].high(), b.sources[1].high(), b.sources[2])
	}
}

func (b *builder) integer(name, t string) {
	if !slices.Contains([]string{"pred", "b16", "u16", "s16", "b32", "u32", "s32", "b64", "u64", "s64"}, t) {
		return
	}
	switch name {
	case "mov", "and", "or", "xor", "not":
		b.bitwise(name, t)
	case "neg":
		b.sources[0], b.sources[1] = zero, b.sources[0]
		b.integer("sub", t)
	case "add", "sub", "mul.lo":
		name = name[:3]
		if isWide(t) {
			name += ".64"
		}
		b.direct(name)
	case "mad.lo", "mad.wide":
		b.multiplyAdd(name, t)
	case "mul.hi":
		b.emit("mov", b.dest, b.emit("mul.wide."+t, wideTemp, b.sources[:2]...).high())
	case "min", "max", "abs", "shl", "shr", "mul.wide":
		if name == "shr" {
			t = strings.Replace(t, "b", "u", 1)
		}
		b.direct(name + "." + t)
	default:
		return
	}
	if strings.HasSuffix(t, "16") {
		b.emit("low", b.dest, b.dest)
	}
}

func (b *builder) multiplyAdd(name, t string) {
	switch {
	case name == "mad.wide":
		b.emit("add.64", b.dest, b.emit("mul.wide."+t, wideTemp, b.sources[:2]...), b.sources[2])
	case isWide(t):
		b.emit("add.64", b.dest, b.emit("mul.64", wideTemp, b.sources[:2]...), b.sources[2])
	default:
		b.direct("mad")
	}
}

var mirrored = map[string]string{"lt": "gt", "le": "ge", "lo": "gt", "ls": "ge", "ltu": "gtu", "leu": "geu"}

func (b *builder) compare(modifiers []string, t string) {
	if len(modifiers) == 2 && modifiers[1] == "ftz" && t == "f32" {
		b.convertSources("flush", 2)
	} else if len(modifiers) != 1 {
		return
	}
	test := modifiers[0]
	if mirror, ok := mirrored[test]; ok {
		test, b.sources[0], b.sources[1] = mirror, b.sources[1], b.sources[0]
	}
	if t == "s16" {
		b.convertSources("signed low", 2)
	}
	if !strings.Contains(t, "f") {
		t = strings.Replace(t, "16", "32", 1)
		if test == "eq" || test == "ne" {
			t = t[1:]
		}
	}
	b.direct(test + "." + t)
}

var floatSources = map[string]int{
	"add": 2, "sub": 2, "mul": 2, "div": 2, "min": 2, "max": 2, "copysign": 2, "fma": 3, "fms": 3,
	"rcp": 1, "sqrt": 1, "neg": 1, "abs": 1, "ex2": 1,
}

func (b *builder) single(opcode string, modifiers []string) {
	rounding, flush, saturate := "rn", false, false
	for _, modifier := range modifiers {
		switch modifier {
		case "rn", "rm", "rp", "rz":
			rounding = modifier
		case "ftz":
			flush = true
		case "sat":
			saturate = true
		case "approx", "full":
		default:
			return
		}
	}
	if floatSources[opcode] == 0 {
		return
	}
	switch {
	case !flush:
	case slices.Contains([]string{"mul", "fma", "fms", "div", "rcp"}, opcode):
		// These can round a subnormal up to a normal number, which only the processor can tell.
		rounding, flush = rounding+".ftz", false
	case opcode != "ex2":
		b.convertSources("flush", floatSources[opcode])
	}
	if rounding != "rn" {
		b.emit(rounding, zero)
	}
	if opcode == "div" && slices.Contains(modifiers, "approx") {
		opcode, b.sources[1] = "mul", b.emit("flush", scratch[1], b.emit("rcp.f32", scratch[1], b.sources[1]))
	}
	b.direct(opcode + ".f32")
	if rounding != "rn" {
		b.emit("rn", zero)
	}
	if flush {
		b.emit("flush", b.dest, b.dest)
	}
	if saturate {
		b.emit("saturate", b.dest, b.dest)
	}
}

// half goes through float32, which has enough bits for these operations to round only once.
func (b *builder) half(opcode string, modifiers []string, t string) {
	if !slices.Contains([]string{"add", "sub", "mul", "min", "max"}, opcode) || len(modifiers) > 1 || len(modifiers) == 1 && modifiers[0] != "rn" {
		return
	}
	apply := func(dest, x, y operand) operand {
		x, y = b.emit("from f16", scratch[0], x), b.emit("from f16", scratch[1], y)
		return b.emit("to f16", dest, b.emit(opcode+".f32", x, x, y))
	}
	if t == "f16" {
		apply(b.dest, b.sources[0], b.sources[1])
		return
	}
	low := apply(scratch[2], b.sources[0], b.sources[1])
	high := apply(scratch[3], b.emit("high", scratch[0], b.sources[0]), b.emit("high", scratch[1], b.sources[1]))
	b.emit("pack", b.dest, high, low)
}

var conversions = map[string]string{
	"cvt.f32.f16": "from f16", "cvt.rn.f16.f32": "to f16", "cvt.f32.bf16": "from bf16", "cvt.rn.bf16.f32": "to bf16",
	"cvt.sat.f32.f32": "saturate", "cvt.rni.f32.f32": "rint", "cvt.rn.f32.s32": "float",
	"cvt.u32.u64": "mov", "cvt.s32.s64": "mov", "cvt.u32.u16": "mov", "cvt.u16.u32": "low", "cvt.s32.s16": "signed low",
}

func (b *builder) convert(form string) {
	switch form {
	case "cvt.u64.u32", "cvt.u64.u16":
		b.direct("mov")
		b.emit("mov", b.dest.high(), zero)
	case "cvt.s64.s32":
		b.direct("mov")
		b.emit("sign", b.dest.high(), b.dest)
	case "cvt.rn.f16x2.f32", "cvt.rn.bf16x2.f32":
		b.convertSources(conversions[strings.Replace(form, "x2", "", 1)], 2)
		b.direct("pack")
	default:
		b.direct(conversions[form])
	}
}
