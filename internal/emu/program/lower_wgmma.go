package program

import (
	"cmp"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/emu/tensor"
	"github.com/kspec-go/kspec/internal/ptx"
)

// GroupWarps is the warps of a warpgroup.
const GroupWarps = 4

func (d *decoder) lowerWGMMA() {
	d.refuseOtherKinds()
	switch d.take("mma_async", "fence", "commit_group", "wait_group") {
	case "mma_async":
		d.lowerGroupProduct()
	case "fence":
		d.alignedOperands(0, 0)
		d.emitMatrix(Matrix{Action: FenceSums}, nil)
	case "commit_group":
		d.alignedOperands(0, 0)
		d.emitMatrix(Matrix{Action: CommitMultiply}, nil)
	case "wait_group":
		pending := d.immediate(&d.alignedOperands(1, 1)[0])
		d.require(pending >= 0)
		d.emitMatrix(Matrix{Action: WaitMultiply, Count: pending}, nil)
	default:
		d.unsupportedInstruction()
	}
}

func (d *decoder) immediate(o *ptx.Operand) int {
	d.require(o.Kind == ptx.Integer)
	return int(int32(literalBits(o, "s32")))
}

// lowerGroupProduct describes the part of one warp, which has a quarter of the rows.
func (d *decoder) lowerGroupProduct() {
	s, types := d.takeShape(), d.takeElementTypes(3)
	s.m /= GroupWarps
	m := &Matrix{Action: MultiplyAsync, Product: d.takeProduct(s, types[0], types[1], types[2])}
	p := &m.Product
	if p.Rows != 2 || p.Depth != 2 || p.A == tensor.F64 {
		d.unsupportedInstruction()
	}
	operands := d.alignedOperands(4, 8)
	aSize, _, sumSize := p.Sizes()
	m.AInRegisters = operands[1].Kind == ptx.Vector
	d.takeImmediates(m, operands[4:])

	sources := make([]Value, FirstSum)
	sources[DescriptorOfB], sources[AddsSums] = d.source(&operands[2], "b64"), d.source(&operands[3], "pred")
	sources = append(sources, d.fragment(&operands[0], wordType(p.Sum), sumSize)...)
	if m.AInRegisters {
		sources = append(sources, d.fragment(&operands[1], "b32", aSize)...)
	} else {
		sources[DescriptorOfA] = d.source(&operands[1], "b64")
	}
	access := &Access{Space: ptx.Shared, Size: tensor.LineBytes, Use: race.Use{Reads: true, Queue: race.MatrixReads}}
	dests := d.destFragment(&operands[0], wordType(p.Sum), sumSize)
	d.emit(Step{Op: MatrixOp, Matrix: m, Access: access, Dests: dests, Sources: sources})
}

// takeImmediates reads the signs of floating-point factors, and then whether those of 16 bits are transposed.
func (d *decoder) takeImmediates(m *Matrix, operands []ptx.Operand) {
	next := func(values ...int) bool {
		d.require(len(operands) > 0 && slices.Contains(values, d.immediate(&operands[0])))
		isLast := d.immediate(&operands[0]) == values[1]
		operands = operands[1:]
		return isLast
	}
	if m.Product.A.IsFloat() {
		negatesA, negatesB := next(1, -1), next(1, -1)
		m.Product.Negate = negatesA != negatesB
	}
	if m.Product.A.Bits == 16 {
		m.TransposesA = !m.AInRegisters && next(0, 1)
		m.TransposesB = next(0, 1)
	}
	d.require(len(operands) == 0)
}

func (d *decoder) lowerSetRegisters() {
	if !d.has("inc", "dec") || !d.has("u32") {
		d.unsupportedInstruction()
	}
	count := d.immediate(&d.alignedOperands(1, 1)[0])
	// Where it cannot tell how many there are at first, ptxas drops the instruction.
	if first := startingRegisters(d.entry); first != 0 {
		d.emitMatrix(Matrix{Action: SetRegisters, Count: count, StartsWith: first}, nil)
	}
}

// startingRegisters is what ptxas gives each thread of a kernel that has setmaxnreg: the most that its bounds allow.
func startingRegisters(entry *ptx.Function) int {
	const perThreadOfOneGroup, most, granule = 512, 256, 8
	block := cmp.Or(entry.RequiredBlock, entry.MaxBlock)
	groups := (block[0]*block[1]*block[2] + GroupWarps*simd.Lanes - 1) / (GroupWarps * simd.Lanes)
	if resident := groups * entry.MinBlocks; resident > 0 {
		return min(perThreadOfOneGroup/resident/granule*granule, cmp.Or(entry.MaxRegisters, most))
	}
	return (entry.MaxRegisters + granule - 1) / granule * granule
}
