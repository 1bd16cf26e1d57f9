package launch_test

import (
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

func TestValuesTakeTheParametersWidth(t *testing.T) {
	for _, test := range []struct {
		param string
		value any
		want  string
	}{
		{".u32 %s", 258, "02010000"},
		{".u32 %s", math.MinInt32, "00000080"},
		{".u32 %s", uint64(math.MaxUint32), "ffffffff"},
		{".u64 %s", int8(-2), "feffffffffffffff"},
		{".u8 %s", true, "01"},
		{".f32 %s", 1.5, "0000c03f"},
		{".f32 %s", 2, "00000040"},
		{".f32 %s", math.Inf(-1), "000080ff"},
		{".b32 %s", 1.5, "0000c03f"},
		{".f64 %s", float32(1.5), "000000000000f83f"},
		{".u64 %s", nil, "0000000000000000"},
		{".u64 %s", (*fixtures.Tensor)(nil), "0000000000000000"},
		{".align 2 .b8 %s[2]", uint16(0x3c00), "003c"},
		{".align 16 .b8 %s[16]", [3]float32{1, 2, 4}, "0000803f000000400000804000000000"},
		{".align 8 .b8 %s[24]", struct {
			flag  bool
			inner struct{ a, b int16 }
			wide  float64
			last  uint8
		}{true, struct{ a, b int16 }{2, -1}, 1.5, 7}, "01000200ffff0000000000000000f83f0700000000000000"},
	} {
		plan, err := launch.Prepare(kernelOf(t, "", test.param), launch.Config{}, test.value)
		if err != nil {
			t.Errorf("%s from %v: %v", test.param, test.value, err)
		} else if got := hex.EncodeToString(plan.Launch.Args[0].Bytes); got != test.want || len(plan.Launch.Buffers) > 0 {
			t.Errorf("%s from %v: got %s, want %s", test.param, test.value, got, test.want)
		}
	}
}

func TestWrongArgumentsNameTheRemedy(t *testing.T) {
	x := counting(fixtures.Float32, 4)
	for _, test := range []struct {
		param string
		args  []any
		want  string
	}{
		{".u32 %s", nil, "k takes 1 argument (32-bit integer), but got 0"},
		{".u32 %s", []any{int64(1) << 32}, "4294967296 does not fit; give the kernel's parameter a wider type"},
		{".u32 %s", []any{int64(math.MinInt32) - 1}, "does not fit"},
		{".u8 %s", []any{uint(256)}, "does not fit"},
		{".u32 %s", []any{1.0}, "argument 1 of k must be a 32-bit integer, but it is the float 1; pass an integer"},
		{".u32 %s", []any{x}, "check the order"},
		{".f64 %s", []any{nil}, "check the order"},
		{".f32 %s", []any{1e39}, "make the kernel's parameter a double"},
		{".f32 %s", []any{1<<24 + 1}, "may be rounded"},
		{".u64 .ptr .align 4 %s", []any{4}, "pass a tensor or nil"},
		{".u64 %s", []any{[]float32{1}}, "it is a []float32; pass a tensor"},
		{".u64 %s", []any{fixtures.Empty(fixtures.Float32, -1)}, "arg1: "},
		{".align 2 .b8 %s[2]", []any{1.5}, "as a uint16"},
		{".align 4 .b8 %s[8]", []any{struct{ A int32 }{}}, "has 4 bytes in C's layout"},
		{".align 8 .b8 %s[8]", []any{struct{ N int }{}}, "arg1.N is a Go int, which has no fixed width"},
		{".align 8 .b8 %s[8]", []any{struct{ x *fixtures.Tensor }{x}}, "exported fields for tensors"},
	} {
		_, err := launch.Prepare(kernelOf(t, "", test.param), launch.Config{}, test.args...)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s from %v: want %q, got %v", test.param, test.args, test.want, err)
		}
	}
}

func TestPointersAreKnownByTheirUse(t *testing.T) {
	kernel := kernelOf(t, `.reg .b64 %rd<4>;
		ld.param.u64 %rd1, [p0];
		ld.param.u64 %rd2, [p1];
		cvta.to.global.u64 %rd3, %rd1;
		mov.u64 %rd2, %rd1;
		cvta.to.global.u64 %rd3, %rd2;`, ".u64 %s", ".u64 %s")
	x := counting(fixtures.Float32, 4)
	if _, err := launch.Prepare(kernel, launch.Config{}, x, 4); err != nil {
		t.Error(err)
	}
	if _, err := launch.Prepare(kernel, launch.Config{}, 4, x); err == nil || !strings.Contains(err.Error(), "must be a pointer") {
		t.Errorf("swapped arguments gave %v", err)
	}
}

func TestStructsAndSparseBuffersArePointedTo(t *testing.T) {
	x := counting(fixtures.Float32, 4)
	sparse := &device.Buffer{Name: "huge", Sparse: &device.Sparse{Size: 1 << 40}, View: device.View{Start: 512}}
	plan, err := launch.Prepare(kernelOf(t, "", ".u64 %s", ".align 8 .b8 %s[32]"), launch.Config{}, sparse, struct {
		N       int32
		X       *fixtures.Tensor
		Y, Null any
	}{N: 4, X: x, Y: fixtures.EmptyLike(x)})
	if err != nil {
		t.Fatal(err)
	}
	args, buffers := plan.Launch.Args, plan.Launch.Buffers
	want := []device.Pointer{{At: 8, Buffer: 0, Offset: buffers[0].View.Start}, {At: 16, Buffer: 1, Offset: buffers[1].View.Start}}
	if !slices.Equal(args[1].Pointers, want) || buffers[1].Name != "arg2.Y" || buffers[1].Role != device.Output {
		t.Errorf("got pointers %v, and %s in role %d", args[1].Pointers, buffers[1].Name, buffers[1].Role)
	}
	if !slices.Equal(args[0].Pointers, []device.Pointer{{Buffer: 2, Offset: 512}}) || buffers[2] != sparse {
		t.Errorf("the sparse buffer got %v", args[0].Pointers)
	}
}
