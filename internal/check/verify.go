package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// ErrUnclaimed is wrapped by the error of Verify for sizes that the directive leaves out.
var ErrUnclaimed = errUnclaimed

// Computes returns the case's operation and dtype.
func (c *Case) Computes() (fixtures.Operation, fixtures.DType) { return c.directive.Op, c.dtype }

// Label is the kernel with the values of its swept constants, as in "k.cu TILE=4".
func (c *Case) Label() string {
	return strings.Join(append([]string{c.Kernel}, assignments(c.constants)...), " ")
}

// At returns the case with its search confined to one shape.
func (c *Case) At(sizes fixtures.Shape) *Case {
	confined := *c
	confined.subject = &subject{directive: c.directive, text: c.text, options: c.options, siblings: c.siblings, chosen: c.chosen}
	confined.options.Shapes = []fixtures.Shape{sizes}
	return &confined
}

// Verify launches the whole kernel once, on contiguous tensors of its plainest input, and judges it.
func (c *Case) Verify(ctx context.Context, dev device.Device, sizes fixtures.Shape) (*launch.Kernel, []result.Finding, error) {
	r := newRig(ctx, c, dev)
	t := trial{sizes: sizes, family: r.Families[0], place: contiguous}
	claimed := r.claims(t)
	switch {
	case r.err != nil:
		return nil, nil, r.err
	case !claimed:
		return nil, nil, fmt.Errorf("%w: %s", errUnclaimed, r.claim())
	case !r.judgesValues(sizes):
		return nil, nil, fmt.Errorf("the values of %s are judged only up to %d columns", r.Op.Name, r.Op.Longest)
	}
	v := r.try(t)
	if v.kernel == nil {
		return nil, nil, v.err
	}
	trigger := &result.Trigger{DType: c.dtype.String(), Shape: sizes.String(), Input: string(t.family), Layout: string(t.place.layout)}
	for i := range v.findings {
		v.findings[i].Trigger, v.findings[i].Replay = trigger, c.replay(dev.Info().ID, trigger)
	}
	if v.err == nil && v.failed() == nil && len(v.accuracy) == 0 {
		v.err = fmt.Errorf("no output of %s was compared with a reference", c.Label())
	}
	return v.kernel.Kernel, v.findings, v.err
}
