package check

import (
	"cmp"
	"slices"
	"sort"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
)

const (
	// scanned is the size up to which every value of an axis is put to where.
	scanned = 1 << 14
	// reach is how far a larger size is moved step by step.
	reach = 136
)

// sizer finds claimed sizes near those that a search wants, however sparse where makes them.
type sizer struct {
	*space
	// usable are the placements that the search may choose from.
	usable []*placement
	axes   []axis
}

// axis is what where says of one size alone.
type axis struct {
	conditions []*directive.Expr
	// units are those that a size may have to be a multiple of, and known some sizes that pass, in order.
	units, known []int
}

func newSizer(s *space, usable []*placement) *sizer {
	z := &sizer{space: s, usable: usable, axes: make([]axis, s.rank())}
	for i, name := range s.Op.Sizes {
		a := &z.axes[i]
		for _, condition := range s.Where.Conjuncts() {
			if slices.Equal(s.inputsOf(condition), []string{name}) {
				a.conditions = append(a.conditions, condition)
			}
		}
		a.units = append(powersOfTwo(2, 1<<20), s.divisors(s.Where)...)
		for size, ones := 1, s.shape(1, 1); size <= scanned; size++ {
			if ones[i] = size; z.passes(i, ones) {
				a.known = append(a.known, size)
			}
		}
		for _, size := range slices.Concat(powersOfTwo(scanned, s.longest()), a.units, s.turns(a.conditions, s.shape(1, 1), i)) {
			a.known = append(a.known, z.near(i, size)...)
		}
		a.known = sorted(a.known)
	}
	return z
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

func with(sizes fixtures.Shape, axis, size int) fixtures.Shape {
	sizes = slices.Clone(sizes)
	sizes[axis] = size
	return sizes
}

// divisors lists the fixed numbers that expressions divide by.
func (s *space) divisors(exprs ...*directive.Expr) (values []int) {
	for _, e := range exprs {
		for _, divisor := range e.Divisors() {
			if value, err := divisor.Eval(s.env(trial{sizes: s.shape(1, 1), place: contiguous})); err == nil && value > 1 && value <= maxSize {
				values = append(values, int(value))
			}
		}
	}
	return values
}

// turns finds, along one axis, the last size before each change in the order of two things that the expressions compare.
func (s *space) turns(exprs []*directive.Expr, sizes fixtures.Shape, axis int) (found []int) {
	t := trial{sizes: slices.Clone(sizes), place: contiguous}
	for _, e := range exprs {
		for _, pair := range e.Contests() {
			order := func(size int) int {
				t.sizes[axis] = size
				left, _ := pair[0].Eval(s.env(t))
				right, _ := pair[1].Eval(s.env(t))
				return cmp.Compare(left, right)
			}
			if first, last := order(1), order(s.longest()); first != last {
				found = append(found,
					sort.Search(s.longest(), func(i int) bool { return order(i+1) != first }),
					sort.Search(s.longest(), func(i int) bool { return order(i+1) == last }))
			}
		}
	}
	return sorted(found)
}

func (z *sizer) passes(axis int, sizes fixtures.Shape) bool {
	for _, condition := range z.axes[axis].conditions {
		if !z.holds(condition, trial{sizes: sizes, place: contiguous}) {
			return false
		}
	}
	return sizes[axis] >= 1 && sizes[axis] <= z.longest()
}

// near returns sizes that pass on both sides of a size, if there are any within reach or at a whole number of units.
func (z *sizer) near(axis, size int) (found []int) {
	sizes := z.shape(1, 1)
	try := func(size int) bool {
		if sizes[axis] = size; size < 1 || !z.passes(axis, sizes) {
			return false
		}
		found = append(found, size)
		return true
	}
	for _, direction := range []int{-1, 1} {
		for step := range reach {
			if try(size + direction*step) {
				break
			}
		}
	}
	for _, unit := range z.axes[axis].units {
		try(size / unit * unit)
		try(roundUp(size, unit))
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
	case z.passes(axis, with(z.shape(1, 1), axis, size)):
		return size
	case i == len(known):
		return known[i-1]
	}
	return slices.Min(append(slices.DeleteFunc(z.near(axis, size), func(n int) bool { return n < size }), known[i]))
}

// placed returns the first usable placement, from the wanted one on, in which the sizes are claimed.
func (z *sizer) placed(sizes fixtures.Shape, wanted *placement) *placement {
	start := max(slices.Index(z.usable, wanted), 0)
	for i := range z.usable {
		if p := z.usable[(start+i)%len(z.usable)]; !p.far && z.claims(trial{sizes: sizes, place: p}) {
			return p
		}
	}
	return nil
}

// fit returns claimed sizes near those wanted, or nil. It moves the axis keep only if moving no other will do.
func (z *sizer) fit(wanted fixtures.Shape, keep int) fixtures.Shape {
	sizes := slices.Clone(wanted)
	for axis := range sizes {
		sizes[axis] = z.snap(axis, sizes[axis])
	}
	if z.placed(sizes, nil) != nil {
		return sizes
	}
	for i := range sizes {
		if moved := z.move(sizes, (keep+1+i)%len(sizes)); moved != nil {
			return moved
		}
	}
	return nil
}

// move changes one size as little as it takes to meet what where says of several together.
func (z *sizer) move(sizes fixtures.Shape, axis int) fixtures.Shape {
	size := sizes[axis]
	candidates := append([]int{1, maxSize, maxElements / max(z.elements(with(sizes, axis, 1)), 1)}, sizes...)
	for _, unit := range z.axes[axis].units {
		if unit <= 1<<12 {
			candidates = append(candidates, roundUp(size, unit))
		}
	}
	for _, turn := range z.turns(z.Where.Conjuncts(), sizes, axis) {
		candidates = append(candidates, turn+1)
		candidates = append(candidates, z.near(axis, turn)...)
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(max(a-size, size-a), max(b-size, size-b)) })
	for _, candidate := range slices.Compact(candidates) {
		if moved := with(sizes, axis, z.snap(axis, candidate)); z.placed(moved, nil) != nil {
			return moved
		}
	}
	return nil
}
