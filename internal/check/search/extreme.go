package search

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/directive"
)

// A fault that needs an extreme size or value is reported only once ordinary trials have passed, and with the key that
// leaves it out of the kernel's claim.

// Ordinary trials have no size above ordinarySize, and no storage of more than ordinaryElements.
const ordinarySize, ordinaryElements = 1 << 16, 1 << 24

func (p *planner) isExtremeFamily(family fixtures.Family) bool {
	return family != p.families[0] && directive.IsExtreme(family)
}

func (p *planner) isExtreme(t trial.Trial) bool {
	return p.isExtremeFamily(t.Family) || p.isExtremeSize(t)
}

// isExtremeSize leaves the user's own shapes alone. Any launch that is too large for the hardware is extreme.
func (p *planner) isExtremeSize(t trial.Trial) bool {
	if len(p.options.Shapes) > 0 {
		return false
	}
	return t.Place.Far || slices.Max(t.Sizes) > ordinarySize || p.space.Extent(t) > ordinaryElements ||
		p.runner.IsRefused(t) && p.costs.blocks(t)*int64(slices.Max(t.Sizes)) > ordinaryLaunch
}

// ordinaryLaunch keeps an empty grid or block at a small size from counting as a limit of the hardware.
const ordinaryLaunch = 1 << 10

// offerExclusion adds the key that excludes a shrunk failure to its findings. With overflows it excludes huge tensors too.
func (p *planner) offerExclusion(v *trial.Verdict, overflows bool) {
	fault := v.Fault()
	switch {
	case fault.Kind == result.IndexOverflow:
		// Its hint has the key.
	case overflows:
		key := p.space.WhereAlso(p.smaller(v) + "&&" + p.space.Shorter(trial.OverflowElements))
		fault.Details = append(fault.Details,
			"smaller sizes pass, but an index also overflows past 2^31 elements; if the kernel is meant for neither, say so with "+key)
	case p.isExtremeSize(v.Trial):
		fault.Details = append(fault.Details, "smaller sizes pass; if the kernel is not meant for this one, say so with "+p.space.WhereAlso(p.smaller(v)))
	case p.space.Exclusion(v.Family) != "":
		fault.Details = append(fault.Details, "ordinary values pass; if the kernel is not meant for these, say so with "+p.space.Exclusion(v.Family))
	}
}

// smaller is the condition that leaves out the sizes of a shrunk failure.
func (p *planner) smaller(v *trial.Verdict) string {
	if limit := p.runner.LaunchLimit(v.Trial); limit != "" {
		return limit
	}
	extent, longest := p.space.Extent(v.Trial), slices.Max(v.Sizes)
	if v.Has(result.BadLaunch) || !v.Place.Far && extent <= ordinaryElements {
		return fmt.Sprintf("%s<%d", p.space.Op.Sizes[slices.Index(v.Sizes, longest)], longest)
	}
	// A sample sees an index wrap only some way past the power of two at which it does.
	return p.space.Shorter(1 << (bits.Len(uint(extent)) - 1))
}
