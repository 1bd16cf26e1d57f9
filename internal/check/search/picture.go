package search

import (
	"context"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
)

// leastPattern is the fewest elements in which a heat map can show a pattern.
const leastPattern = 32

// enlargePictures gives the mismatches of a failure that was shrunk to a few elements the heat maps of one larger trial.
func (s *Search) enlargePictures(ctx context.Context) {
	const rows, width = 8, 100
	p, failure := s.planner, s.Log.Failure
	isTiny := func(f result.Finding) bool { return f.Errors != nil && f.Errors.Rows*f.Errors.Cols < leastPattern }
	if failure == nil || len(p.options.Shapes) > 0 || s.Log.MayHang || !slices.ContainsFunc(failure.Findings, isTiny) {
		return
	}
	t, wanted := failure.Trial, p.shape(rows, width)
	for axis, size := range t.Sizes {
		wanted[axis] = max(wanted[axis], size)
	}
	if t.Sizes = p.sizer.fit(wanted, p.finest()); t.Sizes == nil || !p.space.Claims(t) {
		return
	}
	t, ok := p.runnable(t, p.effort.whole)
	if !ok || t.Sample > 0 || !s.runner.Reserve(t, p.effort.compiles+extraCompiles) {
		return
	}
	larger := s.runner.Try(ctx, t)
	s.Log.NoteHang(larger)
	for i, small := range failure.Findings {
		for _, f := range larger.Findings {
			if isTiny(small) && f.Errors != nil && f.Errors.Tensor == small.Errors.Tensor &&
				f.Errors.Rows*f.Errors.Cols > small.Errors.Rows*small.Errors.Cols {
				f.Errors.Shape = t.Sizes.String()
				failure.Findings[i].Errors = f.Errors
			}
		}
	}
}
