package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
)

// Which elements a block should write is not known, but a sample can still fall short in two ways. Its blocks may each
// write less than the grid must on average, or they may all leave the end of an output alone.

const (
	// shareWitnesses is how many blocks must each fall short of their share.
	shareWitnesses = 24
	// A sample has fallen short if it wrote nothing past shortReach of an output. It has not if it wrote past fullReach.
	shortReach, fullReach = 0.7, 0.9
)

// checkShare looks for a block that writes its share of an output, of which a sample of count blocks wrote runs.
func (r *Runner) checkShare(ctx context.Context, v *Verdict, output int, runs []run, count int) error {
	s := r.Space
	name, grid := s.Op.Outputs[output], s.blocks(v.Trial)
	length, item := int64(s.Length(name, v.Sizes)), int64(s.DTypeOf(name).Size())
	share := (length + grid - 1) / grid
	// In place, an element that was written can look like one that was not.
	if slices.Contains(s.Op.Inputs, name) || bytesOf(runs)/item > (share-1)*int64(count) {
		return nil
	}
	var busiest int64
	for _, block := range witnesses(grid) {
		written, err := r.countWrites(ctx, v, output, block, share*item)
		busiest = max(busiest, written/item)
		if err != nil || written < 0 || busiest >= share {
			return err
		}
	}
	// Of several outputs, one may come from a few blocks of its own.
	if busiest == 0 && len(s.Op.Outputs) > 1 {
		return nil
	}
	// Where work is dealt out unevenly, the few blocks with a unit more than the others may not be among the witnesses.
	if uneven, err := r.isUneven(ctx, v, output, busiest*item); err != nil || uneven && busiest > share*9/10 {
		return err
	}
	v.Findings = append(v.Findings, result.Finding{
		Kind: result.UnwrittenOutput,
		Message: fmt.Sprintf("no block writes more than %d elements of %s, so %d blocks leave at least %d of its %d unwritten",
			busiest, name, grid, length-busiest*grid, length),
		Details: []string{fmt.Sprintf("%d blocks from all over the grid were run", len(witnesses(grid)))},
	})
	return nil
}

// witnesses has the first and the last block, then others at steps of the golden ratio, which share no period with the grid.
func witnesses(grid int64) []int64 {
	const goldenRatio = 0.6180339887498949
	if grid <= shareWitnesses {
		return spread(grid, shareWitnesses)
	}
	blocks := []int64{0, grid - 1}
	for i := 1; len(blocks) < shareWitnesses; i++ {
		turns := float64(i) * goldenRatio
		if block := int64((turns - float64(int64(turns))) * float64(grid)); !slices.Contains(blocks, block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// isUneven reports whether any witness but the last block writes some bytes of an output, and fewer than most.
func (r *Runner) isUneven(ctx context.Context, v *Verdict, output int, most int64) (bool, error) {
	grid := r.Space.blocks(v.Trial)
	if grid <= shareWitnesses {
		return false, nil
	}
	blocks := slices.Sorted(slices.Values(witnesses(grid)))
	for _, block := range blocks[:len(blocks)-1] {
		written, err := r.countWrites(ctx, v, output, block, most)
		if err != nil || written > 0 && written < most {
			return true, err
		}
	}
	return false, nil
}

// countWrites returns how many bytes of an output one block writes, or -1 if it does not finish.
// Below enough, it runs the block again over zeros, since a result may look like unwritten memory.
func (r *Runner) countWrites(ctx context.Context, v *Verdict, output int, block, enough int64) (int64, error) {
	first, err := r.runBlocks(ctx, v, []int64{block}, fillUnwritten)
	if first == nil {
		return -1, err
	}
	if written := bytesOf(first[output]); written >= enough {
		return written, nil
	}
	second, err := r.runBlocks(ctx, v, []int64{block}, func(_ int64, page []byte) { clear(page) })
	if second == nil {
		return -1, err
	}
	return bytesOf(slices.Concat(first[output], second[output])), nil
}

// bytesOf counts the bytes that lie in any of the runs.
func bytesOf(runs []run) (bytes int64) {
	slices.SortFunc(runs, func(a, b run) int { return int(a.offset - b.offset) })
	var end int64
	for _, r := range runs {
		start := max(r.offset, end)
		end = max(end, r.offset+int64(len(r.data)))
		bytes += max(end-start, 0)
	}
	return bytes
}

// checkReach finds an index that wraps round: blocks from all over the grid leave the end of an output alone, where at a
// smaller size they do not.
func (r *Runner) checkReach(ctx context.Context, v *Verdict, written footprint) error {
	s := r.Space
	if s.reach(v.Sizes, written) > shortReach {
		return nil
	}
	written, err := r.runBlocks(ctx, v, spread(s.blocks(v.Trial), 8*v.Sample), fillUnwritten)
	if written == nil || s.reach(v.Sizes, written) > shortReach {
		return err
	}
	for sizes := s.smaller(v.Sizes, s.Elements(v.Sizes)/2); sizes != nil; sizes = s.smaller(sizes, s.Elements(sizes)/4) {
		smaller := &Verdict{Trial: v.Trial}
		smaller.Sizes = sizes
		if smaller.Kernel, err = r.Kernel(ctx, smaller.Trial); err != nil {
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
