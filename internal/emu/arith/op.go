// Package arith defines, one lane at a time, every PTX instruction that only maps registers to registers.
package arith

import "github.com/kspec-go/kspec/internal/ptx"

// Op is one instruction form.
type Op struct {
	// Form is the mnemonic with its modifiers in canonical order, such as "fma.rn.ftz.f32".
	Form string
	// Dests and Sources are the operands' types. A second destination is optional (setp's p|q) unless it is the carry.
	Dests, Sources []ptx.Type
	// CarryIn makes the carry flag the last of Sources, and CarryOut the second of Dests. Its type is pred.
	CarryIn, CarryOut bool
	// Eval takes and returns bit patterns, zero-extended from their types' widths. Predicates are 0 or 1.
	Eval func(a, b, c, d uint64) (uint64, uint64)
}
