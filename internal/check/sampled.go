package check

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

const (
	// A sample has up to sampleBlocks blocks, and fewer where they have more than sampleElements between them.
	sampleBlocks   = 12
	sampleElements = 1 << 17
	// mostPerBlock is the most elements that a block of a sample may have to work through.
	mostPerBlock = 1<<22 - 1
	// mostRuns is how many stretches of an output are compared.
	mostRuns = 24
	pageCost = 400

	// A sample has fallen short if it wrote nothing past the first share of an output. It has not if it wrote past the second.
	shortReach, fullReach = 0.7, 0.9
)

// unwrittenByte makes NaN in every float type, and an unlikely integer.
const unwrittenByte = 0xff

func (s *space) perBlock(t trial) int {
	config, _ := s.config(t)
	return ceilDiv(s.work(t.sizes), int(max(config.Grid.Count(), 1)))
}

// sample spreads count blocks over a grid, the last among them.
func sample(grid int64, count int) []int64 {
	blocks := []int64{grid - 1}
	for i := range int64(count - 1) {
		blocks = append(blocks, int64(float64(grid-1)*float64(i)/float64(count-1)))
	}
	slices.Sort(blocks)
	return slices.Compact(blocks)
}

func (r *rig) sampleSize(t trial) int { return min(max(sampleElements/r.perBlock(t), 1), sampleBlocks) }

// runSampled runs some blocks over contiguous tensors that are computed on demand, and judges what they write.
//
// Which elements a block should write is not known. But if blocks from all over the grid leave the end of an output
// alone, where at a smaller size they do not, an index has wrapped round or the grid is too small.
func (r *rig) runSampled(v *verdict) error {
	count := r.sampleSize(v.trial)
	reach, err := r.runBlocks(v, count)
	if err != nil || v.failed() != nil || reach > shortReach {
		return err
	}
	if reach, err = r.runBlocks(v, 8*count); err != nil || v.failed() != nil || reach > shortReach {
		return err
	}
	// Asking may note an error, so each trial asks a copy.
	claims := *r.space
	axis := slices.Index(v.sizes, slices.Max(v.sizes))
	for size := v.sizes[axis] / 2; size > 0; size /= 4 {
		smaller := &verdict{trial: v.trial}
		smaller.sizes = with(v.sizes, axis, roundUp(size, min(size, 1<<10)))
		if !claims.claims(smaller.trial) {
			continue
		}
		if smaller.kernel, err = r.variant(smaller.trial); err != nil {
			return err
		}
		whole, err := r.runBlocks(smaller, r.sampleSize(smaller.trial))
		if v.cost += smaller.cost; err != nil || smaller.failed() != nil {
			return err
		}
		if whole >= fullReach {
			v.findings = append(v.findings, shortfall(r.Op.Outputs[0], reach, smaller.sizes))
			break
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

// runBlocks runs a sample, and returns how far into the first output it wrote, from 0 to 1.
func (r *rig) runBlocks(v *verdict, count int) (reach float64, err error) {
	config, err := r.config(v.trial)
	if err != nil {
		return 0, err
	}
	inputs, err := r.inputs(v.trial, fixtures.OnDemand())
	if err != nil {
		return 0, err
	}
	buffers := map[string]any{}
	for _, o := range r.operands {
		fill := fillUnwritten
		if o.input {
			fill = fillFrom(inputs[o.position])
		}
		buffers[o.name] = sparseBuffer(o, r.view(v.trial, o), fill)
	}
	if finished, err := r.launch(v, buffers, sample(config.Grid.Count(), count)); !finished {
		return 1, err
	}
	for i, name := range r.Op.Outputs {
		buffer := buffers[name].(*device.Buffer)
		runs := writtenRuns(buffer)
		v.cost += int64(len(buffer.Sparse.Touched) * len(buffers) * pageCost)
		if last := len(runs) - 1; i == 0 && last >= 0 {
			reach = float64(runs[last].offset+int64(len(runs[last].data))) / float64(buffer.Size())
		}
		if r.judgesValues(v.sizes) {
			references, err := r.referencesFor(v.sizes, inputs)
			if err == nil {
				err = r.compareRuns(v, name, runs, references[i])
			}
			if err != nil {
				return 0, err
			}
		}
	}
	return reach, nil
}

func sparseBuffer(o *operand, v view, fill func(int64, []byte)) *device.Buffer {
	b := &device.Buffer{Name: o.name, Role: o.role(), View: device.View{ItemSize: o.dtype.Size()}}
	for axis, length := range v.shape {
		b.View.Shape, b.View.Strides = append(b.View.Shape, int64(length)), append(b.View.Strides, int64(v.strides[axis]))
	}
	b.Sparse = &device.Sparse{Size: int64(v.extent() * o.dtype.Size()), Fill: fill}
	return b
}

var unwrittenPage = bytes.Repeat([]byte{unwrittenByte}, device.PageSize)

func fillUnwritten(_ int64, page []byte) { copy(page, unwrittenPage) }

func fillFrom(t *fixtures.Tensor) func(int64, []byte) {
	// The buffer has the tensor's size, so every page is in range.
	return func(offset int64, page []byte) { _ = t.ReadBytes(int(offset)/t.DType.Size(), page) }
}

// run is neighbouring elements that were all written.
type run struct {
	offset int64
	data   []byte
}

// writtenRuns lists what differs from a sparse buffer's first contents, in order.
func writtenRuns(b *device.Buffer) (runs []run) {
	item, before := b.View.ItemSize, make([]byte, device.PageSize)
	for _, offset := range slices.Sorted(maps.Keys(b.Sparse.Touched)) {
		page := b.Sparse.Touched[offset]
		b.Sparse.Fill(offset, before[:len(page)])
		for at := 0; at < len(page); at += item {
			start := at
			for at < len(page) && (page[at+item-1] != before[at+item-1] || !bytes.Equal(page[at:at+item], before[at:at+item])) {
				at += item
			}
			switch last := len(runs) - 1; {
			case at == start:
			case last >= 0 && runs[last].offset+int64(len(runs[last].data)) == offset+int64(start):
				runs[last].data = append(runs[last].data, page[start:at]...)
			default:
				runs = append(runs, run{offset + int64(start), page[start:at:at]})
			}
		}
	}
	return runs
}

func (r *rig) compareRuns(v *verdict, name string, runs []run, want *fixtures.Reference) error {
	if len(runs) == 0 {
		return nil
	}
	item := want.DType.Size()
	for _, i := range sample(int64(len(runs)), min(mostRuns, max(2, 8*sampleElements/want.PieceLen()))) {
		got := fixtures.FromBytes(want.DType, runs[i].data, len(runs[i].data)/item)
		if err := r.compare(v, name, got, int(runs[i].offset)/item, want); err != nil || v.failed() != nil {
			return err
		}
	}
	return nil
}
