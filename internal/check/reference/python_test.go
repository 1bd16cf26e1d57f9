//go:build outside

package reference

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kspec-go/kspec/fixtures"
)

func python(t *testing.T, source string) *Python {
	t.Helper()
	p := &Python{File: filepath.Join(t.TempDir(), "my model.py"), Name: "f"}
	if err := os.WriteFile(p.File, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// example wants y = x[:, index]*scale + cols.
var example = Call{
	Precision: fixtures.Float64,
	Inputs: []Input{
		{"x", fixtures.FromFloat64s(fixtures.Float64, []float64{1, 2, 3, 4}, 2, 2)},
		{"index", fixtures.FromFloat64s(fixtures.Int32, []float64{1, 0})},
	},
	Outputs: []Output{{"y", fixtures.Float32, fixtures.Shape{2, 2}}},
	Sizes:   map[string]int{"rows": 2, "cols": 2}, Scalars: map[string]float64{"scale": 0.5, "first": 0},
}

func callOnce(ctx context.Context, p *Python) (*Measurement, error) {
	return Measure(func(call Call) ([]*fixtures.Tensor, error) { return p.Call(ctx, call) }, example, fixtures.Arithmetic{})
}

func TestPythonFunctionsAsPeopleWriteThem(t *testing.T) {
	const plain = "def f(scale, index, x, cols): return x[:, index] * scale + cols\n"
	for name, source := range map[string]string{
		"no imports":         plain,
		"a BOM and CRLF":     "\ufeffimport numpy\r\n" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"a sibling and main": "from helper import f\nif __name__ == '__main__': raise SystemExit(3)\n",
		"prints and reads": "import os, sys\nprint('kspec:{}')\ndef f(x, index, first, other=2, **rest):\n" +
			"  os.write(1, b'\\nkspec:\\xff' * 50000); sys.stdin.read()\n  x *= 0.5\n  return {'y': x[first:, index] + other}\n",
		"a transposed view": "def f(x): return ((x.T[::-1] / 2 + 2).T,)\n",
		"torch": "import torch\n@torch.no_grad()\ndef f(x, index, scale):\n" +
			"  assert torch.ones(1).dtype == x.dtype\n  return torch.gather(x, 1, index.expand(2, 2)) * scale + 2\n",
	} {
		t.Run(name, func(t *testing.T) {
			p := python(t, source)
			folder := filepath.Dir(p.File)
			if err := os.WriteFile(filepath.Join(folder, "helper.py"), []byte(plain), 0o600); err != nil {
				t.Fatal(err)
			}
			m, err := callOnce(t.Context(), p)
			if err != nil {
				t.Fatal(err)
			}
			if got := final(t, m).Tensor().Float64s(); !slices.Equal(got, []float64{3, 2.5, 4, 3.5}) {
				t.Errorf("got %v", got)
			}
			if left, _ := os.ReadDir(folder); len(left) != 2 {
				t.Errorf("the folder holds %v", left)
			}
		})
	}
}

func TestFaultyPythonSaysWhy(t *testing.T) {
	for want, source := range map[string]string{
		"line 2 raised ZeroDivisionError":             "def f(x):\n  return 1 / 0\n",
		"imported, line 1 raised ModuleNotFoundError": "import no_such_module\n",
		"python3, the first python3 of the PATH":      "import absent\n",
		"imported, it raised SyntaxError":             "def f(:\n",
		"line 1 raised SystemExit":                    "def f(x): raise SystemExit\n",
		`no function "f"; it has [g]`:                 "def g(x): return x\n",
		"its parameter w is no input":                 "def f(x, w): return x\n",
		"the shape 4, but the directive declares 2x2": "def f(x): return x.ravel()\n",
		"as float16, which cannot stand for float32":  "def f(x): return x.astype('float16')\n",
		"as int64, which cannot":                      "def f(x): return x.astype('int64')\n",
		"it returns NoneType for y":                   "def f(x): x *= 2\n",
		"it returns 2 values, but the outputs are y":  "def f(x): return x, x\n",
		"a dict without the output y":                 "def f(x): return {'z': x}\n",
		`(exit status 7); it last printed "bye"`:      "import os\ndef f(x): print('bye'); os._exit(7)\n",
	} {
		if _, err := callOnce(t.Context(), python(t, source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPythonThatHangsIsEndedWithItsChildren(t *testing.T) {
	p := python(t, "import subprocess\ndef f(x):\n  pipe = open(__file__ + '.pipe', 'w')\n"+
		"  subprocess.Popen(['sleep', '600'], stdout=pipe)\n  print(file=pipe, flush=True)\n  while True: pass\n")
	if err := syscall.Mkfifo(p.File+".pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	failed := make(chan error)
	go func() {
		_, err := callOnce(ctx, p)
		failed <- err
	}()
	pipe, err := os.Open(p.File + ".pipe")
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	_ = pipe.SetReadDeadline(time.Now().Add(time.Minute))
	_, _ = pipe.Read(make([]byte, 1))
	cancel(errHang)
	if err := <-failed; !errors.Is(err, errHang) {
		t.Errorf("got %v", err)
	}
	// The pipe ends only when both processes have.
	if _, err := pipe.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a process is left: %v", err)
	}
}
