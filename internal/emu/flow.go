package emu

import (
	"strings"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// flow gives the undefined bits of a result from the operands' values and undefined bits.
type flow func(op *arith.Op, values, undefined *[4]uint64) uint64

const everyBit = ^uint64(0)

// flowOf returns an instruction's rule, or nil if any undefined bit spoils the whole result.
func flowOf(op *arith.Op) flow {
	opcode, _, _ := strings.Cut(op.Form, ".")
	switch {
	case len(op.Dests) > 1:
		return nil
	case opcode == "selp":
		return moving(2)
	case strings.HasSuffix(op.Form, "16x2"):
		return byHalves
	case strings.HasSuffix(op.Form, "x2.f32"):
		return intoHalves
	case strings.Contains(op.Form, ".f") || strings.Contains(op.Form, ".bf") || strings.Contains(op.Form, ".sat") || strings.Contains(op.Form, "x2"):
		return nil
	}
	return integerFlows[opcode]
}

var integerFlows = map[string]flow{
	"mov": anyOperand, "not": anyOperand, "xor": anyOperand, "lop3": anyOperand,
	"cvt": moving(1), "brev": moving(1), "shl": moving(1), "shr": moving(1), "bfe": moving(1),
	"prmt": moving(2), "shf": moving(2), "bfi": moving(2),
	"and": func(_ *arith.Op, v, u *[4]uint64) uint64 { return (u[0] | u[1]) & (u[0] | v[0]) & (u[1] | v[1]) },
	"or":  func(_ *arith.Op, v, u *[4]uint64) uint64 { return (u[0] | u[1]) & (u[0] | ^v[0]) & (u[1] | ^v[1]) },
	"add": upward, "sub": upward,
	"mul": func(_ *arith.Op, v, u *[4]uint64) uint64 {
		if u[0]|v[0] == 0 || u[1]|v[1] == 0 {
			return 0
		}
		return everyBit
	},
}

func anyOperand(_ *arith.Op, _, u *[4]uint64) uint64 { return u[0] | u[1] | u[2] }

func upward(_ *arith.Op, _, u *[4]uint64) uint64 { return (u[0] | u[1]) | -(u[0] | u[1]) }

// moving is the rule of an instruction that only moves the bits of its first operands, as the others say.
// It moves their undefined bits likewise.
func moving(operands int) flow {
	if operands == 1 {
		return func(op *arith.Op, v, u *[4]uint64) uint64 { return moved(op, u[1]|u[2], u[0], v[1], v[2], v[3]) }
	}
	return func(op *arith.Op, v, u *[4]uint64) uint64 { return moved(op, u[2]|u[3], u[0], u[1], v[2], v[3]) }
}

func moved(op *arith.Op, undefinedControl, a, b, c, d uint64) uint64 {
	if undefinedControl != 0 {
		return everyBit
	}
	result, _ := op.Eval(a, b, c, d)
	return result
}

func halves(high, low uint64) uint64 {
	return uint64(truth(high != 0)&0xffff0000 | truth(low != 0)&0xffff)
}

func byHalves(_ *arith.Op, _, u *[4]uint64) uint64 {
	all := u[0] | u[1] | u[2]
	return halves(all>>16, all&0xffff)
}

func intoHalves(op *arith.Op, _, u *[4]uint64) uint64 {
	if op.Dests[0].Bits() < 32 {
		return everyBit
	}
	return halves(u[0], u[1])
}

func (w *warp) runTaintedBatch(b *program.Batched, lanes uint32) {
	if !w.taints.meets(b.Reads) {
		b.Code.Run(w.registers, lanes)
		w.taints.defineSet(b.Writes, lanes)
		return
	}
	for i := range b.Steps {
		w.compute(&b.Steps[i], &b.Each[i], lanes)
	}
}

// compute performs one arithmetic step, by its vector routine if it has one, and carries undefined bits through it.
func (w *warp) compute(s *program.Step, code *simd.Code, lanes uint32) {
	var doubt taint
	if w.taints.count != 0 {
		for _, v := range s.Sources {
			w.taints.addTo(&doubt, v, lanes)
		}
		w.carryTaints(s, doubt, lanes)
	}
	if code != nil {
		code.Run(w.registers, lanes)
	} else {
		w.evaluate(s, lanes)
	}
}

func (w *warp) carryTaints(s *program.Step, doubt taint, lanes uint32) {
	var rule flow
	if doubt.lanes != 0 {
		rule = w.flowOf(s.Arith)
	}
	if rule == nil {
		w.taints.define(s.Dests, lanes)
		for _, v := range s.Dests {
			w.taints.smear(v.Lo, doubt)
			w.taints.smear(v.Hi, doubt)
		}
		return
	}
	w.taints.define(s.Dests, lanes&^doubt.lanes)
	values, undefined, width := &w.operands[0], &w.operands[1], s.Arith.Dests[0].Bits()
	for lane := range eachLane(doubt.lanes) {
		*values, *undefined = [4]uint64{}, [4]uint64{}
		for i, v := range s.Sources {
			mask := uint64(1)<<s.Arith.Sources[i].Bits() - 1
			values[i], undefined[i] = w.value(v, lane)&mask, w.taints.bitsOf(v, lane)&mask
		}
		result := rule(s.Arith, values, undefined) & (1<<width - 1)
		if width == 1 {
			result = -result
		}
		w.taints.setValue(s.Dests[0], lane, result, doubt.origin)
	}
}

func (m *machine) flowOf(op *arith.Op) flow {
	rule, known := m.flows[op]
	if !known {
		rule = flowOf(op)
		m.flows[op] = rule
	}
	return rule
}
