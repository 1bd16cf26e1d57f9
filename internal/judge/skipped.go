package judge

import (
	"math"

	"github.com/kspec-go/kspec/fixtures"
)

// skipReason says why an element was not compared.
type skipReason uint8

const (
	undefinedResult skipReason = iota
	resultOutOfRange
	intermediateOutOfRange
	unboundedError
	skipReasons
)

var skipPhrases = [skipReasons]string{
	undefinedResult:        "the exact result is undefined",
	resultOutOfRange:       "the exact result is infinite, or beyond the output's dtype",
	intermediateOutOfRange: "an intermediate is infinite or may overflow, or the reference sets no bound",
	unboundedError:         "the error has no bound, so only NaN would fail",
}

// skip counts element i of the piece in hand, and returns true, if its bound lets got be what it is without a comparison.
func (s *scanner) skip(i int, t *tally) bool {
	want, bound := s.wants.Value[i], s.wants.Bound[i]
	switch {
	case isUnbounded(want, bound) && !math.IsNaN(s.gots.Value[i]):
		t.skipped[unboundedError]++
	case bound != fixtures.NotCompared:
		return false
	case math.IsNaN(want):
		t.skipped[undefinedResult]++
	case !finite(want) || math.Abs(s.want.DType.Round(want)-want) > s.format.ULP(want):
		t.skipped[resultOutOfRange]++
	default:
		t.skipped[intermediateOutOfRange]++
	}
	return true
}

func isUnbounded(want, bound float64) bool { return math.IsInf(bound, 1) && finite(want) }

func (c *Comparison) addSkipped(t *tally) {
	for reason, count := range t.skipped {
		if count == 0 {
			continue
		}
		if c.notCompared == nil {
			c.notCompared = map[string]int64{}
		}
		c.Skipped += count
		c.notCompared[skipPhrases[reason]] += int64(count)
	}
}
