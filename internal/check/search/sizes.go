package search

import (
	"cmp"
	"slices"
	"sort"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/directive"
)

const (
	// A search goes to tensors of maxElements, and to maxSize along one axis of several.
	maxSize     = 1 << 30
	maxElements = 1 << 33
	// scanned is the size up to which every value of an axis is put to where.
	scanned = 1 << 14
	// nearby is how far a larger size is moved step by step.
	nearby = 136
)

// sizer finds claimed sizes near those that a search wants, however sparse where makes them.
type sizer struct {
	space *trial.Space
	// usable are the placements that the search may choose from.
	usable []*trial.Placement
	axes   []axisClaim
	// finest is the axis that is varied most finely: the width of a row.
	finest int
}

// axisClaim is what where says of one size alone.
type axisClaim struct {
	// equals has the axis, and those that must have the same size. They share their conditions.
	equals     []int
	conditions []*directive.Expr
	// units are those that a size may have to be a multiple of, and known some sizes that pass, in order.
	units, known []int
}

func newSizer(s *trial.Space, usable []*trial.Placement) *sizer {
	z := &sizer{space: s, usable: usable, axes: make([]axisClaim, s.Rank())}
	for i := range s.Op.Sizes {
		a := &z.axes[i]
		a.equals = equalAxes(s, i)
		for _, condition := range s.Where.Conjuncts() {
			inputs := s.InputsOf(condition)
			if len(inputs) == 1 && slices.Contains(a.equals, slices.Index(s.Op.Sizes, inputs[0])) {
				a.conditions = append(a.conditions, condition)
			}
		}
		a.units = append(powersOfTwo(2, 1<<20), z.divisors(s.Where)...)
		sizes := s.Uniform(1)
		for sizes[i] = 1; sizes[i] <= scanned; sizes[i]++ {
			if z.passes(i, sizes) {
				a.known = append(a.known, sizes[i])
			}
		}
		for _, size := range slices.Concat(powersOfTwo(scanned, z.longest()), a.units, z.turns(a.conditions, s.Uniform(1), i)) {
			a.known = append(a.known, z.near(i, size)...)
		}
		a.known = sorted(a.known)
	}
	z.finest = z.finestAxis()
	return z
}

// equalAxes follows conditions such as queries==keys from an axis.
func equalAxes(s *trial.Space, axis int) []int {
	axes := []int{axis}
	for next := 0; next < len(axes); next++ {
		for _, condition := range s.Where.Conjuncts() {
			left, right := condition.EqualNames()
			pair := []int{slices.Index(s.Op.Sizes, left), slices.Index(s.Op.Sizes, right)}
			if own := slices.Index(pair, axes[next]); own >= 0 && pair[1-own] >= 0 && !slices.Contains(axes, pair[1-own]) {
				axes = append(axes, pair[1-own])
			}
		}
	}
	return axes
}

// spread gives the size of an axis to those that must equal it.
func (z *sizer) spread(sizes fixtures.Shape, axis int) fixtures.Shape {
	for _, other := range z.axes[axis].equals[1:] {
		sizes = trial.With(sizes, other, sizes[axis])
	}
	return sizes
}

func powersOfTwo(from, to int) (powers []int) {
	for ; from <= to; from *= 2 {
		powers = append(powers, from)
	}
	return powers
}

func sorted(values []int) []int {
	slices.Sort(values)
	return slices.Compact(values)
}

// plain is a trial whose sizes alone matter.
func plain(sizes fixtures.Shape) trial.Trial {
	return trial.Trial{Sizes: sizes, Place: trial.Contiguous}
}

func (z *sizer) longest() int {
	if z.space.Rank() == 1 {
		return maxElements
	}
	return maxSize
}

// divisors lists the fixed numbers that expressions divide by.
func (z *sizer) divisors(exprs ...*directive.Expr) (values []int) {
	for _, e := range exprs {
		for _, divisor := range e.Divisors() {
			if value, err := divisor.Eval(z.space.Env(plain(z.space.Uniform(1)))); err == nil && value > 1 && value <= maxSize {
				values = append(values, int(value))
			}
		}
	}
	return values
}

