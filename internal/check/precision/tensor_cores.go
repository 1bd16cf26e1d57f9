package precision

import "github.com/kspec-go/kspec/fixtures"

// multiply follows mma, wmma.mma and wgmma. The first float type in each is that of the result.
//
// A product that is rounded to be the operand of the next one, as attention's weights are, is no intermediate: the
// bound allows for that rounding alone. Any other rounded operand may be an input that was scaled first.
func (a *analysis) multiply(in *instruction) value {
	operands := a.read(in.Operands[1:]...)
	if in.is("wgmma") {
		// Its operands may lie in shared memory.
		operands = operands.or(a.memory.load(0))
	}
	if operands.marks&early != 0 {
		a.found |= operands.marks & rounded
	}
	cores := &a.tensorCores
	switch {
	case in.is("e4m3", "e5m2"):
		cores.FP8Sums = true
		if operands.marks&quantised != 0 {
			a.roundsOperands(in.fp8())
		}
	case in.is("tf32"):
		a.roundsOperands(fixtures.Float32)
	case in.is("f64") || in.floats == nil:
	case in.is("bf16") && operands.marks&brain != 0:
		a.roundsOperands(fixtures.BFloat16)
	case !in.is("bf16") && operands.marks&half != 0:
		a.roundsOperands(fixtures.Float16)
	}
	if in.floats != nil && in.floats[0] == half {
		cores.HalfSums = true
		a.found |= half
	}
	return value{marks: computed | variable | product}
}

// fp8 is the coarser of the instruction's FP8 types.
func (in *instruction) fp8() fixtures.DType {
	if in.is("e5m2") {
		return fixtures.Float8E5M2
	}
	return fixtures.Float8E4M3
}

// operandOrder has the formats of operands, from the one that loses least.
var operandOrder = map[fixtures.DType]int{
	fixtures.Float16: 1, fixtures.Float32: 2, fixtures.BFloat16: 3, fixtures.Float8E4M3: 4, fixtures.Float8E5M2: 5,
}

func (a *analysis) roundsOperands(dtype fixtures.DType) {
	if operandOrder[dtype] > operandOrder[a.tensorCores.Operands] {
		a.tensorCores.Operands = dtype
	}
}
