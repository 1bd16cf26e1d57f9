package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// These stages cross the edges of tiles along several axes at once.

// span is a size in tiles.
type span struct {
	whole int
	// ragged adds part of a tile.
	ragged bool
}

var (
	// fewSpans are part of one tile, several that end in a part, and several whole ones. Along two axes they differ in number.
	fewSpans = []span{{0, true}, {1, true}, {2, false}}
	// manySpans add odd and even counts for double buffers, and more tiles than a swizzle has in a group.
	manySpans = []span{{0, true}, {1, false}, {1, true}, {2, false}, {2, true}, {3, false}, {4, true}, {9, true}, {12, false}}
)

// mostCombinations bounds the combinations of spans that are ranked, for operations of many sizes.
const mostCombinations = 1000

// tileProbes has both sides of each size that may be the tile of an axis along which the kernel loops.
func (p *planner) tileProbes(axis int) (wishes []wish) {
	guesses := powersOfTwo(leastTile, mostProbed)
	for _, constant := range ptxConstants(p.runner.First, p.space.DType.Size()) {
		// A loop may compare with its last index, or round up by adding it.
		guesses = append(guesses, constant+constant%2)
	}
	for _, sizes := range p.tiles.probe(axis, sorted(guesses)) {
		wishes = append(wishes, p.plainly(sizes, axis))
	}
	return wishes
}

// sizesOf draws sizes with those spans. A part of a tile is one element, all but one, any odd number, or a number of vectors.
func (p *planner) sizesOf(spans []span) fixtures.Shape {
	const vector = 8
	sizes := p.space.Uniform(0)
	for axis, s := range spans {
		tile := p.tiles.of(axis)
		sizes[axis] = s.whole * tile
		if s.ragged {
			some := 1 + p.random.IntN(tile-1)
			parts := []int{1, tile - 1, min(some|1, tile-1), min(some|1, tile-1), cmp.Or(some/vector*vector, some)}
			sizes[axis] += parts[p.random.IntN(len(parts))]
		}
	}
	return sizes
}

// combinations returns every way to give each axis a span, or where they are too many, some at random.
// An axis that only counts a batch gets few spans.
func (p *planner) combinations(spans []span) [][]span {
	all := [][]span{nil}
	for _, role := range p.tiles.roles {
		own := spans
		if role == batch {
			own = fewSpans
		}
		var longer [][]span
		for _, start := range all {
			for _, s := range own {
				longer = append(longer, append(slices.Clone(start), s))
			}
		}
		all = shuffled(p.random, longer)[:min(len(longer), mostCombinations)]
	}
	return all
}

// fewTiles has every combination of few tiles, then more tiles along each axis than along the others. They all run whole.
func (p *planner) fewTiles() []wish {
	combinations := p.byCoverage(p.combinations(fewSpans))
	for axis := range p.space.Rank() {
		spans := slices.Repeat([]span{{1, true}}, p.space.Rank())
		spans[axis].whole = 3
		combinations = append(combinations, spans)
	}
	var wishes []wish
	for _, spans := range combinations {
		if sizes := p.sizer.fit(p.sizesOf(spans), p.finest()); sizes != nil {
			wishes = append(wishes, p.plainly(sizes, p.finest()))
		}
	}
	slices.SortStableFunc(wishes, func(a, b wish) int { return cmp.Compare(trial.Volume(a.sizes), trial.Volume(b.sizes)) })
	return within(mostWhole/4, wishes)
}

// manyTiles has the combinations of more spans, in any placement.
func (p *planner) manyTiles() (wishes []wish) {
	for _, spans := range p.byCoverage(p.combinations(manySpans)) {
		wishes = append(wishes, p.inNextPlace(p.sizesOf(spans), p.finest(), p.families[0]))
	}
	return wishes
}

