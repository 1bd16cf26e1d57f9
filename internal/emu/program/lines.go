package program

import (
	"maps"
	"slices"

	"github.com/kspec-go/kspec/internal/ptx"
)

// Parts returns the steps of a batch, or any other step alone.
func (p *Program) Parts(at int) []Step {
	if b := p.Steps[at].Batch; b != nil {
		return b.Steps
	}
	return p.Steps[at : at+1]
}

// numberLines lists the lines that have code, and those that each step stands for: its own, and the calls that led there.
func (p *Program) numberLines() {
	byStep, numbers := make([][]ptx.Position, len(p.Steps)), map[ptx.Position]int{}
	for at := range p.Steps {
		steps := p.Parts(at)
		for i := range steps {
			byStep[at] = append(byStep[at], steps[i].At)
			for loc := steps[i].Instruction.Loc; loc != nil; loc = loc.InlinedAt {
				if loc.Line > 0 && !ptx.IsLibrary(loc.File) {
					byStep[at] = append(byStep[at], ptx.Position{File: loc.File, Line: loc.Line})
				}
			}
		}
		for _, line := range byStep[at] {
			numbers[line] = 0
		}
	}
	p.Lines = slices.SortedFunc(maps.Keys(numbers), ptx.Position.Compare)
	for i, line := range p.Lines {
		numbers[line] = i
	}
	p.StepLines = make([][]int, len(p.Steps))
	for at, lines := range byStep {
		for _, line := range lines {
			p.StepLines[at] = append(p.StepLines[at], numbers[line])
		}
		slices.Sort(p.StepLines[at])
		p.StepLines[at] = slices.Compact(p.StepLines[at])
	}
}
