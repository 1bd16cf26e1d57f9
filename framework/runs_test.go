package framework_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/testenv"
)

func TestItRuns(t *testing.T) {
	r := run(t, []string{"KSPEC_CUDA=" + testenv.Nvcc(t).Root}, "go", "test", "-vet=off", "../runs")
	r.expect(t, false, "3 passed, 2 failed, 2 not judged", "exited with 3", "no launch arrived", "unknown flag: --wrong")
	for _, c := range r.Cases {
		if want, _, _ := strings.Cut(c.Name, " "); string(c.Status) != strings.Replace(want, "streams", "pass", 1) {
			t.Errorf("%s: got %s (%s)", c.Name, c.Status, c.Reason)
		}
	}
	c := r.find(t, "fail runs: ../")
	if c.Findings[0].Kind != result.Race || c.Findings[0].File != "examples/streams.cu" || len(c.Search.Lines) == 0 ||
		!strings.HasSuffix(c.File, "runs/runs_test.go") {
		t.Errorf("got %+v", c)
	}
}
