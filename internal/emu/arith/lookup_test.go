package arith_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/ptx"
)

func lookup(t testing.TB, mnemonic string, sources int) *arith.Op {
	t.Helper()
	op, ok := arith.Lookup(mnemonic, sources)
	if !ok {
		t.Fatalf("there is no %s with %d sources", mnemonic, sources)
	}
	return op
}

func TestEveryFormIsFoundByItsOwnName(t *testing.T) {
	previous := ""
	for _, op := range arith.Forms() {
		sources := len(op.Sources)
		if op.CarryIn {
			sources--
		}
		if found := lookup(t, op.Form, sources); found.Form != op.Form || !slices.Equal(found.Dests, op.Dests) {
			t.Errorf("%s is found as %s", op.Form, found.Form)
		}
		if op.Form == previous {
			t.Errorf("%s is listed twice", op.Form)
		}
		previous = op.Form
	}
}

func TestModifiersComeInAnyOrder(t *testing.T) {
	for _, c := range []struct {
		written, form string
		sources       int
	}{
		{"fma.sat.f32.ftz.rn", "fma.rn.ftz.sat.f32", 3},
		{"cvt.f16.rn.f32", "cvt.rn.f16.f32", 1},
		{"cvt.rn.relu.satfinite.e4m3x2.f32", "cvt.rn.satfinite.relu.e4m3x2.f32", 2},
		{"max.s32.relu", "max.relu.s32", 2},
		{"prmt.f4e.b32", "prmt.b32.f4e", 3},
		{"madc.cc.hi.u32", "madc.hi.cc.u32", 3},
	} {
		if got := lookup(t, c.written, c.sources).Form; got != c.form {
			t.Errorf("%s is %s, want %s", c.written, got, c.form)
		}
	}
}

func TestLookupRefusesWhatPTXLacks(t *testing.T) {
	for mnemonic, sources := range map[string]int{
		"": 0, "add": 2, "add..f32": 2, "add.f32": 3, "add.ftz.ftz.f32": 2, "add.rn.rz.f32": 2, "add.ftz.f64": 2,
		"fma.f32": 3, "mul.s32": 2, "mul.wide.s64": 2, "setp.lo.s32": 2, "setp.lt.b32": 2, "setp.ltu.u32": 2,
		"cvt.f16.f32": 1, "cvt.rn.f32.f16": 1, "cvt.sat.s32.s16": 1, "cvt.s32.f32": 1, "max.abs.f32": 2, "mov.b32": 1,
	} {
		if op, ok := arith.Lookup(mnemonic, sources); ok {
			t.Errorf("%q with %d sources is taken for %s", mnemonic, sources, op.Form)
		}
	}
}

func widthMask(t ptx.Type) uint64 { return 1<<t.Bits() - 1 }

// evalAtRandom runs a form on operands of which many are extreme, and checks the widths of its results.
func evalAtRandom(t *testing.T, op *arith.Op, r *rand.Rand) {
	var in, out [4]uint64
	for i, source := range op.Sources {
		mask := widthMask(source)
		in[i] = []uint64{0, mask, mask>>1 + 1, r.Uint64(), r.Uint64()}[r.IntN(5)] & mask
	}
	out[0], out[1] = op.Eval(in[0], in[1], in[2], in[3])
	for i, dest := range op.Dests {
		if out[i] > widthMask(dest) {
			t.Fatalf("%s of %#x gives %#x, which is no %s", op.Form, in, out[i], dest)
		}
	}
}

func TestResultsFitTheirTypes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, op := range arith.Forms() {
		for range 100 {
			evalAtRandom(t, op, r)
		}
	}
}

func TestEvalDoesNotAllocate(t *testing.T) {
	ops := arith.Forms()
	allocations := testing.AllocsPerRun(1, func() {
		for _, op := range ops {
			var in [4]uint64
			for i, source := range op.Sources {
				in[i] = 0x3ff4_5678_3f9a_3c21 & widthMask(source)
			}
			op.Eval(in[0], in[1], in[2], in[3])
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzLookup(f *testing.F) {
	f.Add("fma.rn.ftz.f32", 3)
	f.Add("cvt.pack.sat.u4.s32.b32", 3)
	f.Add("set.ltu.and.f16x2.f16x2", 3)
	f.Fuzz(func(t *testing.T, mnemonic string, sources int) {
		if op, ok := arith.Lookup(mnemonic, sources); ok {
			evalAtRandom(t, op, rand.New(rand.NewPCG(1, 2)))
		}
	})
}

func BenchmarkLookup(b *testing.B) {
	for b.Loop() {
		lookup(b, "setp.lt.s32", 2)
	}
}

func BenchmarkEval(b *testing.B) {
	common := []string{
		"add.s32", "mad.lo.s32", "setp.lt.s32", "setp.gt.f32", "add.f32", "add.ftz.f32", "max.f32", "fma.rn.f32", "fma.rm.f32",
		"ex2.approx.ftz.f32", "cvt.rn.f16.f32", "cvt.f32.f16", "fma.rn.f16x2", "add.f64", "fma.rz.f64",
	}
	for _, op := range arith.Forms() {
		if slices.Contains(common, op.Form) {
			x := 0x3ff4_5678_3f9a_3c21 & widthMask(op.Sources[0])
			b.Run(op.Form, func(b *testing.B) {
				for b.Loop() {
					op.Eval(x, x+1, x+2, 0)
				}
			})
		}
	}
}
