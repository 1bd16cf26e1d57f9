package search

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/directive"
)

// wish is a trial as a stage would like it. The planner moves it to claimed sizes just before it runs.
type wish struct {
	sizes fixtures.Shape
	// keep is the axis that the wish is about, which moves last.
	keep   int
	family fixtures.Family
	// place is nil for the plainest placement.
	place   *trial.Placement
	scalars map[string]float64
	// whole is the greatest cost at which every block runs. Zero means that of the stage.
	whole int64
	// exact keeps sizes and a placement that are claimed already.
	exact, repeated bool
}

// sampledOnly is the whole of a wish that always runs as a sample.
const sampledOnly = 1

// planner draws the trials of a search. Its stages are in stages.go.
type planner struct {
	runner  *trial.Runner
	space   *trial.Space
	options Options
	effort  effort
	sizer   *sizer
	costs   *costModel
	// tiles and steering learn from the trials that have run.
	tiles    *tiling
	steering *steering

	random *rand.Rand
	// families start with the plainest, and sharp are the few of them that show most faults.
	families, sharp []fixtures.Family
	// settings are the values of the free scalars to try, beside the directive's own.
	settings []map[string]float64
	// The rotations cover pairs of axes: each gives all its values, in a new order, before it repeats one.
	anyFamily, sharpFamily rotation[fixtures.Family]
	anyPlacement           rotation[*trial.Placement]
	anySetting             rotation[map[string]float64]

	// planned says of each trial so far whether it runs whole.
	planned map[plannedKey]bool
	// passed has the trials that passed.
	passed []trial.Trial
	// cannotSample is set once the emulator has refused a sample, because the blocks communicate.
	cannotSample bool
	// leftOut says what could not be planned.
	leftOut []string
}

type plannedKey struct {
	trial string
	place *trial.Placement
}

type rotation[T any] struct {
	values, left []T
	random       *rand.Rand
}

