// Package precision finds out from a kernel's PTX whether it has 16-bit intermediates, and how it uses tensor cores.
//
// Widening an input and rounding an output are none. Arithmetic in a 16-bit type is one, and so is a value that is
// rounded to 16 bits and then computed with, even after a trip through memory. The analysis follows such values
// without regard to branches, and so errs toward finding them, which only widens a bound.
package precision

import (
	"math"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Precision is what a kernel's PTX says of its arithmetic.
type Precision struct {
	// Intermediates are the 16-bit dtypes in which it keeps intermediates. A cubin may use either.
	Intermediates []fixtures.DType
	// Arithmetic has no Accumulator, which only the user can allow.
	Arithmetic fixtures.Arithmetic
}

// Of analyses a kernel. inPlace says that an output is also an input, so that only a load after a store can read a
// result back.
func Of(module *ptx.Module, entry *ptx.Function, inPlace bool) (p Precision) {
	a := &analysis{found: half | brain}
	if !module.IsMachineCode {
		a = analyse(reachable(module, entry), inPlace)
	}
	if a.found&half != 0 {
		p.Intermediates = append(p.Intermediates, fixtures.Float16)
	}
	if a.found&brain != 0 {
		p.Intermediates = append(p.Intermediates, fixtures.BFloat16)
	}
	p.Arithmetic = a.tensorCores
	p.Arithmetic.Wide = p.Intermediates == nil
	return p
}

// reachable lists the entry, then the module's device functions if it calls any.
func reachable(module *ptx.Module, entry *ptx.Function) []*ptx.Function {
	functions := []*ptx.Function{entry}
	if !slices.ContainsFunc(entry.Body, func(in ptx.Instruction) bool { return in.Opcode() == "call" }) {
		return functions
	}
	for _, f := range module.Functions {
		if !f.IsEntry {
			functions = append(functions, f)
		}
	}
	return functions
}

// marks say where a value may come from.
type marks uint8

const (
	half      marks = 1 << iota // rounding to float16
	brain                       // rounding to bfloat16
	computed                    // wider float arithmetic
	variable                    // anything but a constant that both 16-bit formats hold
	product                     // a result of tensor cores, or arithmetic on one, that has stayed in registers
	early                       // rounding to 16 bits of what is no product
	quantised                   // rounding to FP8, in registers

	rounded = half | brain
)

// value is what a register or a piece of memory may hold.
type value struct {
	marks marks
	// objects has a bit for each variable or buffer that the value may point into.
	objects uint64
}

func (v value) or(other value) value { return value{v.marks | other.marks, v.objects | other.objects} }

type analysis struct {
	registers   map[*ptx.Variable]value
	memory      memory
	found       marks
	changed     bool
	tensorCores fixtures.Arithmetic
}

func analyse(functions []*ptx.Function, inPlace bool) *analysis {
	a := &analysis{registers: map[*ptx.Variable]value{}, memory: newMemory(functions[0])}
	for a.changed = true; a.changed; {
		a.changed = false
		if inPlace {
			a.memory.forgetBuffers()
		}
		before := a.memory.contents
		for _, f := range functions {
			for i := range f.Body {
				a.step(&f.Body[i])
			}
		}
		if inPlace {
			a.memory.forgetBuffers()
		}
		a.changed = a.changed || a.memory.contents != before
	}
	return a
}

var (
	floatTypes = map[string]marks{
		"f16": half, "f16x2": half, "bf16": brain, "bf16x2": brain, "f32": computed, "f64": computed, "tf32": computed,
	}
	// moves give one of their operands, at most with another sign.
	moves = []string{"mov", "selp", "min", "max", "neg", "abs", "copysign"}
	// scalings give no pointer, whatever they take.
	scalings = []string{"mul", "shl", "shr", "div", "rem", "setp"}
)

// instruction is a mnemonic taken apart.
type instruction struct {
	*ptx.Instruction
	words []string
	// floats has the marks of its float types, of which the first is usually the result's.
	floats []marks
}

func (in *instruction) is(words ...string) bool {
	return slices.ContainsFunc(in.words, func(word string) bool { return slices.Contains(words, word) })
}

func (a *analysis) step(raw *ptx.Instruction) {
	in := &instruction{Instruction: raw, words: strings.Split(raw.Mnemonic, ".")}
	for _, word := range in.words {
		if mark, isFloat := floatTypes[word]; isFloat {
			in.floats = append(in.floats, mark)
		}
	}
	switch {
	case len(in.Operands) < 2 || in.is("call"):
	case slices.ContainsFunc(in.Operands, isAddress):
		a.access(in)
	case in.is("mma", "mma_async"):
		a.write(in.Operands[0], a.multiply(in))
	case in.is("cvt"):
		a.write(in.Operands[0], a.convert(in))
	default:
		a.write(in.Operands[0], a.compute(in))
	}
}

func isAddress(o ptx.Operand) bool { return o.Kind == ptx.Address }

// access follows a load, a store, a copy or an atomic.
func (a *analysis) access(in *instruction) {
	at := slices.IndexFunc(in.Operands, isAddress)
	address, data := in.Operands[at], a.read(in.Operands[at+1:]...)
	objects := a.read(address).objects
	if at+1 < len(in.Operands) && isAddress(in.Operands[at+1]) {
		data = a.memory.load(a.read(in.Operands[at+1]).objects)
	}
	if in.is("add") && in.floats != nil {
		a.found |= (in.floats[0] | data.marks) & rounded
	}
	if in.is("add") && in.is("tensor") {
		// The tensor map has the type.
		a.found |= data.marks & rounded
	}
	if at+1 < len(in.Operands) && !in.is("ld", "load") {
		data.marks &^= product | quantised
		a.memory.store(objects, data)
	}
	if at == 0 {
		return
	}
	if !a.memory.isArgument(address) {
		a.write(in.Operands[0], a.memory.load(objects))
		return
	}
	targets := []ptx.Operand{in.Operands[0]}
	if in.Operands[0].Kind == ptx.Vector {
		targets = in.Operands[0].Elems
	}
	for i, target := range targets {
		argument := value{marks: variable}
		if in.is("u64", "b64") {
			argument.objects = a.memory.buffer(address, i)
		}
		a.write(target, argument)
	}
}

func (a *analysis) convert(in *instruction) value {
	source := a.read(in.Operands[1:]...)
	if in.floats == nil {
		return source
	}
	a.found |= source.marks & rounded
	if in.is("e4m3x2", "e5m2x2") && in.is("satfinite") {
		return value{marks: quantised | variable}
	}
	to, from := floatTypes[in.words[len(in.words)-2]], in.words[len(in.words)-1]
	// FP8 and bytes fit either 16-bit format.
	fits := floatTypes[from] == to || strings.HasPrefix(from, "e") || strings.HasSuffix(from, "8")
	if to&rounded != 0 && !fits && source.marks&variable != 0 {
		return value{marks: source.marks.roundedTo(to) | variable}
	}
	return value{marks: source.marks & (variable | product)}
}

// roundedTo is what rounding to a 16-bit format adds to a value's marks.
func (m marks) roundedTo(format marks) marks {
	if m&product == 0 {
		return format | early
	}
	return format
}

func (a *analysis) compute(in *instruction) value {
	result := a.read(in.Operands[1:]...)
	if in.is(moves...) {
		return result
	}
	result.marks |= variable
	switch {
	case in.floats != nil:
		a.found |= result.marks & rounded
		if !in.is("set", "setp") {
			a.found |= in.floats[0] & rounded
		}
		return value{marks: computed | variable | result.marks&product}
	case result.marks&computed != 0 && keepsTopHalf(in):
		result.marks |= result.marks.roundedTo(brain)
	case in.is("mad"):
		result.objects = a.read(in.Operands[len(in.Operands)-1]).objects
	case in.is(scalings...):
		result.objects = 0
	}
	return result
}

// keepsTopHalf reports whether an instruction cuts a float32 to a bfloat16 by its bits.
func keepsTopHalf(in *instruction) bool {
	last := in.Operands[len(in.Operands)-1]
	if last.Kind != ptx.Integer {
		return false
	}
	return in.is("and") && uint32(last.Bits) == 0xffff0000 || in.is("shr") && last.Bits == 16
}

func (a *analysis) read(operands ...ptx.Operand) (v value) {
	for _, o := range operands {
		switch o.Kind {
		case ptx.Register:
			v = v.or(a.registers[o.Var])
		case ptx.Symbol:
			v.objects |= a.memory.variable(o.Var)
		case ptx.Special, ptx.Integer, ptx.Float32, ptx.Float64:
			if !isShortConstant(o) {
				v.marks |= variable
			}
		default:
			v = v.or(a.read(o.Elems...))
		}
	}
	return v
}

// isShortConstant reports whether an operand is a number, such as the 0 that pads a tile, that rounding leaves alone.
func isShortConstant(o ptx.Operand) bool {
	x := math.Float64frombits(o.Bits)
	switch o.Kind {
	case ptx.Special:
		return false
	case ptx.Integer:
		return o.Bits == 0
	case ptx.Float32:
		x = float64(math.Float32frombits(uint32(o.Bits)))
	}
	return fixtures.Float16.Round(x) == x && fixtures.BFloat16.Round(x) == x
}

func (a *analysis) write(target ptx.Operand, v value) {
	for _, part := range target.Elems {
		a.write(part, v)
	}
	if target.Kind != ptx.Register {
		return
	}
	before := a.registers[target.Var]
	a.registers[target.Var] = before.or(v)
	a.changed = a.changed || before != before.or(v)
}
