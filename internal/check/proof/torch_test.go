package proof_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/testenv"
)

// torchCase is one call for scripts/torch_outputs.py. Its tensors lie in files beside it.
type torchCase struct {
	Op, DType string
	Shapes    map[string]fixtures.Shape
	Scalars   map[string]float64

	what string
	want []*fixtures.Reference
}

func newTorchCase(t *testing.T, path string, op fixtures.Operation, dtype fixtures.DType, family fixtures.Family, sizes fixtures.Shape) torchCase {
	c := torchCase{Op: op.Name, DType: dtype.String(), Shapes: map[string]fixtures.Shape{}, Scalars: op.Scalars, what: fmt.Sprint(family, " ", sizes, op.Scalars)}
	inputs := make([]*fixtures.Tensor, len(op.Inputs))
	for i, name := range op.Inputs {
		if name == "c" && op.Scalars["beta"] == 1 {
			continue
		}
		inputs[i] = fixtures.MakeTensor(dtype, op.ShapeOf(name, sizes), fixtures.From(cmp.Or(op.Operands[name].Family, family)), fixtures.Position(i))
		c.Shapes[name] = inputs[i].Shape
		write(t, path+"."+name, inputs[i].Storage)
	}
	text, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	write(t, path+".json", text)
	// An operation is one kernel, which computes in float32. A formula is several, with 16-bit tensors between them.
	_, notBuiltIn := fixtures.ParseOperation(op.Name)
	for _, want := range op.References(inputs, op.Scalars) {
		c.want = append(c.want, want.For(fixtures.Arithmetic{Wide: notBuiltIn == nil}))
	}
	return c
}

func write(t *testing.T, path string, data []byte) {
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func torchOperations(t *testing.T) (all []fixtures.Operation) {
	add := func(name string, scalars map[string]float64) {
		op, err := fixtures.ParseOperation(name)
		if err != nil {
			if op, err = fixtures.Elementwise(name, nil); err != nil {
				t.Fatal(err)
			}
		}
		maps.Copy(op.Scalars, scalars)
		op.Families = append(op.Families, "nan")
		all = append(all, op)
	}
	for _, name := range []string{
		"softmax", "log_softmax", "rmsnorm", "row_sum", "row_max", "transpose", "matmul", "matmul_nt", "gelu", "gelu_tanh", "silu", "relu", "exp",
		"a*b+tanh(c)", "silu(a)*b", "a*rsqrt(b*b+1)", "log(1+exp(a))", "where(a>0, a, 0.01*a)", "sigmoid(a)*cos(b)-erf(c)/3",
	} {
		add(name, nil)
	}
	add("scaled_softmax", map[string]float64{"scale": 0.3})
	add("layernorm", nil)
	add("layernorm", map[string]float64{"eps": 1e-8})
	add("matmul", map[string]float64{"tf32": 1})
	add("matmul", map[string]float64{"alpha": -1.5, "beta": 0})
	add("matmul", map[string]float64{"alpha": 0.3, "beta": 0.7})
	return all
}

func TestTorchPassesEveryBound(t *testing.T) {
	testenv.GPU(t)
	if exec.Command("python3", "-c", "import importlib.util as u; assert u.find_spec('torch')").Run() != nil {
		t.Skip("needs a GPU and PyTorch")
	}
	shapes := [][]fixtures.Shape{1: {{1 << 16}}, 2: {{64, 2}, {33, 781}, {8, 4096}, {1, 70001}}, 3: {{17, 19, 35}, {64, 64, 512}, {8, 16, 16384}}}
	folder := t.TempDir()
	var cases []torchCase
	for _, op := range torchOperations(t) {
		for _, dtype := range fixtures.Floats {
			for _, family := range op.Families {
				for _, sizes := range shapes[len(op.Sizes)] {
					cases = append(cases, newTorchCase(t, filepath.Join(folder, fmt.Sprint(len(cases))), op, dtype, family, sizes))
				}
			}
		}
	}
	if output, err := exec.Command("python3", "../../../scripts/torch_outputs.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	used := map[string]float64{}
	for number, c := range cases {
		for i, want := range c.want {
			data, err := os.ReadFile(filepath.Join(folder, fmt.Sprint(number, ".out", i)))
			if err != nil {
				t.Fatal(err)
			}
			comparison, err := judge.Compare(fixtures.FromBytes(want.DType, data, want.Shape...), want, judge.Rule{})
			if err != nil || !comparison.OK() {
				t.Errorf("%v, %s: %v %v", want, c.what, comparison, err)
				continue
			}
			key := fmt.Sprint(c.Op, c.Scalars, " ", c.DType)
			used[key] = max(used[key], comparison.Stats.BoundUsed)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(used)) {
		t.Logf("%s: %.2f of the bound used", key, used[key])
	}
	t.Log(len(cases), "cases")
}
