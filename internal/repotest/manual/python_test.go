//go:build outside

package manual_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/fixtures/saved"
)

// `make test-outside` puts a Python with PyTorch, NumPy, ml_dtypes, safetensors and pytest on the PATH.

func TestBlocksRunWithPython(t *testing.T) { runPages(t, "sh", "console", "python") }

func TestPytestExample(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(root+"/examples/suite")); err != nil {
		t.Fatal(err)
	}
	if output, err := execute(t, folder, "python", "-m", "pytest", "-q"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestPyTorchLoadsEveryDType(t *testing.T) {
	folder, tensors := t.TempDir(), map[string]*fixtures.Tensor{}
	for dtype := fixtures.DType(1); dtype.Size() > 0; dtype++ {
		tensors[dtype.String()] = fixtures.FromFloat64s(dtype, []float64{1, 0, 0, 1, 1, 1}, 2, 3).Transpose()
	}
	if err := saved.Save(filepath.Join(folder, "all.safetensors"), tensors); err != nil {
		t.Fatal(err)
	}
	const script = `import safetensors.torch
for name, t in safetensors.torch.load_file("all.safetensors").items():
    assert str(t.dtype) == "torch." + name and t.float().tolist() == [[1, 1], [0, 1], [0, 1]], (name, t)`
	if output, err := execute(t, folder, "python", "-c", script); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
