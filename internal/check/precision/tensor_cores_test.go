package precision_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/precision"
	"github.com/kspec-go/kspec/internal/ptx"
)

const tensorCoreKernel = `.version 8.2
.target sm_90a
.address_size 64
.shared .align 16 .b8 tile[64];
.entry k(.param .u64 p) {
	.reg .b64 %p, %desc;
	.reg .b32 %a, %b, %c, %d, %e;
	.reg .b16 %h;
	ld.param.u64 %p, [p];
	ld.global.v2.b32 {%a, %b}, [%p];
	BODY
}`

func TestTensorCores(t *testing.T) {
	const (
		first  = "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%c,%c,%c,%c}, {%a,%a}, {%b}, {%c,%c,%c,%c};"
		second = "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%d,%d,%d,%d}, {%e,%e}, {%b}, {%d,%d,%d,%d};"
		round  = "ex2.approx.f32 %c, %c; cvt.rn.f16x2.f32 %e, %c, %c;"
		fp8    = "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 {%c,%c,%c,%c}, {%e,%e,%e,%e}, %desc, 1, 1, 1;"
	)
	as := func(types string) string { return strings.Replace(first, "f32.f16.f16.f32", types, 1) }
	type arithmetic = fixtures.Arithmetic
	for body, want := range map[string]arithmetic{
		first:                   {Wide: true},
		as("s32.s8.s8.s32"):     {Wide: true},
		as("f64.f64.f64.f64"):   {Wide: true},
		as("f32.tf32.tf32.f32"): {Wide: true, Operands: fixtures.Float32},
		as("f16.f16.f16.f16"):   {HalfSums: true},
		fp8:                     {Wide: true, FP8Sums: true},

		first + round + second: {Wide: true, Operands: fixtures.Float16},
		"mul.f32 %c, %a, %b; cvt.rn.f16x2.f32 %e, %c, %c;" + second: {Operands: fixtures.Float16},
		first + "st.shared.b32 [tile], %c; ld.shared.b32 %d, [tile]; cvt.rn.f16x2.f32 %e, %d, %d;" +
			strings.ReplaceAll(second, "%d", "%c"): {Operands: fixtures.Float16},
		fp8 + "cvt.rn.satfinite.e4m3x2.f32 %h, %c, %c; mov.b32 %e, {%h, %h};": {
			Wide: true, FP8Sums: true, Operands: fixtures.Float8E4M3,
		},
		fp8 + "cvt.rn.satfinite.e4m3x2.f32 %h, %c, %c; st.shared.b16 [tile], %h;": {Wide: true, FP8Sums: true},
	} {
		module, err := ptx.Parse("k.ptx", strings.Replace(tensorCoreKernel, "BODY", body, 1))
		if err != nil {
			t.Fatal(body, err)
		}
		if got := precision.Of(module, module.Function("k"), false).Arithmetic; got != want {
			t.Errorf("%s\ngives %+v, want %+v", body, got, want)
		}
	}
}
