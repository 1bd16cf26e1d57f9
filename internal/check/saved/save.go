package saved

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/tensorfile"
)

const mostSavedElements = 1 << 25

// Save runs a trial of the named case again, and writes its inputs and scalars, what the kernel left in each output,
// and what it should have. from is the saved case that the trial came from, or nil.
func Save(ctx context.Context, path, name string, r *trial.Runner, t trial.Trial, from *Fit) error {
	s := r.Space
	if t.Sample > 0 || t.Place.Far || s.Elements(t.Sizes) > mostSavedElements {
		return errors.New("the tensors are too large")
	}
	inputs, err := r.Inputs(t)
	if err != nil {
		return err
	}
	v, tensors := r.Try(ctx, t), map[string]*fixtures.Tensor{}
	for i, name := range s.Op.Inputs {
		tensors[name] = inputs[i]
	}
	for name, value := range t.Scalars {
		tensors[name] = fixtures.FromFloat64s(fixtures.Float64, []float64{value})
	}
	var references []*fixtures.Reference
	if s.JudgesValues(t.Sizes) {
		if references, err = r.References(v, inputs); err != nil {
			return err
		}
	}
	for i, name := range s.Op.Outputs {
		if got := v.Tensors[name]; got != nil && !got.Blank() {
			tensors[name+".got"] = got
		}
		if references != nil {
			tensors[name+Want] = references[i].Tensor()
		}
	}
	if from != nil {
		maps.Copy(tensors, from.Scalars())
	}
	metadata := map[string]string{"case": name, "trial": s.Describe(t), "seed": fmt.Sprint(r.Seed), LayoutKey: string(t.Place.Layout)}
	return tensorfile.Write(path, tensors, metadata)
}