func (r *rotation[T]) next() T {
	if len(r.left) == 0 {
		r.left = shuffled(r.random, r.values)
	}
	value := r.left[0]
	r.left = r.left[1:]
	return value
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// evenly orders items at random, but so that the first few, however many, leave no wide gap among them.
func evenly[T any](random *rand.Rand, items []T) (ordered []T) {
	// Steps of the golden ratio always fall into one of the widest gaps.
	taken, at := make([]bool, len(items)), random.Float64()
	for ; len(ordered) < len(items); at = math.Mod(at+math.Phi, 1) {
		if i := int(at * float64(len(items))); !taken[i] {
			taken[i], ordered = true, append(ordered, items[i])
		}
	}
	return ordered
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// newPlanner compiles the smallest trial.
func newPlanner(ctx context.Context, r *trial.Runner, options Options) (*planner, error) {
	s := r.Space
	usable := filter(s.Placements, func(p *trial.Placement) bool {
		return (len(options.Layouts) == 0 || slices.Contains(options.Layouts, p.Layout)) && (!p.Far || r.Emulates())
	})
	if len(usable) == 0 {
		return nil, fmt.Errorf("%w: it takes no strides that would allow the layouts %v", trial.ErrUnclaimed, options.Layouts)
	}
	// The cases of a kernel draw differently, so that between them they cover more.
	stream := crc32.ChecksumIEEE(fmt.Append(nil, s.DType, s.Swept))
	p := &planner{
		runner: r, space: s, options: options, effort: newEffort(options, s.Rank()), sizer: newSizer(s, usable),
		costs:  &costModel{space: s, emulated: r.Emulates(), measured: map[magnitude]measurement{}},
		random: rand.New(rand.NewPCG(r.Seed, uint64(stream))), planned: map[plannedKey]bool{},
	}
	p.tiles, p.steering = newTiling(p.sizer), newSteering(p.sizer)
	p.startRotations()
	smallest, err := p.smallest()
	if err == nil {
		err = r.Start(ctx, smallest)
	}
	if err != nil {
		return nil, err
	}
	p.reserveVariants()
	return p, nil
}

func (p *planner) startRotations() {
	p.families = p.space.Families
	if len(p.options.Inputs) > 0 {
		p.families = p.options.Inputs
	}
	p.sharp = filter(p.families, directive.IsSharp)
	if len(p.sharp) == 0 {
		p.sharp = p.families
	}
	p.settings = settingsOf(p.space.Op.OtherValues)
	// Contiguous tensors are the commonest, and often have a path of their own. A factor of 0 hides most faults.
	near := p.nearPlacements()
	placements := slices.Concat(near, slices.Repeat(p.sizer.usable[:1], len(near)/2+1))
	settings := append(make([]map[string]float64, len(p.settings)+1), p.settings...)
	p.anyFamily = rotation[fixtures.Family]{values: p.families, random: p.random}
	p.sharpFamily = rotation[fixtures.Family]{values: p.sharp, random: p.random}
	p.anyPlacement = rotation[*trial.Placement]{values: placements, random: p.random}
	p.anySetting = rotation[map[string]float64]{values: settings, random: p.random}
}

// settingsOf sets each scalar alone, then each pair of them, to all their other values.
func settingsOf(others map[string][]float64) (settings []map[string]float64) {
	names := slices.Sorted(maps.Keys(others))
	var pairs []map[string]float64
	for i, name := range names {
		for _, value := range others[name] {
			settings = append(settings, map[string]float64{name: value})
			for _, second := range names[i+1:] {
				for _, other := range others[second] {
					pairs = append(pairs, map[string]float64{name: value, second: other})
				}
			}
		}
	}
	return append(settings, pairs...)
}

func (p *planner) nearPlacements() []*trial.Placement {
	return filter(p.sizer.usable, func(place *trial.Placement) bool { return !place.Far })
}

func (p *planner) smallest() (trial.Trial, error) {
	var sizes fixtures.Shape
	for _, shape := range p.options.Shapes {
		if folded := trial.Fold(shape, p.space.Rank()); sizes == nil && p.sizer.placed(folded, nil) != nil {
			sizes = folded
		}
	}
	if len(p.options.Shapes) == 0 {
		sizes = p.sizer.fit(p.space.Uniform(1), p.finest())
	}
	switch {
	case p.space.WhereErr() != nil:
		return trial.Trial{}, p.space.WhereErr()
	case sizes != nil:
		return p.plainest(sizes), nil
	case len(p.options.Shapes)+len(p.options.Layouts) > 0:
		return trial.Trial{}, fmt.Errorf("%w: %s", trial.ErrUnclaimed, p.space.Claim())
	}
	return trial.Trial{}, fmt.Errorf("%s: no sizes were found for which where=%v holds; name some with --shape", p.space.Place(), p.space.Where)
}

func (p *planner) plainest(sizes fixtures.Shape) trial.Trial {
	return trial.Trial{Sizes: sizes, Family: p.families[0], Place: p.sizer.placed(sizes, nil)}
}

// reserveVariants spends the cap on compiles across the range of sizes, before the smallest sizes can use it up.
func (p *planner) reserveVariants() {
	for _, width := range []int{1000, 33, 4100, 200, 16000, 20, 100, 2000, 500, 5} {
		if sizes := p.sizer.fit(p.shape(1, width), p.finest()); sizes != nil && len(p.options.Shapes) == 0 {
			p.runner.Reserve(p.plainest(sizes), p.effort.compiles)
		}
	}
}

func (p *planner) finest() int { return p.sizer.finest }

// outer lists the axes other than the finest.
func (p *planner) outer() (axes []int) {
	for axis := range p.space.Rank() {
		if axis != p.finest() {
			axes = append(axes, axis)
		}
	}
	return axes
}

// shape has one size for the finest axis, and another for the outer ones.
func (p *planner) shape(outer, width int) fixtures.Shape {
	return p.thinned(trial.With(p.space.Uniform(outer), p.finest(), width), p.finest(), outer+width)
}

// thinned lowers all but two of the sizes beside one axis to 2, so that a trial does not grow with the power of its
// rank. The turn chooses which two.
func (p *planner) thinned(sizes fixtures.Shape, axis, turn int) fixtures.Shape {
	const kept, thin = 2, 2
	beside := len(sizes) - 1
	for i := kept; i < beside; i++ {
		other := (axis + 1 + (turn+i)%beside) % len(sizes)
		sizes[other] = min(sizes[other], thin)
	}
	return sizes
}

func (p *planner) leaveOut(what string) {
	if !slices.Contains(p.leftOut, what) {
		p.leftOut = append(p.leftOut, what)
	}
}

// grant turns a wish into a trial, unless there is none like it that is claimed, new, and can run.
func (p *planner) grant(w wish) (trial.Trial, bool) {
	t := trial.Trial{Sizes: w.sizes, Family: w.family, Place: w.place, Scalars: w.scalars, Repeated: w.repeated && !p.runner.Emulates()}
	if !w.exact {
		if t.Sizes = p.sizer.fit(w.sizes, w.keep); t.Sizes == nil {
			return t, false
		}
		t.Place = p.sizer.placed(t.Sizes, w.place)
	}
	if p.runner.IsRefused(t) {
		return t, p.isNew(t)
	}
	t, ok := p.runnable(t, w.whole)
	if !ok || p.isPlanned(t) {
		return t, false
	}
	// What the user asked for is compiled whatever the cap.
	if len(p.options.Shapes) == 0 && !p.runner.Reserve(t, p.effort.compiles) {
		p.leaveOut(fmt.Sprintf("sizes that need more than %d compiles", p.effort.compiles))
		return t, false
	}
	return t, p.isNew(t)
}

// isPlanned is false for a whole launch of which only a sample is.
func (p *planner) isPlanned(t trial.Trial) bool {
	whole, seen := p.planned[plannedKey{t.String(), t.Place}]
	return whole || seen && t.Sample > 0
}

func (p *planner) isNew(t trial.Trial) bool {
	if p.isPlanned(t) {
		return false
	}
	p.planned[plannedKey{t.String(), t.Place}] = t.Sample == 0
	return true
}

// runnable makes a sample of a trial that costs more than whole, and reports whether the device can run it.
func (p *planner) runnable(t trial.Trial, whole int64) (trial.Trial, bool) {
	const headroom = 4
	if p.cannotSample {
		// A stage that wants a sample to save work would get nothing.
		whole = max(whole, p.effort.whole/3)
	}
	t.Sample, t.MaxWork = 0, max(p.effort.maxWork, headroom*min(whole, mostWhole))
	if !p.runner.Emulates() {
		// A GPU is not held back by instructions, and its trials must fit a third of its memory.
		return t, p.costs.whole(t) <= headroom*whole && int64(p.space.Bytes(t.Sizes)) <= p.runner.Device.Info().Memory/3
	}
	if t.Place.Far || p.costs.whole(t) <= whole && int64(p.space.Extent(t)) <= 2*whole {
		return t, true
	}
	t.Place, t.MaxWork = trial.Contiguous, p.effort.maxWork
	perBlock := p.costs.perBlock(t)
	if sample := min(max(sampleCost/perBlock, 1), sampleBlocks); sample < p.costs.blocks(t) {
		t.Sample = int(sample)
	}
	return t, slices.Contains(p.sizer.usable, trial.Contiguous) && p.space.Claims(t) && perBlock <= mostPerBlock
}

// observe learns from a trial that passed.
func (p *planner) observe(v *trial.Verdict) {
	p.passed = append(p.passed, v.Trial)
	p.costs.observe(v)
	p.tiles.observe(v)
	p.steering.observe(v)
}
