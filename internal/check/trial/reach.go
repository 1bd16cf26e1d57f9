package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// A sample has fallen short if it wrote nothing past shortReach of an output. It has not if it wrote past fullReach.
const shortReach, fullReach = 0.7, 0.9

// checkReach finds an index that wraps round: blocks from all over the grid leave the end of an output alone, where at a
// smaller size they do not.
func (r *Runner) checkReach(ctx context.Context, v *Verdict, written footprint) error {
	s := r.Space
	if s.reach(v.Sizes, written) > shortReach {
		return nil
	}
	if reaches, err := r.edgeReaches(ctx, v); reaches || err != nil {
		return err
	}
	written, err := r.runBlocks(ctx, v, spread(s.blocks(v.Trial), 8*v.Sample), fillUnwritten)
	if written == nil || s.reach(v.Sizes, written) > shortReach {
		return err
	}
	for sizes := s.smaller(v.Sizes, s.Elements(v.Sizes)/2); sizes != nil; sizes = s.smaller(sizes, s.Elements(sizes)/4) {
		smaller := &Verdict{Trial: v.Trial}
		smaller.Sizes = sizes
		if smaller.Kernel, err = r.Kernel(smaller.Trial); err != nil {
			return err
		}
		control, err := r.runBlocks(ctx, smaller, spread(s.blocks(smaller.Trial), v.Sample), fillUnwritten)
		v.Cost += smaller.Cost
		if control == nil {
			return err
		}
		if s.reach(sizes, control) >= fullReach {
			v.Findings = append(v.Findings, shortfall(s.Op.Outputs[0], s.reach(v.Sizes, written), sizes))
			break
		}
	}
	return nil
}

// edgeReaches serves a grid that is larger than it need be. From its first and from its last block, it bisects each
// dimension for the farthest block that still writes, and reports whether any on the way writes near the end.
func (r *Runner) edgeReaches(ctx context.Context, v *Verdict) (reaches bool, err error) {
	config, _ := r.Space.Config(v.Trial)
	grid := config.Grid
	writes := func(block device.Dim3) bool {
		var written footprint
		written, err = r.runBlocks(ctx, v, []int64{block[0] + grid[0]*(block[1]+grid[1]*block[2])}, fillUnwritten)
		reaches = written == nil || r.Space.reach(v.Sizes, written) > shortReach
		return !reaches && len(written[0]) > 0
	}
	first, last := device.Dim3{}, device.Dim3{grid[0] - 1, grid[1] - 1, grid[2] - 1}
	for _, way := range []struct{ from, beyond device.Dim3 }{{first, grid}, {last, device.Dim3{-1, -1, -1}}} {
		if reaches || !writes(way.from) {
			continue
		}
		busy := way.from
		for dim, idle := range way.beyond {
			for !reaches && max(idle-busy[dim], busy[dim]-idle) > 1 {
				middle := busy
				middle[dim] = (busy[dim] + idle) / 2
				if writes(middle) {
					busy = middle
				} else {
					idle = middle[dim]
				}
			}
		}
	}
	return reaches, err
}

// reach says how far into the first output some blocks wrote, from 0 to 1.
func (s *Space) reach(sizes fixtures.Shape, written footprint) float64 {
	name, runs := s.Op.Outputs[0], written[0]
	if len(runs) == 0 {
		return 0
	}
	last := runs[len(runs)-1]
	return float64(last.offset+int64(len(last.data))) / float64(s.Length(name, sizes)*s.DTypeOf(name).Size())
}

// smaller halves the greatest size until the sizes are claimed and no tensor has more than about that many elements.
// It returns nil if it finds none.
func (s *Space) smaller(sizes fixtures.Shape, elements int) fixtures.Shape {
	const roundest = 1 << 10
	for most := slices.Max(sizes); most > 1; most = slices.Max(sizes) {
		half := most / 2
		sizes = With(sizes, slices.Index(sizes, most), half-half%min(half, roundest))
		if s.Elements(sizes) <= elements && s.Claims(Trial{Sizes: sizes, Place: Contiguous}) {
			return sizes
		}
	}
	return nil
}

func shortfall(output string, reach float64, smaller fixtures.Shape) result.Finding {
	return result.Finding{
		Kind:    result.UnwrittenOutput,
		Message: fmt.Sprintf("nothing is written to the last %.0f%% of %s: an index wraps round, or the grid is too small", 100*(1-reach), output),
		Details: []string{fmt.Sprintf("blocks from all over the grid were run; at shape %v they write to its end", smaller)},
	}
}
