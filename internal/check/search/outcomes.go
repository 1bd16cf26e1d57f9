package search

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/trial"
)

// bandEnds are the same for every case, so that the cases of a kernel line up in a grid.
var bandEnds = []int{1, 32, 128, 256, 1024, 4096, 32768}

// outcomes counts the trials by the user's shapes, or else by bands of the finest size.
func (s *Search) outcomes() (outcomes []result.Outcome) {
	of := func(t trial.Trial) *result.Outcome {
		shapes := s.planner.band(t)
		at := slices.IndexFunc(outcomes, func(o result.Outcome) bool { return o.Shapes == shapes })
		if at < 0 {
			at, outcomes = len(outcomes), append(outcomes, result.Outcome{Shapes: shapes})
		}
		return &outcomes[at]
	}
	isAmong := func(t trial.Trial, others []trial.Trial) bool {
		return slices.ContainsFunc(others, func(other trial.Trial) bool { return other.Place == t.Place && other.String() == t.String() })
	}
	failed := s.failed
	if failure := s.Log.Failure; failure != nil && !isAmong(failure.Trial, failed) {
		failed = append(slices.Clip(failed), failure.Trial)
	}
	for _, t := range failed {
		of(t).Failed++
	}
	for _, t := range s.Log.Judged {
		if !isAmong(t, failed) {
			of(t).Passed++
		}
	}
	return outcomes
}

func (p *planner) band(t trial.Trial) string {
	if len(p.options.Shapes) > 0 {
		return t.Sizes.String()
	}
	name := p.space.Op.Sizes[p.finest()]
	switch at, _ := slices.BinarySearch(bandEnds, t.Sizes[p.finest()]); at {
	case 0:
		return name + " 1"
	case len(bandEnds):
		return fmt.Sprintf("%s %d+", name, bandEnds[at-1]+1)
	default:
		return fmt.Sprintf("%s %d–%d", name, bandEnds[at-1]+1, bandEnds[at])
	}
}
