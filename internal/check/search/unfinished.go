package search

import (
	"context"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/device"
)

// A trial that runs out of work may just be slow. If the work instead jumps from one size to the next, the kernel may
// never end, and that is no pass.

const (
	// workJump is the factor by which the work must outgrow its prediction, and that of a neighbouring size.
	workJump = 16
	// anyKernelFinishes is a number of elements, and leastWorkLimit the work that any launch may take.
	anyKernelFinishes = 256
	leastWorkLimit    = 1 << 16
)

func (s *Search) commitUnfinished(ctx context.Context, v *trial.Verdict) {
	p := s.planner
	s.spent += v.MaxWork
	var err error
	switch {
	case !p.runner.Emulates() && p.space.Elements(v.Sizes) > 2*ordinaryElements:
	case errors.Is(v.Err, device.ErrTimeout) || p.space.Elements(v.Sizes) <= anyKernelFinishes:
		err = fmt.Errorf("at %v: %w; at so small a size it may never end", v.Trial, v.Err)
	case len(p.options.Shapes) > 0:
		s.Log.MayHang = true
		s.err = fmt.Errorf("at %v: %w", v.Trial, v.Err)
	default:
		err = p.findJump(ctx, v.Trial)
	}
	if err == nil {
		s.tooSlow = append(s.tooSlow, v.Trial)
		return
	}
	s.Log.MayHang = true
	if p.isUnclaimed(v.Family) {
		p.leaveOut(fmt.Sprintf("inputs: %s, on which the kernel does not finish", v.Family))
		return
	}
	s.halt(err)
}

// findJump bisects each size for the edge between trials that take the predicted work and trials that do not.
// It returns an error unless the trial just past that edge finishes.
func (p *planner) findJump(ctx context.Context, slow trial.Trial) error {
	var before *trial.Verdict
	for axis := range slow.Sizes {
		for low := 0; low+1 < slow.Sizes[axis] && ctx.Err() == nil; {
			middle := (low + slow.Sizes[axis]) / 2
			t := slow
			t.Sizes = trial.With(slow.Sizes, axis, p.sizer.snapDown(axis, middle))
			t.MaxWork = min(slow.MaxWork, leastWorkLimit+int64(workJump*p.costs.work(t)*p.costs.share(t)))
			if t.Sizes[axis] <= low || t.Sizes[axis] >= slow.Sizes[axis] || !p.space.Claims(t) {
				low = middle
			} else if v := p.runner.Try(ctx, t); errors.Is(v.Err, device.ErrWorkLimit) {
				slow.Sizes = t.Sizes
			} else {
				low, before = middle, v
			}
		}
	}
	if before != nil {
		slow.MaxWork = max(slow.MaxWork, workJump*before.Work)
	}
	v := p.runner.Try(ctx, slow)
	switch {
	case !errors.Is(v.Err, device.ErrWorkLimit):
		return nil
	case before == nil:
		return fmt.Errorf("at %v: %w; at so small a size it may never end", slow, v.Err)
	}
	return fmt.Errorf("at %v the kernel may never end: it ran %d warp instructions without finishing, though shape %v takes %d",
		slow, slow.MaxWork, before.Sizes, before.Work)
}
