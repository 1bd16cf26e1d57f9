//go:build outside

package proof_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/judge"
)

// writtenCase is one call for scripts/torch_written.py. Its tensors lie in files beside it, as float64.
type writtenCase struct {
	Op      string
	Shapes  map[string]fixtures.Shape
	Scalars map[string]float64

	what string
	want []*fixtures.Reference
}

func (c *writtenCase) prepare(t *testing.T, path string, op fixtures.Operation, dtype fixtures.DType, family fixtures.Family, sizes fixtures.Shape) {
	for axis, name := range op.Sizes {
		c.Scalars[name] = float64(sizes[axis])
	}
	var inputs []*fixtures.Tensor
	for i, name := range op.Inputs {
		operand, shape := op.Operands[name], op.ShapeOf(name, sizes)
		own := cmp.Or(operand.DType, dtype)
		input := fixtures.MakeTensor(own, shape, fixtures.From(family), fixtures.Position(i))
		if limit := op.LimitOf(name, sizes); limit > 0 {
			input = fixtures.MakeTensor(own, shape, fixtures.Indices(limit), fixtures.Low(float64(operand.Least)))
		} else if operand.Compute != nil {
			input = operand.Compute(own, inputs, c.Scalars)
		}
		inputs, c.Shapes[name] = append(inputs, input), shape
		write(t, path+"."+name, fixtures.FromFloat64s(f64, input.Float64s()).Storage)
	}
	text, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	write(t, path+".json", text)
	c.what, c.want = fmt.Sprint(family, " ", c.Scalars), op.References(inputs, c.Scalars)
}

func TestTorchAgreesWithTheWrittenOperations(t *testing.T) {
	rows, heads := fixtures.Shape{9, 301}, fixtures.Shape{2, 4, 2, 5, 16, 37}
	type scalars = map[string]float64
	folder := t.TempDir()
	var cases []*writtenCase
	for _, each := range []struct {
		op      string
		sizes   fixtures.Shape
		scalars scalars
	}{
		{"attention", heads, nil}, {"attention", heads, scalars{"causal": 1, "scale": 0.3}},
		{"attention", heads, scalars{"causal": 1, "window": 4}},
		{"cross_entropy", rows, scalars{"scale": 0.3}},
		{"rope", fixtures.Shape{3, 2, 10}, nil}, {"rope", fixtures.Shape{3, 2, 10}, scalars{"interleaved": 1}},
		{"cumsum", rows, nil}, {"cumsum", rows, scalars{"exclusive": 1}}, {"add_rmsnorm", rows, nil},
		{"softmax_backward", rows, nil}, {"layernorm_backward", rows, nil}, {"rmsnorm_backward", rows, nil},
		{"batched_matmul", fixtures.Shape{2, 3, 5, 70}, scalars{"alpha": 0.3, "beta": 0.7}},
		{"scaled_matmul", fixtures.Shape{3, 5, 70}, nil}, {"absmax_int8", rows, nil}, {"absmax_fp8", rows, nil},
		{"argmax", rows, nil}, {"topk", fixtures.Shape{9, 20, 301}, nil},
	} {
		op, err := fixtures.ParseOperation(each.op)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(op.Scalars, each.scalars)
		for _, dtype := range fixtures.Floats {
			for _, family := range op.Families {
				c := &writtenCase{Op: op.Name, Shapes: map[string]fixtures.Shape{}, Scalars: maps.Collect(maps.All(op.Scalars))}
				c.prepare(t, filepath.Join(folder, fmt.Sprint(len(cases))), op, dtype, family, each.sizes)
				cases = append(cases, c)
			}
		}
	}
	if output, err := exec.Command("python3", "../../../scripts/torch_written.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	used, compared, elements := map[string]float64{}, 0, 0
	for number, c := range cases {
		for i, want := range c.want {
			data, err := os.ReadFile(filepath.Join(folder, fmt.Sprint(number, ".out", i)))
			if err != nil {
				t.Fatal(err)
			}
			got := fixtures.FromFloat64s(want.DType, fixtures.FromBytes(f64, data, want.Shape...).Float64s(), want.Shape...)
			comparison, err := judge.Compare(got, want.For(fixtures.Arithmetic{Wide: true}), judge.Rule{})
			if err != nil || !comparison.OK() {
				t.Errorf("%v, %s: %v %v", want, c.what, comparison, err)
				continue
			}
			if want.DType == f32 {
				used[c.Op] = max(used[c.Op], math.Round(100*comparison.Stats.BoundUsed)/100)
			}
			compared, elements = compared+comparison.Compared, elements+got.Len()
		}
	}
	t.Logf("%d cases, %d of %d elements compared; the most of a float32 bound used: %v", len(cases), compared, elements, used)
	if compared < elements*95/100 {
		t.Error("too few elements were compared")
	}
}
