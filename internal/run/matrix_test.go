package run_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/run"
)

func casesOf(t *testing.T, m run.Matrix) []*bench.Case {
	t.Helper()
	cases, err := m.Cases()
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestTheDefaultIsTheLadder(t *testing.T) {
	cases := casesOf(t, run.Matrix{})
	if len(cases) != 10 || cases[9].Name() != "softmax [dtype=float16 shape=4096x16384]" || len(cases[0].Providers()) != 9 {
		t.Errorf("got %d cases, from %s", len(cases), cases[0].Name())
	}
}

func TestKernelsOfEveryRankAreCounted(t *testing.T) {
	for _, c := range casesOf(t, run.Matrix{Shipped: []string{"Relu", "layernorm", "transpose", "matmul"}, Small: true}) {
		if r := c.Count(t.Context(), emu.New(emu.Config{})); r.Status != result.Pass {
			t.Errorf("%s: %s %s %v", r.Name, r.Status, r.Reason, r.Findings)
		}
	}
}

func TestBadMatrices(t *testing.T) {
	for want, m := range map[string]run.Matrix{
		"not a shipped kernel":    {Shipped: []string{"quick"}},
		"of the form rows x cols": {Shapes: []fixtures.Shape{{8}}},
		"from 1 to 2^30":          {Shapes: []fixtures.Shape{{1 << 20, 1 << 20}}},
	} {
		if _, err := m.Cases(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
