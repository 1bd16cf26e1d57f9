package proof_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

var whole = flag.Bool("whole", false, "give every kernel the whole search, and not every family at a few shapes")

const (
	f16, bf16, f32, f64 = fixtures.Float16, fixtures.BFloat16, fixtures.Float32, fixtures.Float64
	// fastMath among a kernel's edits compiles it so.
	fastMath = "fast math"
	// An edit that starts with set gives the directive a key.
	set = "--set "
)

// kernel is a shipped or a test kernel with edits, each of the form "old => new".
type kernel struct {
	file  string
	dtype fixtures.DType
	what  string
	edits []string
}

func k(file string, dtype fixtures.DType, what string, edits ...string) kernel {
	return kernel{file, dtype, what, edits}
}

func (k kernel) String() string { return fmt.Sprint(k.file, "/", k.dtype, "/", k.what) }

func (k kernel) source(t *testing.T) (path, source string) {
	path = "testdata/" + k.file + ".cu"
	text, err := os.ReadFile(path)
	if err != nil {
		path = "../../../kernels/cuda/" + k.file + ".cu"
		if text, err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	source = string(text)
	for _, edit := range k.edits {
		old, replacement, isEdit := strings.Cut(edit, " => ")
		if isEdit && !strings.Contains(source, old) {
			t.Fatalf("%s lacks %q", path, old)
		}
		if isEdit {
			source = strings.ReplaceAll(source, old, replacement)
		}
	}
	return path, source
}

func (k kernel) check(t *testing.T, dev device.Device, shapes []fixtures.Shape) result.Case {
	testenv.Compiler(t)
	path, source := k.source(t)
	keys := []string{"dtypes=" + k.dtype.String()}
	for _, edit := range k.edits {
		if key, isKey := strings.CutPrefix(edit, set); isKey {
			keys = append(keys, key)
		}
	}
	cases, err := check.ListSource(path, source, check.Options{
		Seed: 1, Set: keys, Shapes: shapes, FastMath: slices.Contains(k.edits, fastMath),
	})
	if err != nil {
		t.Fatal(err)
	}
	return cases[0].Run(t.Context(), []device.Device{dev})[0]
}

func (k kernel) shapes() []fixtures.Shape {
	switch {
	case *whole:
		return nil
	case writtenShapes[k.file] != nil:
		return writtenShapes[k.file]
	case slices.Contains([]string{"matmul", "gemm", "split_k"}, k.file):
		return []fixtures.Shape{{17, 19, 1}, {17, 19, 35}, {2, 3, 1100}}
	case slices.Contains([]string{"gelu", "gelu_tanh", "silu", "relu", "exp", "fused", "axpy", "to_fp8"}, k.file):
		return []fixtures.Shape{{1 << 16}}
	case k.file == "gelu_slope" || k.file == "hypot":
		return []fixtures.Shape{{1 << 13}}
	}
	return []fixtures.Shape{{33, 1}, {33, 2}, {33, 17}, {9, 301}, {2, 4096}}
}

func passAll(t *testing.T, dev device.Device) {
	for _, k := range slices.Concat(honest, honestWritten) {
		t.Run(k.String(), func(t *testing.T) {
			r := k.check(t, dev, k.shapes())
			if r.Status != result.Pass || len(r.Accuracy) == 0 {
				t.Errorf("%s: %s %v", r.Status, r.Reason, r.Findings)
			}
			for _, a := range r.Accuracy {
				t.Logf("%.2f of the bound used, in %d elements", a.BoundUsed, a.Elements)
			}
		})
	}
}

func TestHonestKernelsPass(t *testing.T) { passAll(t, emu.New(emu.Config{})) }

func TestHonestKernelsPassOnAGPU(t *testing.T) { passAll(t, testenv.GPU(t)) }

func TestWrongKernelsAreFound(t *testing.T) {
	for _, k := range slices.Concat(wrong, wrongWritten) {
		t.Run(k.String(), func(t *testing.T) {
			dev := emu.New(emu.Config{})
			r := k.check(t, dev, k.shapes())
			if r.Status != result.Fail && !*whole {
				// The fault needs other sizes than the few that show most.
				r = k.check(t, dev, nil)
			}
			if r.Status != result.Fail || !slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return f.Kind == result.Mismatch }) {
				t.Fatalf("%s: %s %v", r.Status, r.Reason, r.Findings)
			}
			t.Log(r.Findings[0].Message, r.Findings[0].Trigger)
		})
	}
}
