package program

import (
	"cmp"
	"slices"

	"github.com/kspec-go/kspec/internal/ptx"
)

// lifetime spans the steps, in the order of the layout, at which any lane may hold a value in a register.
type lifetime struct {
	first, last int
	used        bool
	// entering are the blocks that read it before they write it, and killing those that write it for every lane.
	entering, killing []*block
	firstRead         ptx.Position
}

func (l *lifetime) cover(step int) {
	if !l.used {
		l.first, l.last, l.used = step, step, true
	}
	l.first, l.last = min(l.first, step), max(l.last, step)
}

// allocate lets registers whose lifetimes are apart share a place, so that a warp's registers stay in the processor's cache.
func allocate(g *flowGraph, d *decoder) {
	p := d.program
	lifetimes, unset := findLifetimes(g, d)
	noteLifetimes(g, lifetimes)
	place := make([]Reg, d.registers)
	next := Reg(firstFree)
	p.Presets = slices.DeleteFunc(p.Presets, func(preset Preset) bool { return !lifetimes[preset.Reg].used })
	for i := range p.Presets {
		r := &p.Presets[i].Reg
		place[*r], *r, lifetimes[*r].used = next, next, false
		next++
	}
	p.Registers = pack(lifetimes, place, next)

	rename := func(r *Reg) { *r = place[*r] }
	g.eachStep(func(s *Step) {
		// Steps may share their operands' storage.
		s.Sources, s.Dests = slices.Clone(s.Sources), slices.Clone(s.Dests)
		s.EachSource(rename)
		s.EachDest(rename)
	})
	for _, r := range unset {
		p.Unset = append(p.Unset, UnsetRegister{place[r], lifetimes[r].firstRead})
	}
	for _, loop := range g.loops {
		for i := range loop.Deciding {
			rename(&loop.Deciding[i])
		}
	}
}

// noteLifetimes sets Step.Lifetime.
func noteLifetimes(g *flowGraph, lifetimes []lifetime) {
	start := 0
	for _, b := range g.blocks {
		for i := range b.steps {
			s := &b.steps[i]
			s.EachDest(func(r *Reg) {
				last := lifetimes[*r].last - start
				if last >= len(b.steps)-1 {
					last = len(b.steps)
				}
				s.Lifetime = max(s.Lifetime, last-i)
			})
		}
		start += len(b.steps)
	}
}

// pack gives each used register a place from next on, and returns the number of places.
func pack(lifetimes []lifetime, place []Reg, next Reg) int {
	var byFirst []Reg
	for r := range lifetimes {
		if lifetimes[r].used {
			byFirst = append(byFirst, Reg(r))
		}
	}
	byLast := slices.Clone(byFirst)
	slices.SortStableFunc(byFirst, func(a, b Reg) int { return cmp.Compare(lifetimes[a].first, lifetimes[b].first) })
	slices.SortStableFunc(byLast, func(a, b Reg) int { return cmp.Compare(lifetimes[a].last, lifetimes[b].last) })
	var free []Reg
	for _, r := range byFirst {
		for ; lifetimes[byLast[0]].last < lifetimes[r].first; byLast = byLast[1:] {
			free = append(free, place[byLast[0]])
		}
		if len(free) == 0 {
			free = append(free, next)
			next++
		}
		place[r], free = free[len(free)-1], free[:len(free)-1]
	}
	return int(next)
}

// findLifetimes also returns the registers, presets aside, that are live when the kernel starts.
func findLifetimes(g *flowGraph, d *decoder) (lifetimes []lifetime, unset []Reg) {
	lifetimes = make([]lifetime, d.registers)
	starts := make([]int, len(g.blocks)+1)
	predecessors := make([][]*block, len(g.blocks))
	for i, b := range g.blocks {
		starts[i+1] = starts[i] + len(b.steps)
		noteUses(lifetimes, b, starts[i])
		for _, s := range b.successors() {
			predecessors[s.index] = append(predecessors[s.index], b)
		}
	}
	for _, preset := range d.program.Presets {
		lifetimes[preset.Reg].entering = nil
	}
	// The marks hold the register being traced, so they need no clearing.
	live, killed := make([]Reg, len(g.blocks)), make([]Reg, len(g.blocks))
	for r := Reg(firstFree); r < d.registers; r++ {
		l := &lifetimes[r]
		for _, b := range l.killing {
			killed[b.index] = r
		}
		for work := l.entering; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			if live[b.index] == r {
				continue
			}
			live[b.index] = r
			l.cover(starts[b.index])
			for _, p := range predecessors[b.index] {
				l.cover(starts[p.index+1] - 1)
				if killed[p.index] != r {
					work = append(work, p)
				}
			}
		}
		if live[0] == r {
			unset = append(unset, r)
		}
	}
	// Only what is live at the end of a loop carries over to its next iteration.
	for _, loop := range g.loops {
		loop.Deciding = slices.DeleteFunc(loop.Deciding, func(r Reg) bool { return lifetimes[r].last < starts[loop.end]-1 })
	}
	return lifetimes, unset
}

func noteUses(lifetimes []lifetime, b *block, start int) {
	endsWith := func(blocks []*block) bool { return len(blocks) > 0 && blocks[len(blocks)-1] == b }
	for i := range b.steps {
		s := &b.steps[i]
		s.EachSource(func(r *Reg) {
			l := &lifetimes[*r]
			l.cover(start + i)
			if !endsWith(l.killing) && !endsWith(l.entering) {
				l.entering = append(l.entering, b)
				if len(l.entering) == 1 {
					l.firstRead = s.At
				}
			}
		})
		s.EachDest(func(r *Reg) {
			l := &lifetimes[*r]
			l.cover(start + i)
			if s.Guard == Zero && !endsWith(l.killing) {
				l.killing = append(l.killing, b)
			}
		})
	}
}
