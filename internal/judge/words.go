package judge

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// mostULPs is the greatest error that is worth giving in ULPs. Beyond it the two values have little in common.
const mostULPs = 1 << 20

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
			Message: fmt.Sprintf("%s is too weak for %s: %s would pass", c.Rule, name, c.Weakness),
			Details: []string{plain.Hint("tighten it, or use the default bound")},
		})
	}
	return findings
}

// String returns a short report, of one line for a match.
func (c *Comparison) String() string {
	switch {
	case c.Compared == 0 && c.Skipped > 0:
		return "no element was compared: " + strings.Join(slices.Sorted(maps.Keys(c.notCompared)), "; ")
	case !c.OK():
		return strings.Join(append([]string{c.headline("output")}, c.details("output")...), "\n")
	case c.Stats.MaxULP == 0:
		return fmt.Sprintf("all %d compared elements are equal", c.Compared)
	}
	return fmt.Sprintf("all %d compared elements are within %s (%v)", c.Compared, c.Rule, c.Stats)
}

// Example gives the worst element of a comparison that failed, as in "y[3] is 0, but should be 1".
func (c *Comparison) Example(name string) string {
	e := c.Worst
	return fmt.Sprintf("%s is %s, but should be %s", Subscript(name, e.Index), c.number(e.Got, e.gotRest), c.number(e.Want, e.wantRest))
}

// Subscript names an element, as in "y[2,0]".
func Subscript(name string, index []int) string {
	if len(index) == 0 {
		return name
	}
	return name + strings.ReplaceAll(fmt.Sprint(index), " ", ",")
}

func (c *Comparison) headline(name string) string {
	verb := "are wrong"
	if c.isBitwise {
		verb = "differ"
	}
	line := fmt.Sprintf("%d of the %d elements of %s %s", c.Mismatches, c.Compared, name, verb)
	switch {
	case c.Truncated:
		return name + " is not rounded to nearest"
	case c.Mismatches == 1 && c.Compared == 1:
		return c.Example(name)
	case c.Mismatches == 1:
		return fmt.Sprintf("%s (1 of %d elements)", c.Example(name), c.Compared)
	case c.Mismatches == c.Compared:
		line = fmt.Sprintf("all %d elements of %s %s", c.Compared, name, verb)
	}
	if c.Where != "" {
		line += " (" + c.Where + ")"
	}
	return line
}

func (c *Comparison) details(name string) (lines []string) {
	switch {
	case c.Truncated:
		lines = append(lines, "example: "+c.Example(name))
	case c.Mismatches > 1:
		lines = append(lines, "worst: "+c.Example(name))
	}
	lines = append(lines, c.distance(), c.spread())
	if c.Cause != "" {
		lines = append(lines, plain.Hint("%s", c.Cause))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// distance sets the worst error against its bound, unless the two values have told all.
func (c *Comparison) distance() string {
	e := c.Worst
	if c.Truncated || e.Error == 0 || math.IsInf(e.Error, 0) || !c.DType.IsFloat() && (c.isBitwise || e.Bound == 0) {
		return ""
	}
	text := fmt.Sprintf("that is off by %.3g", e.Error)
	if c.DType.IsFloat() && e.ULPs <= mostULPs {
		text += fmt.Sprintf(" (%s ULP)", plain.Figure(e.ULPs))
	}
	switch {
	case c.isBitwise:
		return text
	case e.Bound == 0:
		return fmt.Sprintf("%s, and %s allows no error", text, c.Rule)
	}
	return fmt.Sprintf("%s, and %s allows %.3g", text, c.Rule, e.Bound)
}

// spread says how the errors of all elements are spread, where that adds to the worst.
func (c *Comparison) spread() string {
	switch s := c.Stats; {
	case c.Mismatches == 1:
	case s.NonFinite == c.Mismatches && s.NonFinite > 0:
		return "each is wrong by a NaN or an infinity"
	case s.NonFinite > 0:
		return fmt.Sprintf("a NaN or an infinity accounts for %d of them", s.NonFinite)
	case c.DType.IsFloat() && s.MaxULP > 0 && s.MaxULP <= mostULPs:
		return "errors of all elements: " + s.String()
	}
	return ""
}

// number prints enough digits to tell the dtype's values apart.
func (c *Comparison) number(value, rest float64) string {
	switch {
	case !c.DType.IsFloat() && value == math.Trunc(value) && math.Abs(value) <= 1<<63:
		return strconv.FormatInt(int64(value)+int64(rest), 10)
	case c.DType == fixtures.Float64 || !c.DType.IsFloat():
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', 2*c.DType.Size()+1, 64)
}
