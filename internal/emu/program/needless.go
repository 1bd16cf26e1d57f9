package program

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// look is a load, a branch on its value, and an atomic on the same place that the branch may skip.
type look struct{ load, branch, atomic *Step }

// skipsOnlyNeedless reports whether the values that make the branch skip the atomic are values that it would not change.
// Compilers rewrite conditions freely, so it computes the condition and the operand for made-up inputs.
func (f *dataflow) skipsOnlyNeedless(l look, floats bool) bool {
	const inputs, valuesEach = 64, 16
	random := rand.New(rand.NewPCG(1, 1))
	for range inputs {
		e := experiment{flow: f, look: l, random: random, floats: floats, inputs: map[Reg]uint32{}}
		runs, misses := false, false
		for range valuesEach {
			skips, changes := e.try()
			runs, misses = runs || !skips, misses || skips && changes
		}
		// Where no value runs the atomic, something else than the load has decided.
		if runs && misses {
			return false
		}
	}
	return true
}

// experiment is a look with one choice of all its inputs but the loaded value.
type experiment struct {
	look
	flow   *dataflow
	random *rand.Rand
	// floats is true if the place holds a float. Integer atomics order only those that are not negative.
	floats         bool
	inputs, values map[Reg]uint32
}

// try makes up a loaded value.
func (e *experiment) try() (skips, changes bool) {
	e.values = map[Reg]uint32{Zero: 0}
	var loaded uint64
	for i, part := range e.load.Dests[:min(len(e.load.Dests), max(e.atomic.Access.Size/4, 1))] {
		e.values[part.Lo] = e.makeUp()
		loaded |= uint64(e.values[part.Lo]) << (32 * i)
	}
	taken := (e.register(e.branch.Guard) != 0) != e.branch.Negated
	updated, _ := e.atomic.Arith.Eval(loaded, e.value(e.atomic.Sources[1]), 0, 0)
	return taken != e.leadsToAtomic(), (updated^loaded)<<(64-8*e.atomic.Access.Size) != 0
}

// leadsToAtomic reports whether the atomic is on the side of the branch that is taken.
func (e *experiment) leadsToAtomic() bool {
	if e.branch.Op == Exit {
		return false
	}
	from, atomic := e.flow.home[e.branch], e.flow.home[e.atomic].index
	if from.taken.index <= from.index {
		return atomic <= from.index
	}
	return from.taken.index <= atomic
}

// makeUp keeps far from overflow, which compilers assume does not happen.
func (e *experiment) makeUp() uint32 {
	const limit = 128
	if e.floats {
		return math.Float32bits(float32(e.random.IntN(limit)))
	}
	return uint32(e.random.IntN(2*limit) - limit)
}

func (e *experiment) value(v Value) uint64 {
	return uint64(e.register(v.Hi))<<32 | uint64(e.register(v.Lo))
}

func (e *experiment) register(r Reg) uint32 {
	if value, known := e.values[r]; known {
		return value
	}
	// This also stands for the earlier value of a register that is computed from itself.
	e.values[r] = e.input(r)
	if s := e.writerOf(r); s != nil {
		var operands [4]uint64
		for i, v := range s.Sources {
			operands[i] = e.value(v) & (1<<s.Arith.Sources[i].Bits() - 1)
		}
		var results [2]uint64
		results[0], results[1] = s.Arith.Eval(operands[0], operands[1], operands[2], operands[3])
		for i, dest := range s.Dests {
			e.values[dest.Lo], e.values[dest.Hi] = uint32(results[i]), uint32(results[i]>>32)
		}
	}
	return e.values[r]
}

func (e *experiment) input(r Reg) uint32 {
	if bits, isConstant := e.flow.constantIn(r); isConstant {
		return bits
	}
	if _, chosen := e.inputs[r]; !chosen {
		e.inputs[r] = e.makeUp()
		if e.flow.presets[r].Special != "" {
			e.inputs[r] %= 128
		}
	}
	return e.inputs[r]
}

// writerOf returns the arithmetic that gives a register its value at the branch, if that is plain to see.
func (e *experiment) writerOf(r Reg) *Step {
	writers := e.flow.writers[r]
	for _, s := range slices.Backward(writers) {
		if isArith(s) && (len(writers) == 1 || e.flow.home[s] == e.flow.home[e.branch]) {
			return s
		}
	}
	return nil
}

func comparesFloats(s *Step) bool {
	return isComparison(s) && strings.Contains(string(s.Arith.Sources[0]), "f")
}
