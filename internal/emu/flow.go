package emu

import (
	"strings"

	"github.com/kspec-go/kspec/internal/emu/arith"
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
	case strings.Contains(op.Form, ".f") || strings.Contains(op.Form, ".bf"),
		strings.Contains(op.Form, ".sat") || strings.Contains(op.Form, "x2"):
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

// taintRules is what a worker works out when undefined bits first need it.
type taintRules struct {
	flows     map[*arith.Op]flow
	stretches map[int]*stretch
	// These are room for a flow's arguments.
	values, undefined [4]uint64
}

func (r *taintRules) flowOf(op *arith.Op) flow {
	rule, known := r.flows[op]
	if !known {
		if r.flows == nil {
			r.flows = map[*arith.Op]flow{}
		}
		rule = flowOf(op)
		r.flows[op] = rule
	}
	return rule
}
