package program

import (
	"maps"
	"slices"
)

// The registers of a wgmma are its own until it is waited for, and its sums need a wgmma.fence after anything else sets
// them. This finds the places that may break those rules. It follows copies of the sums, since ptxas drops them.

// pendingRegister is one that a wgmma may still be using.
type pendingRegister struct {
	wgmma *Step
	isSum bool
	// commits counts those since, up to mostCommits.
	commits int
}

// mostCommits is more than a wait can leave pending.
const mostCommits = 64

type pendingRegisters map[Reg]pendingRegister

// guardProducts puts a UseSums or a ReplaceFactor beside each step that needs one, and sets Matrix.Unfenced.
func (g *flowGraph) guardProducts() {
	hasProducts := false
	g.eachStep(func(s *Step) { hasProducts = hasProducts || s.does(MultiplyAsync) })
	if !hasProducts {
		return
	}
	for _, b := range g.blocks {
		fenced := 0
		for i := range b.steps {
			if s := &b.steps[i]; s.does(MultiplyAsync) {
				s.Matrix.Unfenced = setterOf(b.steps[fenced:i], s.Sources[FirstSum:][:len(s.Dests)])
			} else if s.does(FenceSums) {
				fenced = i
			}
		}
	}
	for b, pending := range g.pendingAtStarts() {
		var steps []Step
		for i := range b.steps {
			s := &b.steps[i]
			touch := pending.pass(b.steps[:i], s)
			switch {
			case touch == nil:
				steps = append(steps, *s)
			case touch.Action == UseSums:
				steps = append(steps, Step{Op: MatrixOp, Matrix: touch, At: s.At, Instruction: s.Instruction}, *s)
			default:
				check := Step{Op: MatrixOp, Matrix: touch, At: s.At, Instruction: s.Instruction}
				check.Sources = writtenBy(s, touch.Pending.factorRegisters())
				steps = append(steps, *s, check)
			}
		}
		b.steps = steps
	}
}

// factorRegisters are those that a wgmma has A in, if any.
func (s *Step) factorRegisters() []Value { return s.Sources[FirstSum+len(s.Dests):] }

// writtenBy returns the values, with Zero for each that a step does not write.
func writtenBy(s *Step, values []Value) []Value {
	written := make([]Value, len(values))
	for i, v := range values {
		if slices.ContainsFunc(s.Dests, func(dest Value) bool { return dest.Lo == v.Lo || dest.Hi == v.Lo }) {
			written[i] = v
		}
	}
	return written
}

func (g *flowGraph) pendingAtStarts() map[*block]pendingRegisters {
	starts := map[*block]pendingRegisters{}
	for _, b := range g.blocks {
		starts[b] = pendingRegisters{}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range g.blocks {
			pending := maps.Clone(starts[b])
			for i := range b.steps {
				pending.pass(b.steps[:i], &b.steps[i])
			}
			for _, next := range b.successors() {
				changed = starts[next].include(pending) || changed
			}
		}
	}
	return starts
}

// include reports whether it has changed.
func (p pendingRegisters) include(other pendingRegisters) (changed bool) {
	for r, use := range other {
		if own, known := p[r]; !known || use.commits < own.commits {
			p[r], changed = use, true
		}
	}
	return changed
}

// pass takes a step into account. If that touches a pending register, it returns what must check that.
func (p pendingRegisters) pass(before []Step, s *Step) (touch *Matrix) {
	switch {
	case len(p) == 0:
	case s.does(CommitMultiply):
		for r, use := range p {
			use.commits = min(use.commits+1, mostCommits)
			p[r] = use
		}
	case s.does(WaitMultiply):
		maps.DeleteFunc(p, func(_ Reg, use pendingRegister) bool { return use.commits > s.Matrix.Count })
	case s.Arith != moveOp:
		touch = p.touchBy(s)
	case p[s.Sources[0].Lo].isSum:
		p[s.Dests[0].Lo] = p[s.Sources[0].Lo]
	case p.isFactor(s.Dests[0].Lo) && setterOf(before, s.Sources) != nil:
		// A copy of what was computed long before may be the value that the register has already.
		touch = p.touchBy(s)
	default:
		delete(p, s.Dests[0].Lo)
	}
	if s.does(MultiplyAsync) {
		eachRegister(s.factorRegisters(), func(r *Reg) { p[*r] = pendingRegister{wgmma: s} })
		s.EachDest(func(r *Reg) { p[*r] = pendingRegister{wgmma: s, isSum: true} })
	}
	return touch
}

func (p pendingRegisters) isFactor(r Reg) bool { return p[r].wgmma != nil && !p[r].isSum }

func (p pendingRegisters) touchBy(s *Step) (touch *Matrix) {
	sources := s.Sources
	if s.does(MultiplyAsync) {
		// One wgmma may add to the sums of another.
		sources = s.factorRegisters()
	}
	eachRegister(sources, func(r *Reg) {
		if use := p[*r]; use.isSum {
			touch = &Matrix{Action: UseSums, Pending: use.wgmma, Count: use.commits}
			// The wait that ptxas adds is for all.
			clear(p)
		}
	})
	s.EachDest(func(r *Reg) {
		if use := p[*r]; p.isFactor(*r) {
			touch = &Matrix{Action: ReplaceFactor, Pending: use.wgmma, Count: use.commits}
		}
		delete(p, *r)
	})
	return touch
}

// setterOf looks back through some steps for one, other than a copy or a wgmma, that gives any of the values.
func setterOf(steps []Step, values []Value) *Step {
	followed := map[Reg]bool{}
	eachRegister(values, func(r *Reg) { followed[*r] = true })
	for i := range slices.Backward(steps) {
		s, sets := &steps[i], false
		if len(followed) == 0 {
			break
		}
		s.EachDest(func(r *Reg) {
			sets = sets || followed[*r]
			delete(followed, *r)
		})
		switch {
		case !sets || s.does(MultiplyAsync):
		case s.Arith == moveOp:
			followed[s.Sources[0].Lo] = true
		default:
			return s
		}
	}
	return nil
}
