package check

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
)

// bandEnds are the same for every case, so that the cases of a kernel line up in a grid.
var bandEnds = []int{1, 32, 128, 256, 1024, 4096, 32768}

// outcomes counts the trials by the user's shapes, or else by bands of the last size.
func (s *search) outcomes() (outcomes []result.Outcome) {
	of := func(t trial) *result.Outcome {
		shapes := s.band(t)
		at := slices.IndexFunc(outcomes, func(o result.Outcome) bool { return o.Shapes == shapes })
		if at < 0 {
			at, outcomes = len(outcomes), append(outcomes, result.Outcome{Shapes: shapes})
		}
		return &outcomes[at]
	}
	passed := s.judged
	if s.failure != nil && len(passed) > 0 {
		// The search ends with the trial that failed, which may since have been shrunk.
		first := passed[len(passed)-1]
		passed = passed[:len(passed)-1]
		of(first).Failed++
		if len(s.c.options.Shapes) == 0 && first.String() != s.failure.String() {
			of(s.failure.trial).Failed++
		}
	}
	for _, t := range passed {
		of(t).Passed++
	}
	return outcomes
}

func (s *search) band(t trial) string {
	if len(s.c.options.Shapes) > 0 {
		return t.sizes.String()
	}
	name := s.Op.Sizes[s.last()]
	switch at, _ := slices.BinarySearch(bandEnds, t.sizes.Cols()); at {
	case 0:
		return name + " 1"
	case len(bandEnds):
		return fmt.Sprintf("%s %d+", name, bandEnds[at-1]+1)
	default:
		return fmt.Sprintf("%s %d–%d", name, bandEnds[at-1]+1, bandEnds[at])
	}
}
