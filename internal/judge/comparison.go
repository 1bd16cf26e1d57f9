package judge

import (
	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
)

// Comparison is all that one comparison found. It does not depend on the number of cores.
type Comparison struct {
	DType fixtures.DType
	Shape fixtures.Shape
	// Rule names the bound that was applied.
	Rule string
	// Compared counts the elements that were judged, and Skipped those for which any value will do.
	Compared, Skipped int
	// Mismatches counts the elements outside their bound.
	Mismatches int
	// Truncated is true when all are within their bounds, but were rounded one way and not to nearest.
	Truncated bool
	// Worst is the element furthest outside its bound, or an example of truncation. It is nil in a match.
	Worst *Element
	// Where says where the mismatches lie, such as "only the last 13 columns". It is empty if they lie everywhere.
	Where string
	// Cause is what the pattern of errors suggests, if anything.
	Cause string
	// Weakness is a wrong output that the user's own bound would pass, and Slack one that the default bound would.
	Weakness, Slack string
	// Tight is true if the bound is known to pass no such output.
	Tight bool
	Stats Stats

	isBitwise bool
	// errorMap is nil unless there are mismatches.
	errorMap *result.ErrorMap
	ulps     result.Histogram
	// notCompared has Skipped by reason.
	notCompared map[string]int64
}

// Element is one element of a comparison.
type Element struct {
	// Flat is the row-major position, and Index the coordinates.
	Flat      int
	Index     []int
	Got, Want float64
	// Error is |Got-Want|, and ULPs the same in the dtype's steps. Both are +Inf where just one of the two is NaN or infinite.
	Error, ULPs float64
	Bound       float64

	// gotRest and wantRest complete an int64 beyond 2^53.
	gotRest, wantRest float64
}

// OK reports whether the tensor matches.
func (c *Comparison) OK() bool { return c.Mismatches == 0 && !c.Truncated }

// Accuracy returns the statistics as a result holds them.
func (c *Comparison) Accuracy() result.Accuracy {
	return result.Accuracy{
		DType: c.DType.String(), Elements: int64(c.Compared),
		MaxULP: result.Number(c.Stats.MaxULP), MeanULP: result.Number(c.Stats.MeanULP), P99ULP: result.Number(c.Stats.P99ULP),
		BoundUsed: result.Number(c.Stats.BoundUsed), ULPs: c.ulps, NotCompared: c.notCompared,
	}
}
