package view_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view"
)

func TestStatisticsShowNoInfinity(t *testing.T) {
	inf := result.Number(math.Inf(1))
	for _, test := range []struct {
		accuracy  result.Accuracy
		line, row string
	}{
		{result.Accuracy{MaxULP: 2, MeanULP: 1, P99ULP: 2, BoundUsed: 0.5}, "max 2 ULP, mean 1; at most 50% of the bound", "[2 1 2 50%]"},
		{result.Accuracy{MaxULP: 2, MeanULP: 1, P99ULP: 2, BoundUsed: inf}, "max 2 ULP, mean 1", "[2 1 2 -]"},
		{result.Accuracy{MaxULP: inf, P99ULP: inf, BoundUsed: inf}, "wrong by a NaN or an infinity", "[NaN or inf - - -]"},
	} {
		test.accuracy.Elements = 4
		outputs := []result.Accuracy{test.accuracy}
		line := view.Summarise(outputs).String()
		row := view.StatisticsTable(&result.Report{Cases: []result.Case{{Accuracy: outputs}}})[1]
		if figures := fmt.Sprint(row[len(row)-4:]); line != test.line || figures != test.row {
			t.Errorf("got %q and %s, want %q and %s", line, figures, test.line, test.row)
		}
	}
}
