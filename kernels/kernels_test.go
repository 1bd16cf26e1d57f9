package kernels_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/kernels"
)

var h100 = result.Device{Arch: 90, SMs: 132, SharedPerBlock: 227 << 10}

// onEachDevice runs a test on the emulator and on a GPU. Even a warning from a launch fails it.
func onEachDevice(t *testing.T, test func(t *testing.T, device *gpu.Device)) {
	for _, name := range []string{"emu", "cuda"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "cuda" {
				testenv.GPU(t)
			}
			device, err := gpu.Open(t.Context(), name)
			if err != nil {
				t.Fatal(err)
			}
			defer device.Close()
			test(t, device.Watch(func(findings []result.Finding, _ string) {
				for _, finding := range findings {
					if finding.Warning {
						t.Error(finding)
					}
				}
			}))
		})
	}
}

func forward(t *testing.T, device *gpu.Device, f kernels.Function, inputs ...*fixtures.Tensor) *fixtures.Tensor {
	t.Helper()
	output, err := f.Forward(t.Context(), device, inputs...)
	if err != nil {
		t.Fatalf("%s of %s: %v", f, inputs[0], err)
	}
	return output
}

func expectMatch(t *testing.T, got *fixtures.Tensor, want *fixtures.Reference, what ...any) {
	t.Helper()
	comparison, err := judge.Compare(got, want, judge.Rule{})
	if err != nil {
		t.Fatal(what, err)
	}
	if !comparison.OK() {
		t.Error(what, want, comparison)
	}
}

func TestPlanRefuses(t *testing.T) {
	for want, c := range map[string]struct {
		f     kernels.Function
		dtype fixtures.DType
		shape []int
	}{
		"use one of float16-tile4, float16-tile16": {kernels.Tiled(0), fixtures.Float32, []int{4, 4}},
		"single-float64 is not shipped":            {kernels.Fast(), fixtures.Float64, []int{4, 4}},
		"sin.cu with gpu.FromFile":                 {kernels.Sin(kernels.Tiling{}), fixtures.Float32, []int{4}},
		"4x0 has no elements":                      {kernels.Fast(), fixtures.Float32, []int{4, 0}},
		"more than 2^30":                           {kernels.Warp(), fixtures.Float32, []int{1, 1<<30 + 1}},
		"dtype":                                    {kernels.Fast(), 0, []int{4, 4}},
		"zero Function":                            {kernels.Function{}, fixtures.Float32, []int{4}},
	} {
		if _, err := c.f.Plan(h100, c.dtype, c.shape...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s at %v: got %v, want an error with %q", c.f, c.shape, err, want)
		}
	}
}

func TestForwardRefuses(t *testing.T) {
	a := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{8})
	for want, inputs := range map[string][]*fixtures.Tensor{
		"got 1 inputs, want 2": {a},
		"must be alike":        {a, fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{9})},
		"input 2 is blank":     {a, fixtures.EmptyLike(a)},
		"nil":                  {nil, a},
	} {
		if _, err := kernels.Add(8).Forward(t.Context(), nil, inputs...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
