package search

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/ptx"
)

// landmarks lists the sizes of an axis at which the kernel may change its ways.
func (p *planner) landmarks(axis int) []int {
	return append(powersOfTwo(32, longestJudged), p.mentions(axis)...)
}

// mentions lists the landmarks that follow from the kernel or its directive.
func (p *planner) mentions(axis int) []int {
	s := p.space
	exprs := append(s.Exprs(), s.Where.Conjuncts()...)
	marks := slices.Concat(p.sizer.turns(exprs, s.Uniform(1), axis), ptxConstants(p.runner.First, s.DType.Size()))
	units := append(p.sizer.divisors(exprs...), p.tiles.of(axis))
	for _, value := range s.Swept {
		units = append(units, int(value))
	}
	if config, err := s.Config(plain(p.shape(1, p.widest(p.finest())))); err == nil {
		units = append(units, int(config.Block.Count()))
	}
	for _, unit := range units {
		marks = append(marks, unit, 2*unit, 3*unit, 4*unit, 8*unit)
	}
	return marks
}

// around returns the sizes from low to high that are marks or next to one, in order.
func around(marks []int, low, high int) (sizes []int) {
	for _, mark := range marks {
		for size := max(mark-1, low); size <= high && size-1 <= mark; size++ {
			sizes = append(sizes, size)
		}
	}
	return sorted(sizes)
}

// ptxConstants lists the integers that an entry compares with, steps by or divides by, and the lengths of its arrays.
func ptxConstants(kernel *trial.Kernel, itemSize int) (constants []int) {
	module, entry := kernel.Module, kernel.Entry
	const most = 1 << 24
	for i := range entry.Body {
		in := &entry.Body[i]
		if !slices.Contains([]string{"setp", "min", "max", "rem", "div", "add", "and"}, in.Opcode()) || in.Loc != nil && ptx.IsLibrary(in.Loc.File) {
			continue
		}
		// Sums of 64 bits are mostly addresses.
		if in.Opcode() == "add" && strings.HasSuffix(in.Mnemonic, "64") {
			continue
		}
		for _, operand := range in.Operands {
			if value := int(int32(operand.Bits)); operand.Kind == ptx.Integer && value > -most && value < most {
				constants = append(constants, max(value, -value))
			}
		}
	}
	for _, v := range slices.Concat(module.VariablesOf(entry), entry.Variables) {
		constants = append(constants, int(v.Size)/4, int(v.Size)/itemSize)
	}
	return sorted(constants)
}

// makesArgumentFloat reports whether an entry converts one of its integer arguments to float32.
func makesArgumentFloat(entry *ptx.Function) bool {
	arguments := map[*ptx.Variable]bool{}
	for i := range entry.Body {
		switch in := &entry.Body[i]; {
		case len(in.Operands) != 2 || in.Operands[0].Var == nil:
		case strings.HasPrefix(in.Mnemonic, "ld.param."):
			arguments[in.Operands[0].Var] = true
		case (strings.Contains(in.Mnemonic, ".f32.s") || strings.Contains(in.Mnemonic, ".f32.u")) && arguments[in.Operands[1].Var]:
			return true
		}
	}
	return false
}

// trips lists sizes of an axis at which blocks must come round for a second and a third time, the likeliest first.
func (p *planner) trips(axis int) (sizes []int) {
	s := p.space
	base := s.Uniform(1)
	if axis != p.finest() {
		base = p.shape(1, p.sizer.snap(p.finest(), 67))
	}
	exprs := slices.Clone(s.Grid)
	for _, c := range s.Constants {
		exprs = append(exprs, c.Expr)
	}
	exprs = slices.DeleteFunc(exprs, func(e *directive.Expr) bool { return e == nil })
	if turns := p.sizer.turns(exprs, base, axis); len(turns) > 0 {
		full := turns[len(turns)-1]
		return append([]int{full + 1, full + full/8 + 3, 2*full + 3, 2 * full, full, 3*full + 1}, around(turns, 1, p.sizer.longest())...)
	}
	small, _ := s.Config(plain(base))
	large, _ := s.Config(plain(trial.With(base, axis, maxSize)))
	if small.Grid != large.Grid || p.tiles.roles[axis] == reduced {
		return nil
	}
	// The grid is fixed, and what one block takes at a time may not be known.
	blocks, threads := int(small.Grid.Count()), int(small.Block.Count())
	shares := []int{1, max(threads/32, 2), 2 * max(threads/32, 2), 32, threads}
	if s.Rank() == 1 {
		shares = []int{threads, 4 * threads, 8 * threads, 16 * threads, 1}
	} else if p.tiles.roles[axis] == tiled {
		shares = slices.Insert(shares, 0, p.tiles.of(axis))
	}
	for _, share := range shares {
		sizes = append(sizes, 2*blocks*share+3, blocks*share+1)
	}
	return sizes
}
