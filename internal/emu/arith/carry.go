package arith

import "math/bits"

const carryTypes = "s32|s64|u32|u64"

var carryRules = []rule{
	{"add|sub cc " + carryTypes, addWithCarry},
	{"addc|subc [cc] " + carryTypes, addWithCarry},
	{"mad lo|hi cc " + carryTypes, multiplyAddWithCarry},
	{"madc lo|hi [cc] " + carryTypes, multiplyAddWithCarry},
}

// sum adds with a carry in and out.
func (t integer) sum(a, b, carry uint64) (uint64, uint64) {
	total, out := bits.Add64(a, b, carry)
	return total & t.mask, out | total>>t.width
}

// addWithCarry subtracts as the hardware does, by adding the complement, so the flag is set when there
// is no borrow. Only a chain that mixes additions and subtractions can tell.
func addWithCarry(f form) *Op {
	t, subtract := integerOf(f.types[0]), bit(f.opcode == "sub" || f.opcode == "subc")
	complement, carryIn := subtract*t.mask, f.opcode == "addc" || f.opcode == "subc"
	return withCarry(f, carryIn, f.uniform(2, func(a, b, carry, _ uint64) (uint64, uint64) {
		if !carryIn {
			carry = subtract
		}
		return t.sum(a, b^complement, carry)
	}))
}

func multiplyAddWithCarry(f form) *Op {
	t, part, carryIn := integerOf(f.types[0]), product(f), bit(f.opcode == "madc")
	return withCarry(f, carryIn == 1, f.uniform(3, func(a, b, c, carry uint64) (uint64, uint64) {
		return t.sum(part(a, b)&t.mask, c, carry&carryIn)
	}))
}

func withCarry(f form, carryIn bool, op *Op) *Op {
	op.CarryIn, op.CarryOut = carryIn, f.has("cc")
	if op.CarryIn {
		op.Sources = append(op.Sources, "pred")
	}
	if op.CarryOut {
		op.Dests = append(op.Dests, "pred")
	}
	return op
}
