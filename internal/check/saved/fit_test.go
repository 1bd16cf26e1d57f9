package saved_test

import (
	"cmp"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	files "github.com/kspec-go/kspec/fixtures/saved"
	"github.com/kspec-go/kspec/internal/check/saved"
)

func fit(t *testing.T, op fixtures.Operation, tensors map[string]*fixtures.Tensor) *saved.Fit {
	t.Helper()
	path := filepath.Join(t.TempDir(), "case.safetensors")
	if err := files.Save(path, tensors); err != nil {
		t.Fatal(err)
	}
	cases, err := saved.Open([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	f, err := cases[0].Fit(op, op.DTypes)
	if err != nil {
		t.Fatalf("%s: %v", op.Name, err)
	}
	return f
}

func TestEveryOperationFindsItsSizesAndScalars(t *testing.T) {
	for _, op := range fixtures.Operations() {
		sizes, dtype := fixtures.Shape{3, 5, 8, 2, 4, 6}[:len(op.Sizes)], op.DTypes[0]
		tensors := map[string]*fixtures.Tensor{}
		names := op.Inputs
		if op.Name == "topk" {
			// Only its outputs show k.
			names = op.Tensors()
		}
		for _, name := range names {
			tensors[name] = fixtures.MakeTensor(cmp.Or(op.Operands[name].DType, dtype), op.ShapeOf(name, sizes))
		}
		for name := range op.Scalars {
			tensors[name] = fixtures.FromBytes(fixtures.Float32, []byte{0, 0, 0, 0x3f})
		}
		f := fit(t, op, tensors)
		data, err := f.Load(op.Scalars)
		if err != nil || f.DType != dtype || !slices.Equal(f.Sizes, sizes) {
			t.Fatalf("%s: got %v %v, %v", op.Name, f.DType, f.Sizes, err)
		}
		for name, value := range data.Scalars {
			if value != 0.5 {
				t.Errorf("%s: %s is %g", op.Name, name, value)
			}
		}
	}
}

func TestAReductionFitsWithOrWithoutItsAxis(t *testing.T) {
	op, err := fixtures.ParseOperation("row_sum")
	if err != nil {
		t.Fatal(err)
	}
	for _, shape := range []fixtures.Shape{{2, 3}, {2, 3, 1}, {6}, {6, 1}} {
		x, y := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{2, 3, 5}), fixtures.MakeTensor(fixtures.Float32, shape)
		if f := fit(t, op, map[string]*fixtures.Tensor{"x": x, "y": y}); !slices.Equal(f.Sizes, fixtures.Shape{6, 5}) {
			t.Errorf("with y of %v the sizes are %v", shape, f.Sizes)
		}
	}
}
