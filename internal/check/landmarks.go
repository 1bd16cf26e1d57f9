package check

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/ptx"
)

// landmarks lists the sizes of an axis at which the kernel may change its ways.
func (s *search) landmarks(axis int) []int {
	exprs := append(s.Exprs(), s.Where.Conjuncts()...)
	marks := slices.Concat(powersOfTwo(32, 1<<20), s.turns(exprs, s.shape(1, 1), axis), ptxConstants(s.first.Module, s.first.Entry, s.c.dtype.Size()))
	units := s.divisors(exprs...)
	for _, value := range s.swept {
		units = append(units, int(value))
	}
	if config, err := s.config(trial{sizes: s.shape(1, s.widest()), place: contiguous}); err == nil {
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
func ptxConstants(module *ptx.Module, entry *ptx.Function, itemSize int) (constants []int) {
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
func (s *search) trips(axis int) (sizes []int) {
	base := s.shape(1, 1)
	if axis != s.last() {
		base = s.shape(1, s.sizer.snap(s.last(), 67))
	}
	exprs := slices.Clone(s.Grid)
	for _, c := range s.Constants {
		exprs = append(exprs, c.Expr)
	}
	if turns := s.turns(slices.DeleteFunc(exprs, func(e *directive.Expr) bool { return e == nil }), base, axis); len(turns) > 0 {
		full := turns[len(turns)-1]
		return append([]int{full + 1, full + full/8 + 3, 2*full + 3, 2 * full, full, 3*full + 1}, around(turns, 1, s.longest())...)
	}
	small, _ := s.config(trial{sizes: base, place: contiguous})
	large, _ := s.config(trial{sizes: with(base, axis, maxSize), place: contiguous})
	if small.Grid != large.Grid || axis == s.last() && s.rank() > 1 {
		return nil
	}
	// The grid is fixed, and what one block takes at a time is not known.
	blocks, threads := int(small.Grid.Count()), int(small.Block.Count())
	shares := []int{1, max(threads/32, 2), 2 * max(threads/32, 2), 32, threads}
	if axis == s.last() {
		shares = []int{threads, 4 * threads, 8 * threads, 16 * threads, 1}
	}
	for _, share := range shares {
		sizes = append(sizes, 2*blocks*share+3, blocks*share+1)
	}
	return sizes
}
