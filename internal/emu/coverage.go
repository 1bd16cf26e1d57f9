package emu

import (
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// coverage is what one machine has reached.
type coverage struct {
	reached  []bool
	outcomes []outcomes
}

// outcomes has the lanes that saw a condition true and false, and the operands of one that the arguments fix.
type outcomes struct {
	holds, fails uint32
	left, right  int64
}

func newCoverage(p *program.Program) coverage {
	// Both are written all the time, so spare room keeps those of two machines out of one cache line.
	const spare = 128
	return coverage{make([]bool, len(p.Steps), len(p.Steps)+spare), make([]outcomes, len(p.Conditions), len(p.Conditions)+spare)}
}

func (m *machine) observe(s *program.Step, holds, fails uint32) {
	o := &m.outcomes[s.Condition]
	o.holds, o.fails = o.holds|holds, o.fails|fails
}

func (w *warp) observeComparison(s *program.Step, lanes uint32) {
	o := &w.outcomes[s.Condition]
	if o.holds != 0 && o.fails != 0 {
		return
	}
	if o.holds|o.fails == 0 {
		t, lane := s.Arith.Sources[0], firstLane(lanes)
		o.left, o.right = int64(w.value(s.Sources[1], lane)), int64(w.value(s.Sources[2], lane))
		if spare := 64 - t.Bits(); t.Signed() {
			o.left, o.right = o.left<<spare>>spare, o.right<<spare>>spare
		}
	}
	holds := simd.Mask(&w.registers[s.Sources[0].Lo]) & lanes
	w.observe(s, holds, lanes&^holds)
}

func (l *launch) mergeCoverage() *device.Coverage {
	covered := &device.Coverage{Lines: l.lineCoverage()}
	for i, condition := range l.program.Conditions {
		sum := device.ConditionCoverage{File: condition.File, Line: condition.Line, OfArguments: condition.OfArguments}
		for _, m := range l.machines {
			o := m.outcomes[i]
			sum.True, sum.False = sum.True || o.holds != 0, sum.False || o.fails != 0
			if sum.OfArguments && o.holds|o.fails != 0 {
				sum.Left, sum.Right = o.left, o.right
			}
		}
		covered.Conditions = append(covered.Conditions, sum)
	}
	return covered
}

func (l *launch) lineCoverage() []device.LineCoverage {
	reached := make([]bool, len(l.program.Lines))
	for _, m := range l.machines {
		for at, was := range m.reached {
			if was {
				for _, line := range l.program.StepLines[at] {
					reached[line] = true
				}
			}
		}
	}
	lines := make([]device.LineCoverage, len(reached))
	for i, at := range l.program.Lines {
		lines[i] = device.LineCoverage{File: at.File, Line: at.Line, Reached: reached[i]}
	}
	return lines
}
