package kernels_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/stats"
)

func describeProblem(t *testing.T, c result.Case) string {
	shape, err := fixtures.ParseShape(c.Benchmark.Shape)
	if err != nil || c.Status != result.Pass {
		t.Fatal(c.Name, c.Status, err)
	}
	if c.Kernel != "attention" {
		return "`MatmulNT`, " + c.Benchmark.Shape
	}
	text := fmt.Sprintf("`Attention`, %d heads of %dx%d", shape[0]*shape[1], shape[3], shape[4])
	if strings.Contains(c.Name, "causal") {
		text += ", causal"
	}
	return text
}

func TestTheManualShowsTheSpeedsOnTensorCores(t *testing.T) {
	const start = "| Problem |"
	lines := []string{start + " kspec | PyTorch | PyTorch's flash backend |", "| --- | ---: | ---: | ---: |"}
	for _, c := range casesIn(t, "../docs/results/h100-tensor-cores.json") {
		times := map[string]string{}
		for _, m := range c.Benchmark.Providers {
			times[m.Provider] = fmt.Sprintf("%.1f ", stats.Summarise(m.Samples).Median/1e3)
		}
		lines = append(lines, fmt.Sprintf("| %s | %s| %s| %s|", describeProblem(t, c), times["kspec"], times["torch"], times["torch-flash"]))
	}
	expectTable(t, start, strings.Join(lines, "\n"))
}
