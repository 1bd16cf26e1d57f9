package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// Computes returns the case's operation and dtype.
func (c *Case) Computes() (fixtures.Operation, fixtures.DType) { return c.directive.Op, c.dtype }

// Label is the kernel with the values of its swept constants, as in "k.cu TILE=4".
func (c *Case) Label() string {
	return strings.Join(append([]string{c.Kernel}, assignments(c.constants)...), " ")
}

// At returns the case with its search confined to one shape.
func (c *Case) At(sizes fixtures.Shape) *Case {
	confined := *c
	confined.subject = &subject{directive: c.directive, text: c.text, source: c.source, options: c.options, siblings: c.siblings, chosen: c.chosen}
	confined.options.Shapes = []fixtures.Shape{sizes}
	return &confined
}

// Verify launches the whole kernel once, on contiguous tensors of its plainest input, and judges it.
func (c *Case) Verify(ctx context.Context, dev device.Device, sizes fixtures.Shape) (*launch.Kernel, []result.Finding, error) {
	r, err := c.newRunner(dev)
	if err != nil {
		return nil, nil, err
	}
	s := r.Space
	t := trial.Trial{Sizes: sizes, Family: s.Families[0], Place: trial.Contiguous}
	claimed := s.Claims(t)
	switch {
	case s.WhereErr() != nil:
		return nil, nil, s.WhereErr()
	case !claimed:
		return nil, nil, fmt.Errorf("%w: %s", trial.ErrUnclaimed, s.Claim())
	case !s.HasReference():
		return nil, nil, errors.New("the directive has only shapes, so nothing shows that the kernel's values are right; add steps or ref")
	case s.Op.Longest == 0 && !s.JudgesValues(sizes):
		return nil, nil, fmt.Errorf("no reference gives the values at shape %v", sizes)
	case !s.JudgesValues(sizes):
		return nil, nil, fmt.Errorf("the values of %s are judged only where %s is at most %d", s.Op.Name, s.Op.Sizes[s.LongestAxis()], s.Op.Longest)
	}
	if err := r.Start(ctx, t); err != nil {
		return nil, nil, err
	}
	defer r.Close()
	v := r.Try(ctx, t)
	if v.Err == nil && v.Fault() == nil && !slices.ContainsFunc(v.Accuracy, func(a result.Accuracy) bool { return a.Elements > 0 }) {
		v.Err = trial.ErrNothingCompared
	}
	return v.Kernel.Kernel, v.Findings, v.Err
}
