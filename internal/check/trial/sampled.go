package trial

import (
	"context"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
)

const (
	// A sample compares up to mostRuns stretches of an output, and fewer where their references would cost more than runsCost.
	mostRuns = 24
	runsCost = 1 << 19
)

// spread chooses count of n things at even steps, the first and the last among them. Of one, it chooses the last.
func spread(n int64, count int) []int64 {
	chosen := []int64{n - 1}
	for i := range int64(count - 1) {
		chosen = append(chosen, int64(float64(n-1)*float64(i)/float64(count-1)))
	}
	slices.Sort(chosen)
	return slices.Compact(chosen)
}

// footprint has, for each output, the runs of elements that some blocks wrote.
type footprint [][]run

// runSampled runs some blocks over contiguous tensors that are computed on demand, and judges what they write.
func (r *Runner) runSampled(ctx context.Context, v *Verdict) error {
	blocks := spread(r.Space.blocks(v.Trial), v.Sample)
	written, err := r.runBlocks(ctx, v, blocks, fillUnwritten)
	if written == nil {
		return err
	}
	v.written = written
	if err := r.compareFootprint(v, written); err != nil || v.Fault() != nil {
		return err
	}
	for output := range written {
		if err := r.checkShare(ctx, v, output, written[output], len(blocks)); err != nil || v.Fault() != nil {
			return err
		}
	}
	return r.checkReach(ctx, v, written)
}

func (s *Space) blocks(t Trial) int64 {
	config, _ := s.Config(t) // The launch reports it.
	return max(config.Grid.Count(), 1)
}

// runBlocks returns nil if the launch did not finish. fill gives the first contents of outputs.
func (r *Runner) runBlocks(ctx context.Context, v *Verdict, blocks []int64, fill func(int64, []byte)) (footprint, error) {
	s := r.Space
	inputs, err := r.Inputs(v.Trial, fixtures.OnDemand())
	if err != nil {
		return nil, err
	}
	buffers := map[string]any{}
	pages := pageCounter{seen: map[[2]int64]bool{}}
	for _, o := range s.operands {
		contents := fill
		if o.input {
			contents = fillFrom(inputs[o.position])
		}
		buffers[o.name] = sparseBuffer(o, s.view(v.Trial, o), pages.counting(o.position, contents))
	}
	if finished, err := r.launch(ctx, v, buffers, device.Emulation{Blocks: blocks}); !finished {
		return nil, err
	}
	v.Cost += int64(len(pages.seen)) * pageCost
	var written footprint
	for _, name := range s.Op.Outputs {
		written = append(written, writtenRuns(buffers[name].(*device.Buffer)))
	}
	return written, nil
}

func (r *Runner) compareFootprint(v *Verdict, written footprint) error {
	s := r.Space
	if v.accumulates || !s.JudgesValues(v.Sizes) {
		return nil
	}
	inputs, err := r.Inputs(v.Trial, fixtures.OnDemand())
	if err != nil {
		return err
	}
	references, err := r.References(v, inputs)
	if err != nil {
		return err
	}
	for i, name := range s.Op.Outputs {
		if err := r.compareRuns(v, name, written[i], references[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) compareRuns(v *Verdict, name string, runs []run, want *fixtures.Reference) error {
	if len(runs) == 0 {
		return nil
	}
	// An element's reference makes all the inputs that it depends on anew.
	item, inputsEach := want.DType.Size(), max(r.Space.terms(v.Sizes)/want.Shape.Len(), 1)
	if r.Space.Op.Work != nil {
		// Such work counts the making of inputs already.
		inputsEach = max(inputsEach*elementsPerCost/termsPerCost, 1)
	}
	length := len(runs[0].data) / item
	if want.ByRow {
		length = max(length, want.Shape.Cols())
	}
	count := min(max(runsCost*elementsPerCost/(length*inputsEach), 2), mostRuns)
	for _, i := range spread(int64(len(runs)), count) {
		got := fixtures.FromBytes(want.DType, runs[i].data, len(runs[i].data)/item)
		v.Cost += int64(got.Len() * (inputsEach - 1) / elementsPerCost)
		if err := r.compare(v, name, got, int(runs[i].offset)/item, want); err != nil || v.Fault() != nil {
			return err
		}
	}
	return nil
}
