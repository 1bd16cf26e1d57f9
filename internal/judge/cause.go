package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

// evidence is what a cause is guessed from: mismatches from all over the tensor, and the worst of them.
type evidence struct {
	*job
	examples []Element
	worst    *Element
}

// A detector returns the cause that it knows, or "".
type detector func(*evidence) string

// detectorsOf holds what is known of particular operations. It is asked before the general detectors.
var detectorsOf = map[string][]detector{
	"softmax": {softmaxNonFinite, softmaxRowSum},
	"fma":     {unfusedProduct},
}

var generalDetectors = []detector{onlyBits, nonFinite, allZero, copiedInput, singlePrecision, towardZero, commonFactor, largeInputs}

func (j *job) cause(tallies []tally, worst *Element) string {
	const mostExamples = 256
	var all []Element
	for i := range tallies {
		if w := tallies[i].wrong; w != nil {
			all = append(all, w.examples...)
		}
	}
	ev := &evidence{job: j, worst: worst}
	for i := 0; i < len(all); i += len(all)/mostExamples + 1 {
		ev.examples = append(ev.examples, all[i])
	}
	ev.examples = append(ev.examples, *worst)

	for _, detect := range slices.Concat(detectorsOf[j.want.Op], generalDetectors) {
		if cause := detect(ev); cause != "" {
			return cause
		}
	}
	return ""
}

func (ev *evidence) all(holds func(Element) bool) bool {
	return !slices.ContainsFunc(ev.examples, func(e Element) bool { return !holds(e) })
}

// several reports whether there are enough examples for a pattern not to be chance.
func (ev *evidence) several() bool { return len(ev.examples) > 8 }

// hasInputs reports whether the reference has n inputs or more, each with an element for each of the output's.
func (ev *evidence) hasInputs(n int) bool {
	return len(ev.want.Inputs) >= n && !slices.ContainsFunc(ev.want.Inputs, func(t *fixtures.Tensor) bool {
		return t.Err() != nil || !slices.Equal(t.Shape, ev.want.Shape)
	})
}

func (ev *evidence) input(k int, e Element) float64 {
	return ev.want.Inputs[k].At(ev.want.Shape.Index(e.Flat)...)
}

func onlyBits(ev *evidence) string {
	if ev.all(func(e Element) bool { return e.Error == 0 }) {
		return "the values are equal, but differ in the sign of a zero or the bits of a NaN"
	}
	return ""
}

func nonFinite(ev *evidence) string {
	switch e := ev.worst; {
	case finite(e.Got) && finite(e.Want):
		return ""
	case math.IsNaN(e.Want):
		return "fmaxf, fminf and comparisons drop a NaN"
	case finite(e.Got):
		return cmp.Or(largeInputs(ev), "look for a clamp or a conversion that saturates")
	case math.IsNaN(e.Got):
		return join(largeInputs(ev), "look for inf - inf, inf / inf, 0 * inf, 0 / 0, or the root or logarithm of a negative value")
	}
	return join(largeInputs(ev), "look for an intermediate that overflows, or a division by zero")
}

func join(observation, advice string) string {
	return strings.TrimPrefix(observation+"; "+advice, "; ")
}

func allZero(ev *evidence) string {
	if ev.all(func(e Element) bool { return e.Got == 0 }) {
		return "the wrong elements are zero"
	}
	return ""
}

func copiedInput(ev *evidence) string {
	for k := range ev.want.Inputs {
		if ev.several() && ev.hasInputs(k+1) && ev.all(func(e Element) bool { return e.Got == ev.input(k, e) }) {
			return fmt.Sprintf("the wrong elements equal input %d", k)
		}
	}
	return ""
}

func singlePrecision(ev *evidence) string {
	if ev.want.DType == fixtures.Float64 && ev.all(func(e Element) bool {
		return e.Got == float64(float32(e.Got)) && e.Want != float64(float32(e.Want))
	}) && slices.ContainsFunc(ev.examples, func(e Element) bool { return e.Error < 1e-6*math.Abs(e.Want) }) {
		return "the results have only float32 precision; look for a float variable, or a function such as fmaf or sinf"
	}
	return ""
}

func towardZero(ev *evidence) string {
	if ev.want.DType.IsFloat() && ev.several() && ev.all(func(e Element) bool { return e.ULPs <= 1 && math.Abs(e.Got) < math.Abs(e.Want) }) {
		return "each is one step toward zero; " + truncationAdvice(ev.want.DType)
	}
	return ""
}

func commonFactor(ev *evidence) string {
	factor := ev.worst.Got / ev.worst.Want
	if ev.several() && finite(factor) && ev.all(func(e Element) bool {
		return math.Abs(e.Got-factor*e.Want) < 0.1*min(e.Error, math.Abs(e.Got))
	}) {
		return fmt.Sprintf("the wrong elements are about %s times what is due", apartFromOne(factor))
	}
	return ""
}

// apartFromOne prints x with enough digits to show how it differs from 1.
func apartFromOne(x float64) string {
	digits := 2 + min(max(-math.Floor(math.Log10(math.Abs(x-1)))-float64(oneIf(x < 1)), 0), 15)
	return fmt.Sprintf("%.*g", int(digits), x)
}

func largeInputs(ev *evidence) string {
	if ev.want.ByRow || len(ev.want.Inputs) != 1 || !ev.hasInputs(1) || !ev.want.DType.IsFloat() {
		return ""
	}
	least := math.Inf(1)
	for _, e := range ev.examples {
		least = min(least, math.Abs(ev.input(0, e)))
	}
	if least > math.Pi && finite(least) {
		return fmt.Sprintf("the errors are at large inputs, such as %.6g", ev.input(0, *ev.worst))
	}
	return ""
}

func unfusedProduct(ev *evidence) string {
	round := ev.want.DType.Round
	if ev.hasInputs(3) && ev.all(func(e Element) bool {
		unfused := round(round(float64(ev.input(0, e)*ev.input(1, e))) + ev.input(2, e))
		return e.Got == unfused || math.IsNaN(e.Got) && math.IsNaN(unfused)
	}) {
		return "the product is rounded before the sum; use a fused multiply-add"
	}
	return ""
}
