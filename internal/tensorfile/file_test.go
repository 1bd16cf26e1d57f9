package tensorfile

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
)

// The files of testdata come from scripts/write_tensor_files.py.

var allDTypes = func() (all []fixtures.DType) {
	for dtype := fixtures.DType(1); dtype.Size() > 0; dtype++ {
		all = append(all, dtype)
	}
	return all
}()

// ramp is the script's array.
func ramp(dtype fixtures.DType) *fixtures.Tensor {
	values := make([]float64, 24)
	for i := range values {
		switch step := float64(i % 7); {
		case dtype == fixtures.Bool:
			values[i] = math.Floor(step / 4)
		case dtype.String() == "uint8":
			values[i] = step
		case dtype.IsFloat():
			values[i] = (step - 3) / 2
		default:
			values[i] = step - 3
		}
	}
	return fixtures.FromFloat64s(dtype, values, 2, 3, 4)
}

func load(path, name string, want fixtures.DType) (*fixtures.Tensor, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	e, err := f.Entry(name)
	if err != nil {
		return nil, err
	}
	return e.Tensor(want)
}

func expect(t *testing.T, path, name string, as fixtures.DType, want *fixtures.Tensor) {
	t.Helper()
	got, err := load(path, name, as)
	if err != nil {
		t.Error(err)
	} else if got.DType != want.DType || !slices.Equal(got.Shape, want.Shape) || !bytes.Equal(got.Storage, want.Storage) {
		t.Errorf("%s of %s is the %v %v, not the %v %v", name, path, got, got.Float64s(), want, want.Float64s())
	}
}

func TestEveryDTypeInEveryFormat(t *testing.T) {
	for _, file := range []string{"dtypes.safetensors", "dtypes.npz", "compressed.npz", "fortran.npz", "big-endian.npz"} {
		for _, dtype := range allDTypes {
			expect(t, "testdata/"+file, dtype.String(), 0, ramp(dtype))
		}
	}
	for _, name := range []string{"version1", "version2", "version3"} {
		expect(t, "testdata/"+name+".npy", name, 0, ramp(fixtures.Float32))
		expect(t, "testdata", name, fixtures.Float32, ramp(fixtures.Float32))
	}
	if f, err := Open("testdata/dtypes.safetensors"); err != nil || f.Metadata["made by"] != "safetensors" {
		t.Errorf("the metadata is lost: %v, %v", f, err)
	}
}

func TestEdges(t *testing.T) {
	for _, path := range []string{"testdata/edges.npz", "testdata/edges.safetensors"} {
		expect(t, path, "scalar", 0, fixtures.FromBytes(fixtures.Float64, []byte{0, 0, 0, 0, 0, 0, 4, 0x40}))
		expect(t, path, "empty", 0, fixtures.Empty(fixtures.Float32, 0, 3))
		for name, dtype := range map[string]fixtures.DType{"uint16": fixtures.BFloat16, "int16": fixtures.BFloat16, "uint8": fixtures.Float8E4M3, "uint32": fixtures.Int32} {
			expect(t, path, name, dtype, ramp(dtype))
		}
		if wide, err := load(path, "wide", 0); err != nil || !slices.Equal(wide.Int64s(), []int64{math.MaxInt64, math.MinInt64, 1<<53 + 1}) {
			t.Errorf("wide is %v, %v", wide.Int64s(), err)
		}
	}
	expect(t, "testdata/edges.npz", "swapped", fixtures.BFloat16, ramp(fixtures.BFloat16))
}

func TestNothingIsGuessedOrConverted(t *testing.T) {
	for _, c := range []struct {
		name    string
		as      fixtures.DType
		message string
	}{
		{"uint16", 0, "only as the bits of a dtype"},
		{"uint32", fixtures.Float32, "is uint32, not float32"},
		{"uint8", fixtures.Bool, "is uint8, not bool"},
		{"scalar", fixtures.Float32, "is float64, not float32"},
		{"complex", 0, `has the type "c8"`},
		{"text", 0, `has the type "U4"`},
		{"record", 0, `has the type "record"`},
		{"pickled", 0, `has the type "O"`},
		{"absent", 0, `has no tensor "absent"; it has ["complex" "empty"`},
	} {
		if _, err := load("testdata/edges.npz", c.name, c.as); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s as %v: got %v, want %q", c.name, c.as, err, c.message)
		}
	}
}

func TestHeadersOfOtherWriters(t *testing.T) {
	want := fixtures.FromFloat64s(fixtures.BFloat16, []float64{1, 2})
	for _, header := range []string{
		`{"shape":(2L,),"fortran_order":False,"descr":"bfloat16"}`,
		"{'descr' : '|V2' , 'fortran_order' : True , 'shape' : ( 2 , ) }\r\n",
	} {
		path := filepath.Join(t.TempDir(), "my x.NPY")
		if err := os.WriteFile(path, npy(header, want.Storage), 0o644); err != nil {
			t.Fatal(err)
		}
		expect(t, path, "my x", 0, want)
	}
}

func TestWrittenTensorsReadBack(t *testing.T) {
	random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "new folder", "case.safetensors")
	for range 20 {
		tensors := map[string]*fixtures.Tensor{"long": fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{3, 7001}).Transpose()}
		for _, dtype := range allDTypes {
			shape := make(fixtures.Shape, random.IntN(4))
			for axis := range shape {
				shape[axis] = random.IntN(6)
			}
			layout := fixtures.Layouts()[random.IntN(len(fixtures.Layouts()))]
			tensors[`<"é`+dtype.String()] = fixtures.MakeTensor(dtype, shape, fixtures.Seed(random.Uint64()), fixtures.InLayout(layout))
		}
		if err := Write(path, tensors, nil); err != nil {
			t.Fatal(err)
		}
		for name, tensor := range tensors {
			expect(t, path, name, 0, tensor.WithLayout(fixtures.Contiguous))
		}
	}
}

func TestAFailedWriteKeepsTheOldFile(t *testing.T) {
	path, x := filepath.Join(t.TempDir(), "case.safetensors"), ramp(fixtures.Float32)
	if err := Write(path, map[string]*fixtures.Tensor{"x": x}, nil); err != nil {
		t.Fatal(err)
	}
	for _, tensors := range []map[string]*fixtures.Tensor{{"x": nil}, {metadataKey: x}} {
		if Write(path, tensors, nil) == nil {
			t.Errorf("%v was written", tensors)
		}
	}
	expect(t, path, "x", 0, x)
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the folder has %v", files)
	}
}