// turns finds, along one axis, the last size before each change in the order of two things that the expressions compare.
func (z *sizer) turns(exprs []*directive.Expr, sizes fixtures.Shape, axis int) (found []int) {
	t := plain(slices.Clone(sizes))
	for _, e := range exprs {
		for _, pair := range e.Contests() {
			order := func(size int) int {
				t.Sizes[axis] = size
				t.Sizes = z.spread(t.Sizes, axis)
				left, _ := pair[0].Eval(z.space.Env(t))
				right, _ := pair[1].Eval(z.space.Env(t))
				return cmp.Compare(left, right)
			}
			if first, last := order(1), order(z.longest()); first != last {
				found = append(found,
					sort.Search(z.longest(), func(i int) bool { return order(i+1) != first }),
					sort.Search(z.longest(), func(i int) bool { return order(i+1) == last }))
			}
		}
	}
	return sorted(found)
}

func (z *sizer) passes(axis int, sizes fixtures.Shape) bool {
	sizes = z.spread(sizes, axis)
	for _, condition := range z.axes[axis].conditions {
		if !z.space.Holds(condition, plain(sizes)) {
			return false
		}
	}
	return sizes[axis] >= 1 && sizes[axis] <= z.longest()
}

// near returns sizes that pass on both sides of a size, if there are any nearby or at a whole number of units.
func (z *sizer) near(axis, size int) (found []int) {
	sizes := z.space.Uniform(1)
	try := func(size int) bool {
		sizes[axis] = size
		if size < 1 || !z.passes(axis, sizes) {
			return false
		}
		found = append(found, size)
		return true
	}
	for _, direction := range []int{-1, 1} {
		for step := range nearby {
			if try(size + direction*step) {
				break
			}
		}
	}
	for _, unit := range z.axes[axis].units {
		try(size / unit * unit)
		try(trial.RoundUp(size, unit))
	}
	return found
}

// snap returns the least size that passes from size up, or else the greatest of all. It is 0 if none passes.
func (z *sizer) snap(axis, size int) int {
	known := z.axes[axis].known
	if len(known) == 0 {
		return 0
	}
	i, exact := slices.BinarySearch(known, size)
	switch {
	case exact || size <= scanned && i < len(known):
		return known[i]
	case z.passes(axis, trial.With(z.space.Uniform(1), axis, size)):
		return size
	case i == len(known):
		return known[i-1]
	}
	return slices.Min(append(slices.DeleteFunc(z.near(axis, size), func(n int) bool { return n < size }), known[i]))
}

// snapDown returns the greatest size that passes up to size, or else the least of all.
func (z *sizer) snapDown(axis, size int) int {
	if z.passes(axis, trial.With(z.space.Uniform(1), axis, size)) {
		return size
	}
	known := z.axes[axis].known
	i, _ := slices.BinarySearch(known, size)
	if i == 0 {
		return z.snap(axis, 1)
	}
	return slices.Max(append(slices.DeleteFunc(z.near(axis, size), func(n int) bool { return n > size }), known[i-1]))
}

// firstSizes returns the smallest sizes that an axis takes: those up to a bound, or else an eighth as many beyond it.
func (z *sizer) firstSizes(axis, bound int) []int {
	known := z.axes[axis].known
	below, _ := slices.BinarySearch(known, bound+1)
	within, _ := slices.BinarySearch(known, scanned+1)
	return known[:max(below, min(bound/8, within))]
}

// placed returns the first usable placement, from the wanted one on, in which the sizes are claimed.
func (z *sizer) placed(sizes fixtures.Shape, wanted *trial.Placement) *trial.Placement {
	start := max(slices.Index(z.usable, wanted), 0)
	for i := range z.usable {
		if p := z.usable[(start+i)%len(z.usable)]; !p.Far && z.space.Claims(trial.Trial{Sizes: sizes, Place: p}) {
			return p
		}
	}
	return nil
}

func (z *sizer) admits(sizes fixtures.Shape) bool {
	return z.space.Elements(sizes) <= maxElements && z.placed(sizes, nil) != nil
}

