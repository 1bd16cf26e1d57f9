package emu

import (
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/native"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// coverage is what one worker has reached.
type coverage struct {
	reached  []bool
	outcomes []native.Outcomes
}

func newCoverage(p *program.Program) coverage {
	// Both are written all the time, so spare room keeps those of two workers out of one cache line.
	const spare = 128
	return coverage{
		make([]bool, len(p.Steps), len(p.Steps)+spare),
		make([]native.Outcomes, len(p.Conditions), len(p.Conditions)+spare),
	}
}

func (c *coverage) observe(s *program.Step, holds, fails uint32) {
	o := &c.outcomes[s.Condition]
	o.Holds, o.Fails = o.Holds|holds, o.Fails|fails
}

func (c *coverage) observeComparison(s *program.Step, registers registerFile, lanes uint32) {
	o := &c.outcomes[s.Condition]
	if o.Holds != 0 && o.Fails != 0 {
		return
	}
	if o.Holds|o.Fails == 0 {
		t, lane := s.Arith.Sources[0], simd.FirstLane(lanes)
		o.Left, o.Right = int64(registers.get(s.Sources[1], lane)), int64(registers.get(s.Sources[2], lane))
		if spare := 64 - t.Bits(); t.Signed() {
			o.Left, o.Right = o.Left<<spare>>spare, o.Right<<spare>>spare
		}
	}
	holds := simd.Mask(&registers[s.Sources[0].Lo]) & lanes
	c.observe(s, holds, lanes&^holds)
}

func mergeCoverage(p *program.Program, workers []*worker) *device.Coverage {
	covered := &device.Coverage{Lines: lineCoverage(p, workers), Conditions: make([]device.ConditionCoverage, len(p.Conditions))}
	for i, condition := range p.Conditions {
		sum := device.ConditionCoverage{File: condition.File, Line: condition.Line, OfArguments: condition.OfArguments}
		for _, w := range workers {
			o := w.coverage.outcomes[i]
			sum.True, sum.False = sum.True || o.Holds != 0, sum.False || o.Fails != 0
			if sum.OfArguments && o.Holds|o.Fails != 0 {
				sum.Left, sum.Right = o.Left, o.Right
			}
		}
		covered.Conditions[i] = sum
	}
	return covered
}

func lineCoverage(p *program.Program, workers []*worker) []device.LineCoverage {
	reached := make([]bool, len(p.Lines))
	for _, w := range workers {
		for at, was := range w.coverage.reached {
			if was {
				for _, line := range p.StepLines[at] {
					reached[line] = true
				}
			}
		}
	}
	lines := make([]device.LineCoverage, len(reached))
	for i, at := range p.Lines {
		lines[i] = device.LineCoverage{File: at.File, Line: at.Line, Reached: reached[i]}
	}
	return lines
}
