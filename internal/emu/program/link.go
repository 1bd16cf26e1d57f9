package program

import "github.com/kspec-go/kspec/internal/emu/simd"

// link joins the blocks into Steps, with arithmetic batched and branches resolved.
func (p *Program) link(g *flowGraph, portable bool) {
	starts := make([]int, len(g.blocks)+1)
	targets := map[int]*block{}
	for i, b := range g.blocks {
		starts[i] = len(p.Steps)
		for _, s := range b.steps {
			if portable || !p.batch(s, starts[i]) {
				p.Steps = append(p.Steps, s)
			}
		}
		if b.taken != nil {
			last := len(p.Steps) - 1
			targets[last] = b.taken
			if b.repeats != nil {
				p.Steps[last].Loop = b.repeats.Loop
			}
		}
		if b.next != nil && b.next.index != i+1 {
			targets[len(p.Steps)] = b.next
			p.Steps = append(p.Steps, Step{Op: Branch, At: b.last().At, Instruction: b.last().Instruction})
		}
	}
	starts[len(g.blocks)] = len(p.Steps)
	for step, b := range targets {
		p.Steps[step].Target = starts[b.index]
	}
	for _, loop := range g.loops {
		loop.Start, loop.End = starts[loop.first], starts[loop.end]
		p.Loops = append(p.Loops, loop.Loop)
	}
}

// batch adds a step to the batch that ends the block so far, or to a new one, if it has a vector routine.
func (p *Program) batch(s Step, blockStart int) bool {
	if s.Op != Arith || len(s.Dests) > 1 && s.Dests[1].Lo != Trash || len(s.Sources) > 3 {
		return false
	}
	operands := simd.Operands{int32(s.Dests[0].Lo), int32(s.Dests[0].Hi)}
	for i, v := range s.Sources {
		operands[2+2*i], operands[3+2*i] = int32(v.Lo), int32(v.Hi)
	}
	routine, ok := simd.Routine(s.Arith.Form, operands)
	if !ok {
		return false
	}
	if last := len(p.Steps) - 1; last < blockStart || p.Steps[last].Op != Batch || p.Steps[last].Guard != Zero || s.Guard != Zero {
		words := (p.Registers + 63) / 64
		batch := &Batched{Reads: make([]uint64, words), Writes: make([]uint64, words)}
		p.Steps = append(p.Steps, Step{Op: Batch, Batch: batch, Guard: s.Guard, Negated: s.Negated, At: s.At, Instruction: s.Instruction})
	}
	whole := &p.Steps[len(p.Steps)-1]
	whole.Weight += s.Weight
	s.Guard = Zero
	b := whole.Batch
	b.Steps, b.Each = append(b.Steps, s), append(b.Each, routine)
	if s.Dests[0] != discard {
		b.Code.Append(routine)
	}
	s.EachSource(func(r *Reg) { b.Reads[*r/64] |= 1 << (*r % 64) &^ b.Writes[*r/64] })
	s.EachDest(func(r *Reg) { b.Writes[*r/64] |= 1 << (*r % 64) })
	return true
}
