package program

import (
	"slices"

	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/emu/tensor"
	"github.com/kspec-go/kspec/internal/ptx"
)

func matrixFamilies() []Family {
	const (
		mma   = "the dense shapes of sm_75 to sm_90, in f16, bf16, tf32, 8-bit integers, 4-bit integers, b1, fp8 and f64"
		wmma  = "load, mma and store of every shape, in f16, bf16, tf32, 8-bit integers, 4-bit integers, b1 and f64"
		wgmma = "dense mma_async in f16, bf16, tf32, 8-bit integers, b1 and fp8; fence, commit_group and wait_group"
	)
	return []Family{
		{[]string{"ldmatrix", "stmatrix"}, "m8n8 in b16: x1, x2, x4 and trans", (*decoder).lowerMatrixMove},
		{[]string{"movmatrix"}, "m8n8 in b16", (*decoder).lowerTranspose},
		{[]string{"mma"}, mma, (*decoder).lowerMMA},
		{[]string{"wmma"}, wmma, (*decoder).lowerWMMA},
		{[]string{"wgmma"}, wgmma, (*decoder).lowerWGMMA},
		{[]string{"setmaxnreg"}, "inc and dec", (*decoder).lowerSetRegisters},
		{[]string{"tcgen05"}, "none: Blackwell's tensor cores are refused by name", (*decoder).refuseBlackwell},
	}
}

// alignedOperands is operands for an instruction that all lanes of a warp run together.
func (d *decoder) alignedOperands(least, most int) []ptx.Operand {
	d.take("sync")
	d.take("aligned")
	return d.operands(least, most)
}

// wordType is the type of the registers that hold elements of a type.
func wordType(t *tensor.Type) ptx.Type {
	if t == tensor.F32 || t == tensor.F64 {
		return ptx.Type(t.Name)
	}
	return "b32"
}

// fragment returns the 32-bit registers of an operand, which must have so many.
func (d *decoder) fragment(o *ptx.Operand, t ptx.Type, count int) (words []Value) {
	for _, element := range elements(o) {
		words = append(words, parts(d.source(&element, t), t, Zero)...)
	}
	d.require(len(words) == count)
	return words
}

// destFragment is fragment for a destination.
func (d *decoder) destFragment(o *ptx.Operand, t ptx.Type, count int) (words []Value) {
	for _, element := range elements(o) {
		words = append(words, parts(d.exactDest(&element, t), t, Trash)...)
	}
	d.require(len(words) == count)
	return words
}

// temporaries returns fresh registers, as sources and as destinations.
func (d *decoder) temporaries(count int) (sources, dests []Value) {
	for range count {
		v := d.temporary(32)
		sources, dests = append(sources, v), append(dests, asDest(v))
	}
	return sources, dests
}

func (d *decoder) emitMatrix(m Matrix, dests []Value, sources ...[]Value) {
	d.emit(Step{Op: MatrixOp, Matrix: &m, Dests: dests, Sources: slices.Concat(sources...)})
}

func (d *decoder) rearrange(a *tensor.Arrangement, dests, sources []Value) {
	d.emitMatrix(Matrix{Action: Rearrange, Arrangement: a}, dests, sources)
}

func (d *decoder) lowerTranspose() {
	if !d.has("m8n8") || !d.has("trans") || !d.has("b16") {
		d.unsupportedInstruction()
	}
	operands := d.alignedOperands(2, 2)
	d.rearrange(tensor.Transposition, d.destFragment(&operands[0], "b32", 1), d.fragment(&operands[1], "b32", 1))
}

// transfer is the pieces of memory that a warp moves for a fragment. The lanes take one each, in as many rounds as
// that needs, with ordinary loads or stores. An arrangement then gives each lane its own elements.
type transfer struct {
	// access has the size of a piece.
	access Access
	pieces int
	// address gives each lane that of its piece in a round.
	address func(round int) Value
	// locate finds an element of the fragment, of elementSize bytes, in the pieces.
	locate      func(tensor.Place) (piece, offset int)
	elementSize int
}

func (d *decoder) lowerTransfer(t transfer, fragment []Value) {
	words, rounds := t.access.Size/4, (t.pieces+simd.Lanes-1)/simd.Lanes
	arrangement := tensor.Arrange(len(fragment), t.elementSize, func(p tensor.Place) tensor.Place {
		piece, offset := t.locate(p)
		return tensor.Place{Register: piece/simd.Lanes*words + offset/4, Lane: piece % simd.Lanes, Byte: offset % 4}
	})
	held, holders := d.temporaries(rounds * words)
	guard := Zero
	if t.pieces < simd.Lanes {
		guard = d.compute("setp.lt.u32", d.special("%laneid"), d.constant(uint64(t.pieces))).Lo
	}
	if t.access.Writes {
		d.rearrange(arrangement.Inverse(len(held)), holders, fragment)
	} else if guard != Zero {
		// The idle lanes' registers would count as never set.
		for _, holder := range holders {
			d.move(holder, Value{})
		}
	}
	for round := range rounds {
		access, address := t.access, t.address(round)
		step := Step{Op: Load, Access: &access, Dests: holders[round*words:][:words], Sources: []Value{address}}
		if access.Writes {
			step = Step{Op: Store, Access: &access, Sources: append(step.Sources, held[round*words:][:words]...)}
		}
		d.guarded(guard, false, func() { d.emit(step) })
	}
	if t.access.Reads {
		d.rearrange(arrangement, fragment, held)
	}
}

// lowerMatrixMove lowers ldmatrix and stmatrix, in which lanes 8i to 8i+7 give the addresses of the rows of tile i.
//
// They order no memory, and a row is for other lanes than the one that gives its address. So its neighbour moves it:
// what a lane does to its own row still needs __syncwarp.
func (d *decoder) lowerMatrixMove() {
	stores, transposed := d.in.Opcode() == "stmatrix", d.has("trans")
	count := map[string]int{"x1": 1, "x2": 2, "x4": 4}[d.take("x1", "x2", "x4")]
	if !d.has("m8n8") || !d.has("b16") {
		d.unsupportedInstruction()
	}
	d.takeSpace()
	operands := d.alignedOperands(2, 2)
	t := transfer{pieces: count * tensor.Lines, elementSize: 2}
	t.access = Access{Space: ptx.Shared, Size: tensor.LineBytes, PartSize: 4, Use: race.Use{Reads: !stores, Writes: stores}}
	var fragment []Value
	var base Value
	if stores {
		base, fragment = d.address(&operands[0], &t.access), d.fragment(&operands[1], "b32", count)
	} else {
		fragment, base = d.destFragment(&operands[0], "b32", count), d.address(&operands[1], &t.access)
	}
	t.address = func(int) Value {
		row := d.temporary(32)
		sources := []Value{d.constant(uint64(simd.AllLanes)), {Lo: base.Lo}, d.constant(1), d.constant(simd.Lanes - 1)}
		d.emit(Step{Op: Collective, Variant: ShuffleXor, Dests: []Value{asDest(row), discard}, Sources: sources})
		return row
	}
	t.locate = func(p tensor.Place) (piece, offset int) {
		if transposed {
			p = p.Transposed()
		}
		line, offset := p.Position()
		return p.Register*tensor.Lines + line ^ 1, offset
	}
	d.unguarded(func() { d.lowerTransfer(t, fragment) })
}