// longRuns has more tiles along one axis than any usual group of them, beside two along the others and a short sum.
func (p *planner) longRuns(axis int) (wishes []wish) {
	for _, tiles := range []int{16, 32, 64} {
		spans := slices.Repeat([]span{{1, true}}, p.space.Rank())
		spans[axis].whole = tiles + p.random.IntN(2)
		sizes := p.sizesOf(spans)
		for other := range sizes {
			if p.tiles.roles[other] == reduced {
				sizes[other] = 3
			}
		}
		wishes = append(wishes, p.plainly(sizes, axis))
	}
	return wishes
}

// meeting is the spans of two or three axes, each as its axis and its span. The third may be empty.
type meeting [3]struct {
	axis int
	span span
}

func meetings(spans []span) (pairs, triples []meeting) {
	for a := range spans {
		for b := a + 1; b < len(spans); b++ {
			pair := meeting{{a, spans[a]}, {b, spans[b]}}
			pairs = append(pairs, pair)
			for c := b + 1; c < len(spans); c++ {
				pair[2].axis, pair[2].span = c, spans[c]
				triples = append(triples, pair)
			}
		}
	}
	return pairs, triples
}

// byCoverage orders combinations so that every pair of spans meets, and then every triple, for the least cost.
func (p *planner) byCoverage(combinations [][]span) (ordered [][]span) {
	type candidate struct {
		spans    []span
		meetings [2][]meeting
		cost     float64
	}
	var left []candidate
	for _, spans := range combinations {
		pairs, triples := meetings(spans)
		left = append(left, candidate{spans, [2][]meeting{pairs, triples}, float64(p.costs.whole(plain(p.sizesOf(spans))))})
	}
	slices.SortStableFunc(left, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	met := map[meeting]bool{}
	// With three axes or fewer, each combination that is left after the pairs is a triple of its own.
	for order := range min(2, max(p.space.Rank()-2, 1)) {
		for len(left) > 0 {
			best, bestWorth := -1, 0.0
			for i := range left {
				c := &left[i]
				c.meetings[order] = slices.DeleteFunc(c.meetings[order], func(m meeting) bool { return met[m] })
				if worth := float64(len(c.meetings[order])) / math.Sqrt(c.cost); worth > bestWorth {
					best, bestWorth = i, worth
				}
			}
			if best < 0 {
				break
			}
			for _, m := range slices.Concat(left[best].meetings[:]...) {
				met[m] = true
			}
			ordered, left = append(ordered, left[best].spans), slices.Delete(left, best, best+1)
		}
	}
	if p.space.Rank() > 3 {
		return ordered
	}
	for _, c := range left {
		ordered = append(ordered, c.spans)
	}
	return ordered
}

// edgeShapes have a whole tile and a part of one along every axis. The first is odd, and the second suits vector loads.
func (p *planner) edgeShapes() []fixtures.Shape {
	const vector = 8
	odd, aligned := p.space.Uniform(0), p.space.Uniform(0)
	for axis := range odd {
		odd[axis], aligned[axis] = p.tiles.of(axis)+3, trial.RoundUp(p.tiles.of(axis)+1, vector)
		if p.tiles.known[axis] == 1 && p.space.Rank() > 3 {
			odd[axis], aligned[axis] = 2, 2
		}
	}
	return []fixtures.Shape{odd, aligned}
}

// variationsAtEdges gives every setting of the scalars and every placement both inner tiles and edge tiles.
func (p *planner) variationsAtEdges() (wishes []wish) {
	for _, sizes := range p.edgeShapes() {
		var settings, placements []wish
		for _, setting := range p.settings {
			settings = append(settings, wish{sizes: sizes, keep: p.finest(), family: p.families[0], scalars: setting})
		}
		for _, place := range p.nearPlacements() {
			placements = append(placements, wish{sizes: sizes, keep: p.finest(), family: p.families[0], place: place})
		}
		wishes = append(wishes, interleave(settings, placements)...)
	}
	for _, family := range p.families {
		for _, setting := range p.settings {
			wishes = append(wishes, wish{sizes: p.shape(5, 37), keep: p.finest(), family: family, scalars: setting})
		}
	}
	return wishes
}
