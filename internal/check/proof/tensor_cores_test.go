package proof_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

// fusedAttention is the shipped kernel, as seen from testdata.
const fusedAttention = "../../../../kernels/cuda/attention"

// These are edits of tensor_cores and wgmma_fp8.
var (
	inBFloat = []string{".f16.f16 => .bf16.bf16"}
	inTF32   = []string{
		"k16.row.col.f32.f16.f16 => k8.row.col.f32.tf32.tf32", "i = pair; i < k; i += 16 => i = pair / 2; i < k; i += 8",
		"i + step) => i + step / 2)",
	}
	inHalfSums = []string{
		"f32.f16.f16.f32 {%0,%1,%2,%3} => f16.f16.f16.f16 {%0,%1}", "{%0,%1,%2,%3}; => {%0,%1};",
		`"+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) => "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])`,
		"float sums[4] => unsigned sums[4]", "= sums[j]; => = __ushort_as_half(sums[j / 2] >> j % 2 * 16);",
	}
	asFormula = []string{set + "op=", set + "y[m,n]", set + "a[m,k]", set + "b[n,k]", set + "y[i,j] = sum(l, a[i,l]*b[j,l])"}
	// dropsATerm loses one product of each of a few results, far into the sum.
	dropsATerm    = []string{"(at(a, row, 0)) => (at(a, row, 0) & (i == 512 ? sizeof(T) == 2 ? 0xffff : 0 : ~0u))"}
	dropsAnFP8    = []string{"(own[0]) => (i == 128 && t % 4 == 0 ? own[0] & ~0xff : own[0])"}
	narrowestHead = []string{set + "DIM=64"}
)

func edited(file string, dtype fixtures.DType, what string, edits ...[]string) kernel {
	return k(file, dtype, what, slices.Concat(edits...)...)
}

func with(edits ...string) []string { return edits }

var honestOnTensorCores = []kernel{
	edited("tensor_cores", f16, "float32 sums"),
	edited("tensor_cores", f16, "float32 sums, as a formula", asFormula),
	edited("tensor_cores", bf16, "float32 sums", inBFloat),
	edited("tensor_cores", f32, "TF32", inTF32),
	edited("tensor_cores", f32, "TF32, as a formula", inTF32, asFormula),
	edited("tensor_cores", f16, "float16 sums", inHalfSums),
	edited("tensor_cores", f16, "float16 sums, as a formula", inHalfSums, asFormula),
	edited("wgmma_fp8", f32, "short sums"),
	edited("wgmma_fp8", f32, "short sums, as a formula", asFormula),
	edited(fusedAttention, f16, "as shipped", narrowestHead),
	edited(fusedAttention, bf16, "as shipped", narrowestHead),
}

var wrongOnTensorCores = []kernel{
	edited("tensor_cores", f32, "TF32, when that is forbidden", inTF32, with(set+"tf32=0")),
	edited("tensor_cores", f16, "float16 sums, when those are forbidden", inHalfSums, with(set+"acc=float32")),
	edited("wgmma_fp8", f32, "short sums, when those are forbidden", with(set+"acc=float32")),
	edited("tensor_cores", f32, "TF32 with two bits less", inTF32, with("(at(a, row, 0)) => (at(a, row, 0) & ~0x7fff)")),
	edited("tensor_cores", f16, "a result 0.01% too large", with("= sums[j]; => = 1.0001f * sums[j];")),
	edited("tensor_cores", f32, "TF32, and drops a term", inTF32, dropsATerm),
	edited("tensor_cores", f32, "TF32, and drops a term of a formula", inTF32, dropsATerm, asFormula),
	edited("tensor_cores", f16, "float16 sums, and drops a term", inHalfSums, dropsATerm),
	edited("tensor_cores", f16, "float16 sums, and drops a term of a formula", inHalfSums, dropsATerm, asFormula),
	edited("wgmma_fp8", f32, "drops a term", dropsAnFP8),
	edited("wgmma_fp8", f32, "drops a term of a formula", dropsAnFP8, asFormula),
	edited(fusedAttention, f16, "a scale 0.2% too small", narrowestHead, with("1.4426950409f => 1.44f")),
	edited(fusedAttention, bf16, "a scale 3% too small", narrowestHead, with("1.4426950409f => 1.4f")),
	edited(fusedAttention, bf16, "sees one key of padding", narrowestHead, with("key >= first_hidden => key > first_hidden")),
}

func (k kernel) onTensorCores(t *testing.T, dev device.Device) result.Case {
	shapes := map[string][]fixtures.Shape{
		"tensor_cores": {{16, 16, 16}, {16, 16, 1024}}, "wgmma_fp8": {{64, 8, 32}, {64, 8, 1024}},
		fusedAttention: {{1, 1, 1, 9, 64, 3}, {1, 1, 1, 3, 64, 150}},
	}[k.file]
	if *whole {
		shapes = nil
	}
	return k.check(t, dev, shapes)
}

func passOnTensorCores(t *testing.T, dev device.Device) {
	for _, k := range honestOnTensorCores {
		t.Run(k.String(), func(t *testing.T) {
			r := k.onTensorCores(t, dev)
			if r.Status != result.Pass || len(r.Accuracy) == 0 {
				t.Fatalf("%s: %s %v", r.Status, r.Reason, r.Findings)
			}
			t.Logf("%.2f of the bound used", r.Accuracy[0].BoundUsed)
		})
	}
}

func TestHonestTensorCoresPass(t *testing.T) { passOnTensorCores(t, emu.New(emu.Config{})) }

func TestHonestTensorCoresPassOnAGPU(t *testing.T) { passOnTensorCores(t, testenv.GPU(t)) }

func TestSmallErrorsOnTensorCoresAreFound(t *testing.T) {
	for _, k := range wrongOnTensorCores {
		t.Run(k.String(), func(t *testing.T) {
			r := k.onTensorCores(t, emu.New(emu.Config{}))
			if r.Status != result.Fail || r.Findings[0].Kind != result.Mismatch {
				t.Fatalf("%s: %s %v", r.Status, r.Reason, r.Findings)
			}
			details := strings.Join(r.Findings[0].Details, "\n")
			if strings.Contains(k.what, "drops a term") && strings.Contains(details, "add acc=") {
				t.Errorf("the fault is put down to rounding: %s", details)
			}
			t.Log(r.Findings[0].Message, r.Findings[0].Trigger)
		})
	}
}
