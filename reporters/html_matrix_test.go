package reporters

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
)

func TestWhenDevicesDiffer(t *testing.T) {
	for reason, test := range map[string]struct {
		gpu  result.Case
		want bool
	}{
		"both fail":                            {result.Case{Status: result.Fail}, false},
		"the GPU passes":                       {result.Case{Status: result.Pass}, true},
		"the GPU is spared a hang":             {result.Case{Status: result.Skip}, false},
		"the GPU ran the trial, with no fault": {result.Case{Status: result.Skip, Search: &result.Search{Trials: 1}}, true},
	} {
		test.gpu.Device = "cuda:0"
		m := newMatrix(&result.Report{Cases: []result.Case{{Device: "emu", Status: result.Fail}, test.gpu}})
		if m.Rows[0].Differs != test.want {
			t.Errorf("%s: differs is %v", reason, m.Rows[0].Differs)
		}
	}
}

func TestFiguresSayWhatTheyCover(t *testing.T) {
	c := &result.Case{Search: &result.Search{Trials: 40}, Accuracy: []result.Accuracy{{Elements: 1, MaxULP: 3}}}
	if got := measurements(c); !strings.Contains(got, "errors over 40 trials: max 3 ULP") {
		t.Errorf("got %s", got)
	}
}
