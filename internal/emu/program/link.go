package program

// link joins the blocks into Steps, with arithmetic batched and branches resolved.
func (p *Program) link(g *flowGraph, batches func(*Step) bool) {
	starts := make([]int, len(g.blocks)+1)
	targets := map[int]*block{}
	for i, b := range g.blocks {
		starts[i] = len(p.Steps)
		for _, s := range b.steps {
			if batches != nil && s.Op == Arith && batches(&s) {
				p.batch(s, starts[i])
			} else {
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

// batch adds a step to the batch that ends the block so far, or to a new one.
func (p *Program) batch(s Step, blockStart int) {
	if last := len(p.Steps) - 1; last < blockStart || p.Steps[last].Op != Batch || p.Steps[last].Guard != Zero || s.Guard != Zero {
		words := (p.Registers + 63) / 64
		batch := &Batched{Reads: make([]uint64, words), Writes: make([]uint64, words)}
		p.Steps = append(p.Steps, Step{Op: Batch, Batch: batch, Guard: s.Guard, Negated: s.Negated, At: s.At, Instruction: s.Instruction})
	}
	whole := &p.Steps[len(p.Steps)-1]
	whole.Weight += s.Weight
	s.Guard = Zero
	b := whole.Batch
	b.Steps = append(b.Steps, s)
	s.EachSource(func(r *Reg) { b.Reads[*r/64] |= 1 << (*r % 64) &^ b.Writes[*r/64] })
	s.EachDest(func(r *Reg) { b.Writes[*r/64] |= 1 << (*r % 64) })
}
