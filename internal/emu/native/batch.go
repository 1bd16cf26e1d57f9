package native

import (
	"github.com/kspec-go/kspec/internal/emu/native/lanewise"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// batch returns the offset of its body.
func (c *compiler) batch(s *program.Step) int32 {
	c.count(c.at)
	body := c.Here()
	steps, done := s.Batch.Steps, c.NewLabel()
	c.jumpUnlessAll(lanes, c.later(func() {
		c.compute(steps, s, true)
		c.Jump(done)
	}))
	c.compute(steps, s, false)
	c.Bind(done)
	return c.Offset(body)
}

// compute emits arithmetic under the guard of a step, in pieces that each need one mode of the processor.
func (c *compiler) compute(steps []program.Step, guarded *program.Step, someLanes bool) {
	for len(steps) > 0 {
		var mode lanewise.Mode
		length := 0
		for ; length < len(steps); length++ {
			both, ok := mode.With(lanewise.RecipeFor(steps[length].Arith.Form).Mode)
			if !ok {
				break
			}
			mode = both
		}
		c.graph.Reset()
		c.describe(steps[:length], c.writtenLanes(guarded, someLanes))
		c.Emit(&c.graph, mode)
		steps = steps[length:]
	}
}

// writtenLanes returns a predicate, or none for all lanes.
func (c *compiler) writtenLanes(s *program.Step, someLanes bool) (mask lanewise.Value) {
	g := &c.graph
	if s.Guard != program.Zero {
		mask = g.Initial(int32(s.Guard))
		if s.Negated {
			mask = g.Not(mask)
		}
	}
	switch {
	case !someLanes:
		return mask
	case mask == 0:
		return g.Initial(int32(c.running))
	}
	return g.And(mask, g.Initial(int32(c.running)))
}

// describe adds steps to the graph. It stores only what a later step may read.
func (c *compiler) describe(steps []program.Step, mask lanewise.Value) {
	g := &c.graph
	values, lastWriters := map[program.Reg]lanewise.Value{}, map[program.Reg]int{}
	for i := range steps {
		steps[i].EachDest(func(r *program.Reg) { lastWriters[*r] = i })
	}
	read := func(r program.Reg) lanewise.Value {
		if bits, isConstant := c.constants[r]; isConstant {
			return g.Constant(bits)
		}
		if values[r] != 0 {
			return values[r]
		}
		return g.Initial(int32(r))
	}
	for i := range steps {
		s := &steps[i]
		write := func(r program.Reg, v lanewise.Value) {
			values[r] = v
			if r == program.Trash || lastWriters[r] != i || i+s.Lifetime < len(steps) {
				return
			}
			if mask != 0 {
				v = g.Select(mask, v, g.Initial(int32(r)))
			}
			g.Store(int32(r), v)
		}
		var sources lanewise.Sources
		for j := range sources {
			var v program.Value
			if j < len(s.Sources) {
				v = s.Sources[j]
			}
			sources[j] = lanewise.Pair{Lo: read(v.Lo), Hi: read(v.Hi)}
		}
		result := lanewise.RecipeFor(s.Arith.Form).Apply(g, sources, s.AnyNaN)
		write(s.Dests[0].Lo, result.Lo)
		write(s.Dests[0].Hi, result.Hi)
	}
}

// singles is the code of each instruction of each batch.
type singles struct {
	executable
	entries [][]int32
}

// sparesOfOneInstruction is more than any needs.
const sparesOfOneInstruction = 2

func compileSingles(p *program.Program) *singles {
	c, s := newCompiler(p), &singles{entries: make([][]int32, len(p.Steps))}
	for at := range p.Steps {
		if p.Steps[at].Op != program.Batch {
			continue
		}
		for _, one := range p.Steps[at].Batch.Steps {
			one.Lifetime = 1
			s.entries[at] = append(s.entries[at], c.Offset(c.Here()))
			some := c.NewLabel()
			c.jumpUnlessAll(lanes, some)
			c.compute([]program.Step{one}, &one, false)
			c.Return()
			c.Bind(some)
			c.compute([]program.Step{one}, &one, true)
			c.Return()
		}
	}
	if c.Spares > sparesOfOneInstruction {
		panic("an instruction would write past the register file")
	}
	var err error
	if s.executable, err = c.finish(); err != nil {
		panic(err)
	}
	return s
}
