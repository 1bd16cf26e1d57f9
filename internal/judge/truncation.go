package judge

import (
	"fmt"
	"math"

	"github.com/kspec-go/kspec/fixtures"
)

// The test for truncation. docs/tolerances.md gives the reasons for these numbers.
const (
	// sampleSize is roughly how many elements of a large tensor are looked at.
	sampleSize = 4096
	// margin is how far from a value of the dtype, in ULPs, an exact result must lie to show which way it was rounded.
	margin = 1.0 / 64
	// Of leastSample such elements or more, leastAgreement must be rounded one way, and leastMoved differ from the nearest.
	leastSample    = 256
	leastAgreement = 0.98
	leastMoved     = 0.25
	// Those that differ must have this many distinct values, and lie in this many rows.
	leastValues = 64
	leastRows   = 8
)

var directions = [...]string{"toward zero", "down", "up"}

// roundingTally says how a sample of elements was rounded.
type roundingTally struct {
	sampled int
	// agreeing counts the elements that equal the exact result rounded in each direction.
	agreeing [len(directions)]int
	// moved are the elements that are not the nearest value. It is kept only for a piece that looks truncated.
	moved []Element
}

func (s *scanner) sampleRounding(t *roundingTally) {
	// The step is odd so as to visit every lane of a vector.
	step := s.got.Len()/sampleSize | 1
	var moved []int
	for i := (step - s.first%step) % step; i < len(s.wants.Value); i += step {
		got, want := s.gots.Value[i], s.wants.Value[i]
		perULP := 1 / s.format.ULP(want)
		size, steps := math.Abs(want), want*perULP
		offset := math.Abs(steps - math.RoundToEven(steps))
		if !(offset > margin) || size < s.format.MinNormal || size > s.format.Max || s.wants.Bound[i] == fixtures.NotCompared {
			continue
		}
		t.sampled++
		ulps := (got - want) * perULP
		if !(math.Abs(ulps) < 1) {
			continue
		}
		t.agreeing[0] += oneIf(math.Abs(got) < size)
		t.agreeing[1] += oneIf(got < want)
		t.agreeing[2] += oneIf(got > want)
		if math.Abs(ulps) > 0.5 {
			moved = append(moved, i)
		}
	}
	if _, agreeing := t.commonest(); float64(agreeing) > 0.75*float64(t.sampled) {
		for _, i := range moved {
			t.moved = append(t.moved, s.element(i))
		}
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (t *roundingTally) commonest() (direction string, agreeing int) {
	for k, count := range t.agreeing {
		if count > agreeing {
			direction, agreeing = directions[k], count
		}
	}
	return direction, agreeing
}

func (t *roundingTally) merge(other *roundingTally) {
	t.sampled += other.sampled
	for k := range t.agreeing {
		t.agreeing[k] += other.agreeing[k]
	}
	t.moved = append(t.moved, other.moved...)
}

// truncation describes rounding in one direction, with an example, or returns nil for the example.
func (t *roundingTally) truncation(want *fixtures.Reference) (string, *Element) {
	direction, agreeing := t.commonest()
	movedShare := float64(len(t.moved)) / float64(t.sampled)
	if t.sampled < leastSample || float64(agreeing) < leastAgreement*float64(t.sampled) || movedShare < leastMoved {
		return "", nil
	}
	values, rows := map[float64]bool{}, map[int]bool{}
	example := &t.moved[0]
	for i, e := range t.moved {
		values[e.Got], rows[e.Flat/want.Shape.Cols()] = true, true
		if e.ULPs > example.ULPs {
			example = &t.moved[i]
		}
	}
	if len(values) < leastValues || want.ByRow && len(rows) < leastRows {
		return "", nil
	}
	return fmt.Sprintf("%.0f%% of the inexact results are one step off, rounded %s; %s", 100*movedShare, direction, truncationAdvice(want.DType)), example
}

func truncationAdvice(dtype fixtures.DType) string {
	return fmt.Sprintf("the conversion to %v truncates where it should round to nearest", dtype)
}
