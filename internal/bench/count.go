package bench

import (
	"context"
	"errors"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// Count checks the providers on the emulator, and gives the exact counts of those that are right.
func (c *Case) Count(ctx context.Context, emulator device.Device) result.Case {
	r := c.start(emulator)
	if CanTime(emulator) {
		return r.finish(errors.New("only the emulator counts"))
	}
	err := r.admit(ctx, true)
	for _, e := range r.passed() {
		e.Lines = e.lines()
	}
	return r.finish(err)
}

func (e *entrant) lines() []result.LineCounts {
	var lines []result.LineCounts
	for _, c := range e.recorded.counts {
		quoted := []result.Finding{{File: c.File, Line: c.Line}}
		if e.kernel != nil {
			e.kernel.Annotate(quoted)
		}
		c.File, c.Source = quoted[0].File, quoted[0].Source
		lines = append(lines, c)
	}
	return lines
}
