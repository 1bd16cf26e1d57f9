package search

import (
	"maps"
	"math/big"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// This stage is for code that needs two conditions at once, such as a late row and a long one.

// outcome is what is known of one way that a comparison or a branch can go.
type outcome struct {
	// trials has a bit for each trial that showed it, and witness is the smallest of their shapes.
	trials  big.Int
	witness fixtures.Shape
	// furthest has the greatest of each size among those that ran whole.
	furthest fixtures.Shape
}

// observe reports whether the trial with that number is the first to show it.
func (o *outcome) observe(number int, t trial.Trial) (isFirst bool) {
	o.trials.SetBit(&o.trials, number, 1)
	if isFirst = o.witness == nil; isFirst {
		o.witness, o.furthest = t.Sizes, make(fixtures.Shape, len(t.Sizes))
	}
	if bySize(t.Sizes, o.witness) < 0 {
		o.witness = t.Sizes
	}
	if t.Sample == 0 {
		raise(o.furthest, t.Sizes)
	}
	return isFirst
}

// raise makes each of the sizes at least the other's, and returns them.
func raise(sizes, other fixtures.Shape) fixtures.Shape {
	for axis, size := range other {
		sizes[axis] = max(sizes[axis], size)
	}
	return sizes
}

func (p *planner) pairsOfConditions() []wish {
	var joined, grown []fixtures.Shape
	for _, conditions := range p.steering.conditions {
		joined, grown = append(joined, unmetPairs(conditions)...), append(grown, p.oneSided(conditions)...)
	}
	wishFor := func(shapes []fixtures.Shape) (wishes []wish) {
		slices.SortFunc(shapes, bySize)
		for _, sizes := range slices.CompactFunc(shapes, slices.Equal) {
			if !p.steering.tried[sizes.String()] {
				wishes = append(wishes, p.plainly(sizes, p.finest()))
			}
		}
		return wishes
	}
	return interleave(wishFor(joined), wishFor(grown))
}

// unmetPairs joins the witnesses of each two outcomes that have never been in one launch.
func unmetPairs(conditions []condition) (shapes []fixtures.Shape) {
	// Most outcomes come and go with others.
	distinct := map[string]*outcome{}
	for i := range conditions {
		for way := range conditions[i].outcomes {
			if o := &conditions[i].outcomes[way]; o.witness != nil {
				distinct[string(o.trials.Bytes())] = o
			}
		}
	}
	outcomes := slices.Collect(maps.Values(distinct))
	var both big.Int
	for i, a := range outcomes {
		for _, b := range outcomes[:i] {
			if both.And(&a.trials, &b.trials).Sign() == 0 {
				shapes = append(shapes, raise(slices.Clone(a.witness), b.witness))
			}
		}
	}
	return shapes
}

// oneSided is for a condition that has gone only one way, perhaps because the launches that reach it were all short
// along some axis. It lengthens the witness along that axis.
func (p *planner) oneSided(conditions []condition) (shapes []fixtures.Shape) {
	const short = 256
	done := map[string]bool{}
	for i := range conditions {
		c := &conditions[i]
		o, other := &c.outcomes[0], &c.outcomes[1]
		if o.witness == nil {
			o, other = other, o
		}
		if o.witness == nil || other.witness != nil || c.samples != nil || c.inLibrary || done[string(o.trials.Bytes())] {
			continue
		}
		done[string(o.trials.Bytes())] = true
		for axis, furthest := range o.furthest {
			if furthest >= short {
				continue
			}
			if sizes := p.grown(o.witness, axis, p.effort.whole/6); sizes[axis] > furthest {
				shapes = append(shapes, sizes)
			}
		}
	}
	return shapes
}
