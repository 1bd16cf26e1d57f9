package check

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/golden"
)

// errUnclaimed is wrapped where the user asks only for what the kernel does not claim.
var errUnclaimed = errors.New("the kernel does not claim what was asked for")

// planner is what a search draws its trials from.
type planner struct {
	sizer    *sizer
	random   *rand.Rand
	families []fixtures.Family
	// sharp are the few families that show most faults.
	sharp []fixtures.Family
	// The decks cover pairs of axes: each deals all its values, in a new order, before it repeats one.
	anyFamily, sharpFamily deck[fixtures.Family]
	anyPlacement           deck[*placement]
	planned                map[plannedKey]bool
	// first is the kernel of the smallest trial.
	first *variant
}

type plannedKey struct {
	sizes  string
	family fixtures.Family
	place  *placement
}

type deck[T any] struct {
	cards, left []T
	random      *rand.Rand
}

func (d *deck[T]) deal() T {
	if len(d.left) == 0 {
		d.left = shuffled(d.random, d.cards)
	}
	card := d.left[0]
	d.left = d.left[1:]
	return card
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

var sharpFamilies = []fixtures.Family{
	fixtures.PeakWalk, fixtures.NegInfRagged, fixtures.ShiftedRows, fixtures.Negative, fixtures.Peaked, fixtures.PeakAnywhere,
	fixtures.Special, fixtures.AnyBits, fixtures.Sparse, fixtures.RowScales,
}

// start compiles the smallest trial, which tells how wide the kernel's parameters are.
func (s *search) start() error {
	usable := s.usablePlacements()
	if len(usable) == 0 {
		return fmt.Errorf("%w: it takes no strides that would allow the layouts %v", errUnclaimed, s.c.options.Layouts)
	}
	s.planner = newPlanner(s.space, s.c, usable)
	smallest, err := s.smallest()
	if err != nil {
		return err
	}
	if s.first, err = s.variant(smallest); err != nil {
		return err
	}
	s.learnWidths(s.first.widths)
	s.reserveVariants()
	if s.c.options.Against == "" {
		return nil
	}
	return s.startOld(smallest)
}

func (s *search) usablePlacements() []*placement {
	layouts := s.c.options.Layouts
	return slices.DeleteFunc(slices.Clone(s.placements), func(p *placement) bool {
		return len(layouts) > 0 && !slices.Contains(layouts, p.layout) || p.far && !isEmulator(s.dev)
	})
}

func newPlanner(s *space, c *Case, usable []*placement) *planner {
	// The cases of a kernel draw differently, so that between them they cover more.
	options, stream := c.options, crc32.ChecksumIEEE(fmt.Append(nil, c.dtype, c.constants))
	p := &planner{sizer: newSizer(s, usable), random: rand.New(rand.NewPCG(options.Seed, uint64(stream))), families: s.Families, planned: map[plannedKey]bool{}}
	if len(options.Inputs) > 0 {
		p.families = options.Inputs
	}
	p.sharp = p.claimed(sharpFamilies...)
	if len(p.sharp) == 0 {
		p.sharp = p.families
	}
	// Contiguous tensors are the commonest, and often have a path of their own.
	near := slices.DeleteFunc(slices.Clone(usable), func(p *placement) bool { return p.far })
	cards := slices.Concat(near, slices.Repeat(usable[:1], len(near)/2+1))
	p.anyFamily = deck[fixtures.Family]{cards: p.families, random: p.random}
	p.sharpFamily = deck[fixtures.Family]{cards: p.sharp, random: p.random}
	p.anyPlacement = deck[*placement]{cards: cards, random: p.random}
	return p
}

func (s *search) smallest() (trial, error) {
	var sizes fixtures.Shape
	for _, shape := range s.c.options.Shapes {
		if sizes == nil && s.sizer.placed(s.folded(shape), nil) != nil {
			sizes = s.folded(shape)
		}
	}
	if len(s.c.options.Shapes) == 0 {
		sizes = s.sizer.fit(s.shape(1, 1), s.rank()-1)
	}
	switch {
	case s.space.err != nil:
		return trial{}, s.space.err
	case sizes != nil:
		return trial{sizes: sizes, family: s.families[0], place: s.sizer.placed(sizes, nil)}, nil
	case len(s.c.options.Shapes)+len(s.c.options.Layouts) > 0:
		return trial{}, fmt.Errorf("%w: %s", errUnclaimed, s.claim())
	}
	return trial{}, fmt.Errorf("%s: no sizes were found for which where=%v holds; name some with --shape", s.Place(), s.Where)
}

func (s *space) claim() string {
	if s.Where == nil {
		return "sizes start at 1, and end at 2^30 or 2^33 elements"
	}
	return "it has where=" + s.Where.String()
}

// folded gives a user's shape the operation's rank, by multiplying or adding outer axes.
func (s *space) folded(shape fixtures.Shape) fixtures.Shape {
	return golden.Fold(shape, s.rank())
}

// reserveVariants spends the cap on compiles across the range of sizes, before the smallest sizes can use it up.
func (s *search) reserveVariants() {
	for _, last := range []int{1000, 33, 4100, 200, 16000, 20, 100, 2000, 500, 5} {
		if sizes := s.sizer.fit(s.shape(1, last), s.rank()-1); sizes != nil && len(s.c.options.Shapes) == 0 {
			s.hasVariant(trial{sizes: sizes, place: s.sizer.placed(sizes, nil)})
		}
	}
}

func (s *search) hasVariant(t trial) bool {
	// A constant that cannot be computed is reported by running the trial.
	constants, err := s.constants(t)
	return err != nil || s.builder.reserve(s.ctx, constants, s.compiles) != nil
}

func (s *search) startOld(smallest trial) error {
	old, err := s.c.predecessor()
	if err != nil {
		return err
	}
	s.old = newRig(s.ctx, old, s.dev)
	s.old.maxWork, s.old.Range, s.old.Scalars = s.rig.maxWork, s.Range, s.Scalars
	kernel, err := s.old.variant(smallest)
	if err == nil {
		s.old.learnWidths(kernel.widths)
	}
	return err
}

// weight guesses what it costs to run a trial whole, in elements.
func (s *search) weight(t trial) int {
	const warpWeight, warpSize = 48, 32
	config, _ := s.config(t)
	warps := 0.0
	if isEmulator(s.dev) {
		warps = float64(config.Grid[0]) * float64(config.Grid[1]) * float64(config.Grid[2]) * float64(config.Block.Count()+warpSize-1) / warpSize
	}
	rows := 0.0
	if s.rank() > 1 && isEmulator(s.dev) {
		rows = float64(s.elements(with(t.sizes, s.last(), 1)))
	}
	return s.work(t.sizes) + int(min(max(warps*warpWeight, rows*float64(s.rowWeight)), maxElements))
}

// list is the trials of a stage.
type list struct {
	*search
	trials []trial
	// keep is the axis that the stage is about, and limit the greatest weight that it runs whole.
	keep, limit int
}

func (s *search) list(keep int) *list {
	l := &list{search: s, keep: keep, limit: s.whole}
	if !isEmulator(s.dev) {
		l.limit *= 4
	}
	return l
}

// add plans a trial at the claimed sizes nearest to those wanted, in the next placement.
func (l *list) add(wanted fixtures.Shape, family fixtures.Family) {
	l.addPlaced(wanted, family, l.anyPlacement.deal())
}

func (l *list) addPlaced(wanted fixtures.Shape, family fixtures.Family, place *placement) {
	sizes := l.sizer.fit(wanted, l.keep)
	if sizes == nil {
		return
	}
	t, ok := l.runnable(trial{sizes: sizes, family: family, place: l.sizer.placed(sizes, place)}, l.limit)
	key := plannedKey{t.sizes.String(), t.family, t.place}
	if !ok || l.planned[key] {
		return
	}
	if !l.hasVariant(t) {
		l.leaveOut(fmt.Sprintf("sizes that need more than %d compiles", l.compiles))
		return
	}
	l.planned[key], l.trials = true, append(l.trials, t)
}

// runnable makes a trial that weighs more than limit a sampled one, and reports whether the device can run it.
func (s *search) runnable(t trial, limit int) (trial, bool) {
	t.sampled = false
	if t.place.far || s.weight(t) <= limit && s.extent(t) <= 4*limit {
		return t, true
	}
	t.place, t.sampled = contiguous, true
	return t, isEmulator(s.dev) && slices.Contains(s.sizer.usable, contiguous) && s.claims(t) && s.perBlock(t) <= mostPerBlock
}
