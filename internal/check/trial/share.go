package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
)

// Which elements a block should write is not known, but some block must write as many as the grid must on average.

// shareWitnesses is how many blocks must each fall short of that share.
const shareWitnesses = 24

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
