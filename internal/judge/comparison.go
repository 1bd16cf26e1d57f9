package judge

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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

// Findings returns the mismatch, if there is one, then the warning of a weak tolerance, if there is one.
// The messages call the tensor name. The caller adds the file and the replay command.
func (c *Comparison) Findings(name string) []result.Finding {
	var findings []result.Finding
	if !c.OK() {
		findings = append(findings, result.Finding{
			Kind: result.Mismatch, Message: c.headline(name), Details: c.details(name), Errors: c.picture(name),
		})
	}
	if c.Weakness != "" {
		findings = append(findings, result.Finding{
			Kind: result.WeakTolerance, Warning: true,
			Message: fmt.Sprintf("%s is too weak for %s: %s would pass; tighten it, or use the default bound", c.Rule, name, c.Weakness),
		})
	}
	return findings
}

// Accuracy returns the statistics as a result holds them.
func (c *Comparison) Accuracy() result.Accuracy {
	return result.Accuracy{
		DType: c.DType.String(), Elements: int64(c.Compared),
		MaxULP: result.Number(c.Stats.MaxULP), MeanULP: result.Number(c.Stats.MeanULP), P99ULP: result.Number(c.Stats.P99ULP),
		BoundUsed: result.Number(c.Stats.BoundUsed), ULPs: c.ulps, NotCompared: c.notCompared,
	}
}

// String returns a short report, of one line for a match.
func (c *Comparison) String() string {
	if c.Compared == 0 && c.Skipped > 0 {
		return "no element was compared: " + strings.Join(slices.Sorted(maps.Keys(c.notCompared)), "; ")
	}
	if c.OK() {
		return fmt.Sprintf("all %d compared elements are within %s (%v)", c.Compared, c.Rule, c.Stats)
	}
	return strings.Join(append([]string{c.headline("output")}, c.details("output")...), "\n")
}

func (c *Comparison) headline(name string) string {
	if c.Truncated {
		return fmt.Sprintf("%s is not rounded to nearest: %s", name, c.Cause)
	}
	verb := "are"
	if c.Mismatches == 1 {
		verb = "is"
	}
	line := fmt.Sprintf("%d of %d elements of %s %s outside %s", c.Mismatches, c.Compared, name, verb, c.Rule)
	if c.Where != "" {
		line += " (" + c.Where + ")"
	}
	if c.Cause != "" {
		line += ": " + c.Cause
	}
	return line
}

func (c *Comparison) details(name string) []string {
	e, label := c.Worst, "worst"
	if c.Truncated {
		label = "example"
	}
	index := strings.ReplaceAll(fmt.Sprint(e.Index), " ", ", ")
	return []string{
		fmt.Sprintf("%s: %s%s is %s, want %s: off by %.3g (%.3g ULP), bound %.3g",
			label, name, index, c.number(e.Got, e.gotRest), c.number(e.Want, e.wantRest), e.Error, e.ULPs, e.Bound),
		fmt.Sprintf("errors in %v %v: %v", c.DType, c.Shape, c.Stats),
	}
}

// number prints enough digits to tell the dtype's values apart.
func (c *Comparison) number(value, rest float64) string {
	switch {
	case !c.DType.IsFloat():
		return strconv.FormatInt(int64(value)+int64(rest), 10)
	case c.DType == fixtures.Float64:
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', 2*c.DType.Size()+1, 64)
}
