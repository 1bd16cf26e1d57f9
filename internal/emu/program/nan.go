package program

import (
	"slices"
	"strings"
)

// ignoresNaNBits reports whether an arithmetic step gives the same for any NaN in float32.
func ignoresNaNBits(s *Step) bool {
	opcode, _, _ := strings.Cut(s.Arith.Form, ".")
	return strings.HasSuffix(s.Arith.Form, ".f32") && !strings.Contains(s.Arith.Form, "xorsign") && slices.Contains([]string{
		"add", "sub", "mul", "div", "fma", "fms", "min", "max", "neg", "abs", "rcp", "sqrt", "rsqrt", "ex2", "setp",
	}, opcode)
}

func isMove(s *Step) bool { return s.Arith == moveOp }

// markAnyNaN sets Step.AnyNaN.
func (f *dataflow) markAnyNaN() {
	matters := make([]bool, f.decoder.registers)
	var note func(r *Reg)
	note = func(r *Reg) {
		if matters[*r] {
			return
		}
		matters[*r] = true
		for _, s := range f.writers[*r] {
			if isMove(s) {
				s.EachSource(note)
			}
		}
	}
	f.eachStep(func(s *Step) {
		if !isArith(s) || !isMove(s) && !ignoresNaNBits(s) {
			s.EachSource(note)
		}
	})
	f.eachStep(func(s *Step) { s.AnyNaN = isArith(s) && !matters[s.Dests[0].Lo] })
}
