package saved_test

import (
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/saved"
	"github.com/kspec-go/kspec/internal/judge"
)

func TestASavedOutputKeepsItsToleranceBelowItsValues(t *testing.T) {
	for reason, test := range map[string]struct {
		saved, got []float64
		ok         bool
	}{
		"ordinary values have torch's atol":   {[]float64{1, 0}, []float64{1, 9e-6}, true},
		"zeros do not pass for small values":  {[]float64{4e-6, 2e-6}, []float64{0, 0}, false},
		"small values still have a tolerance": {[]float64{4e-6, 0}, []float64{4e-6, 1e-8}, true},
		"only zeros keep torch's atol":        {[]float64{0, 0}, []float64{0, 9e-6}, true},
	} {
		want := saved.Expected(fixtures.FromFloat64s(fixtures.Float32, test.saved))
		c, err := judge.Compare(fixtures.FromFloat64s(fixtures.Float32, test.got), want, judge.Rule{})
		if err != nil || c.OK() != test.ok {
			t.Errorf("%s: %v %v", reason, c, err)
		}
	}
}