// fit returns claimed sizes near those wanted, or nil. It moves the axis keep only if moving no other will do.
func (z *sizer) fit(wanted fixtures.Shape, keep int) fixtures.Shape {
	sizes := slices.Clone(wanted)
	for axis := range sizes {
		// Of equal sizes, that of keep counts, or else the least.
		equals := z.axes[axis].equals
		leader := slices.MinFunc(equals, func(a, b int) int { return cmp.Compare(wanted[a], wanted[b]) })
		if slices.Contains(equals, keep) {
			leader = keep
		}
		sizes[axis] = z.snap(leader, wanted[leader])
	}
	if z.admits(sizes) {
		return sizes
	}
	if moved := z.moveOne(sizes, keep, z.admits); moved != nil {
		return moved
	}
	if moved := z.moveInTurn(sizes, keep); moved != nil {
		return moved
	}
	return z.moveAll(sizes, keep)
}

func (z *sizer) moveOne(sizes fixtures.Shape, keep int, suffices func(fixtures.Shape) bool) fixtures.Shape {
	for i := range sizes {
		axis := (keep + 1 + i) % len(sizes)
		if axis != keep && slices.Contains(z.axes[keep].equals, axis) {
			continue
		}
		if moved := z.move(sizes, axis, suffices); moved != nil {
			return moved
		}
	}
	return nil
}

// moveInTurn serves a where with several ties, such as queries<=keys&&heads%kv_heads==0, and leaves the axis keep alone.
func (z *sizer) moveInTurn(sizes fixtures.Shape, keep int) fixtures.Shape {
	conditions, kept := z.space.Where.Conjuncts(), sizes[keep]
	for i := range conditions {
		// A condition may count on those before it, as a division does.
		holdsSoFar := func(sizes fixtures.Shape) bool {
			isBroken := func(e *directive.Expr) bool { return !z.space.Holds(e, plain(sizes)) }
			return sizes[keep] == kept && z.space.Elements(sizes) <= maxElements && !slices.ContainsFunc(conditions[:i+1], isBroken)
		}
		if holdsSoFar(sizes) {
			continue
		}
		if sizes = z.moveOne(sizes, keep, holdsSoFar); sizes == nil {
			return nil
		}
	}
	if !z.admits(sizes) {
		return nil
	}
	return sizes
}

// move changes one size as little as it takes to meet what where says of several together.
func (z *sizer) move(sizes fixtures.Shape, axis int, suffices func(fixtures.Shape) bool) fixtures.Shape {
	size := sizes[axis]
	candidates := append([]int{1, maxSize, maxElements / max(z.space.Elements(trial.With(sizes, axis, 1)), 1)}, sizes...)
	for _, unit := range z.axes[axis].units {
		if unit <= 1<<12 {
			candidates = append(candidates, trial.RoundUp(size, unit))
		}
	}
	for _, turn := range z.turns(z.space.Where.Conjuncts(), sizes, axis) {
		candidates = append(candidates, turn+1)
		candidates = append(candidates, z.near(axis, turn)...)
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(max(a-size, size-a), max(b-size, size-b)) })
	for _, candidate := range slices.Compact(candidates) {
		if moved := z.spread(trial.With(sizes, axis, z.snap(axis, candidate)), axis); suffices(moved) {
			return moved
		}
	}
	return nil
}

// moveAll serves a where that ties more than two sizes together, or rounds several through their strides.
func (z *sizer) moveAll(sizes fixtures.Shape, keep int) fixtures.Shape {
	for _, unit := range sorted(append(z.divisors(z.space.Where), 1)) {
		rounded := slices.Clone(sizes)
		for axis, size := range sizes {
			rounded[axis] = z.snap(axis, trial.RoundUp(size, unit))
		}
		for _, moved := range []fixtures.Shape{rounded, z.space.Uniform(rounded[keep]), z.space.Uniform(slices.Max(rounded))} {
			if z.admits(moved) {
				return moved
			}
		}
	}
	return nil
}
