package program

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// dataflow knows which steps write and read each register. It ignores order, which costs little: compilers write most registers once.
type dataflow struct {
	*flowGraph
	decoder          *decoder
	writers, readers [][]*Step
	home             map[*Step]*block
	presets          map[Reg]Source
	// fixed is the result of fixedByArguments, once it is known.
	fixed map[Reg]bool
	// updates has the results of bitOf.
	updates map[update]race.Updates
}

func newDataflow(g *flowGraph, d *decoder) *dataflow {
	f := &dataflow{
		flowGraph: g, decoder: d, home: map[*Step]*block{}, presets: map[Reg]Source{}, updates: map[update]race.Updates{},
		writers: make([][]*Step, d.registers), readers: make([][]*Step, d.registers),
	}
	for _, p := range d.program.Presets {
		f.presets[p.Reg] = p.Source
	}
	for _, b := range g.blocks {
		for i := range b.steps {
			s := &b.steps[i]
			f.home[s] = b
			s.EachDest(func(r *Reg) { f.writers[*r] = append(f.writers[*r], s) })
			s.EachSource(func(r *Reg) { f.readers[*r] = append(f.readers[*r], s) })
		}
	}
	return f
}

func (f *dataflow) constantIn(r Reg) (bits uint32, isConstant bool) {
	source, isPreset := f.presets[r]
	return source.Bits, isPreset && source.IsConstant()
}

// liesIn reports whether a step is in the blocks from first up to end.
func (f *dataflow) liesIn(s *Step, first, end int) bool {
	return f.home[s].index >= first && f.home[s].index < end
}

// slice is a set of steps, closed under "writes a register that one of them reads".
type slice struct {
	flow      *dataflow
	within    func(*Step) bool
	steps     map[*Step]bool
	registers map[Reg]bool
}

func (f *dataflow) newSlice(within func(*Step) bool) *slice {
	return &slice{f, within, map[*Step]bool{}, map[Reg]bool{}}
}

func (c *slice) addRegister(r *Reg) {
	if c.registers[*r] {
		return
	}
	c.registers[*r] = true
	for _, s := range c.flow.writers[*r] {
		c.add(s)
	}
}

func (c *slice) add(s *Step) {
	if !c.steps[s] && c.within(s) {
		c.steps[s] = true
		s.EachSource(c.addRegister)
	}
}

// contract fuses a product into the one addition that uses it, where neither states its rounding, as ptxas does.
func (f *dataflow) contract() {
	for _, b := range f.blocks {
		for i := range b.steps {
			sum := &b.steps[i]
			if sum.Op != Arith || sum.Guard != Zero {
				continue
			}
			name, kind, _ := strings.Cut(sum.Arith.Form, ".")
			if name != "add" && name != "sub" || !slices.Contains([]string{"f32", "ftz.f32", "f64", "f16", "f16x2"}, kind) {
				continue
			}
			for side := range 2 {
				if product := f.fusable(b, i, side, "mul."+kind); product != nil {
					f.fuse(product, sum, side, kind)
					break
				}
			}
		}
	}
}

// fusable returns the product that is one side of the sum at b.steps[at], if its factors still hold there.
func (f *dataflow) fusable(b *block, at, side int, form string) *Step {
	r := b.steps[at].Sources[side].Lo
	if len(f.writers[r]) != 1 || len(f.readers[r]) != 1 {
		return nil
	}
	product := f.writers[r][0]
	if product.Op != Arith || product.Arith.Form != form || product.Guard != Zero || f.home[product] != b {
		return nil
	}
	for i := at - 1; i >= 0; i-- {
		s := &b.steps[i]
		if s == product {
			return product
		}
		if slices.ContainsFunc(s.Dests, func(v Value) bool { return v.Lo == product.Sources[0].Lo || v.Lo == product.Sources[1].Lo }) {
			break
		}
	}
	return nil
}

// fuse makes the sum a fused multiply-add. The product's step is reused to negate a term, or else does nothing.
func (f *dataflow) fuse(product, sum *Step, side int, kind string) {
	a, b, addend, spare := product.Sources[0], product.Sources[1], sum.Sources[1-side], sum.Sources[side]
	fused := f.decoder.lookup("fma.rn."+kind, 3)
	switch {
	case strings.HasPrefix(sum.Arith.Form, "add"):
		product.Arith, product.Dests, product.Sources = moveOp, []Value{discard}, []Value{{}}
	case side == 1:
		product.Arith, product.Sources = f.decoder.lookup("neg."+kind, 1), []Value{a}
		a = spare
	default:
		product.Arith, product.Dests, product.Sources = moveOp, []Value{discard}, []Value{{}}
		fused = subtracting(fused, f.decoder.lookup("neg."+kind, 1))
	}
	sum.Arith, sum.Sources = fused, []Value{a, b, addend}
}

// subtracting turns a*b+c into a*b-c.
func subtracting(fma, negate *arith.Op) *arith.Op {
	return function("fms"+strings.TrimPrefix(fma.Form, "fma"), fma.Dests[0], fma.Sources, func(a, b, c uint64) uint64 {
		c, _ = negate.Eval(c, 0, 0, 0)
		result, _ := fma.Eval(a, b, c, 0)
		return result
	})
}

// original follows copies of a value back to their source.
func (f *dataflow) original(v Value) Value {
	const mostCopies = 8
	for _, r := range []*Reg{&v.Lo, &v.Hi} {
		for range mostCopies {
			if writers := f.writers[*r]; len(writers) == 1 && writers[0].Arith == moveOp {
				*r = writers[0].Sources[0].Lo
			}
		}
	}
	return v
}
