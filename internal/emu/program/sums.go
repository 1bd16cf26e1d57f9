package program

import (
	"maps"
	"slices"
)

// The sums of a wgmma are not ready until it is waited for, and need a wgmma.fence after anything else sets them.
// Where either is missing, ptxas mends it. This finds those places. It follows copies, which ptxas drops.

// pendingSum is a register that a wgmma may still be writing.
type pendingSum struct {
	writer *Step
	// commits counts those since, up to mostCommits.
	commits int
}

// mostCommits is more than a wait can leave pending.
const mostCommits = 64

type pendingSums map[Reg]pendingSum

// guardSums puts a Touch before each step that may read sums too early, and sets Matrix.Unfenced.
func (g *flowGraph) guardSums() {
	hasProducts := false
	g.eachStep(func(s *Step) { hasProducts = hasProducts || s.does(MultiplyAsync) })
	if !hasProducts {
		return
	}
	for _, b := range g.blocks {
		for i := range b.steps {
			if s := &b.steps[i]; s.does(MultiplyAsync) {
				s.Matrix.Unfenced = unfencedSetter(b.steps[:i], s.Sources[FirstSum:][:len(s.Dests)])
			}
		}
	}
	for b, pending := range g.pendingAtStarts() {
		var steps []Step
		for i := range b.steps {
			s := &b.steps[i]
			if writer := pending.pass(s); writer != nil {
				touch := &Matrix{Action: Touch, Pending: writer}
				steps = append(steps, Step{Op: MatrixOp, Matrix: touch, At: s.At, Instruction: s.Instruction})
			}
			steps = append(steps, *s)
		}
		b.steps = steps
	}
}

func (g *flowGraph) pendingAtStarts() map[*block]pendingSums {
	starts := map[*block]pendingSums{}
	for _, b := range g.blocks {
		starts[b] = pendingSums{}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range g.blocks {
			pending := maps.Clone(starts[b])
			for i := range b.steps {
				pending.pass(&b.steps[i])
			}
			for _, next := range b.successors() {
				changed = starts[next].include(pending) || changed
			}
		}
	}
	return starts
}

// include reports whether it has changed.
func (p pendingSums) include(other pendingSums) (changed bool) {
	for r, sum := range other {
		if own, known := p[r]; !known || sum.commits < own.commits {
			p[r], changed = sum, true
		}
	}
	return changed
}

// pass takes a step into account. If that reads a pending sum, it returns the wgmma that writes it.
func (p pendingSums) pass(s *Step) (writer *Step) {
	switch {
	case len(p) == 0:
	case s.does(CommitMultiply):
		for r, sum := range p {
			p[r] = pendingSum{sum.writer, min(sum.commits+1, mostCommits)}
		}
	case s.does(WaitMultiply):
		maps.DeleteFunc(p, func(_ Reg, sum pendingSum) bool { return sum.commits > s.Matrix.Count })
	case s.Arith == moveOp && p[s.Sources[0].Lo].writer != nil:
		p[s.Dests[0].Lo] = p[s.Sources[0].Lo]
	default:
		writer = p.firstWriter(s)
		s.EachDest(func(r *Reg) { delete(p, *r) })
	}
	if writer != nil {
		// The wait that ptxas adds is for all.
		clear(p)
	}
	if s.does(MultiplyAsync) {
		s.EachDest(func(r *Reg) { p[*r] = pendingSum{writer: s} })
	}
	return writer
}

func (p pendingSums) firstWriter(s *Step) (writer *Step) {
	sources := s.Sources
	if s.does(MultiplyAsync) {
		// One wgmma may add to the sums of another.
		sources = sources[FirstSum+len(s.Dests):]
	}
	eachRegister(sources, func(r *Reg) {
		if writer == nil {
			writer = p[*r].writer
		}
	})
	return writer
}

// unfencedSetter looks back through the steps before a wgmma for one that computes any of its sums.
func unfencedSetter(steps []Step, sums []Value) *Step {
	followed := map[Reg]bool{}
	eachRegister(sums, func(r *Reg) { followed[*r] = true })
	for i := range slices.Backward(steps) {
		s, sets := &steps[i], false
		if s.does(FenceSums) || len(followed) == 0 {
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
