package zoo_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

var whole = flag.Bool("whole", false, "search right kernels to the end, in every dtype, and not only through the first stages")

// tritonFolder has the PTX that the specs run too.
const tritonFolder = "../../../specs/testdata/triton"

// specimen is a row of a manifest. Its trigger is never read: the search must find its own.
type specimen struct {
	path  string
	right bool
	kind  result.Kind
}

// neighbours are kinds that describe the same fault as fairly.
var neighbours = map[result.Kind][]result.Kind{result.DivergentSync: {result.Uninitialised, result.Hang}}

func eachSpecimen(t *testing.T, test func(*testing.T, specimen), folders ...string) {
	for _, folder := range folders {
		manifest, err := os.ReadFile(filepath.Join("testdata", folder, "manifest.tsv"))
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range slices.Collect(strings.Lines(string(manifest)))[1:] {
			fields := strings.Split(row, "\t")
			t.Run(filepath.Base(folder)+"/"+fields[0], func(t *testing.T) {
				if filepath.Ext(fields[0]) == ".cu" {
					testenv.Compiler(t)
				}
				test(t, specimen{filepath.Join("testdata", folder, fields[0]), fields[1] == "right", result.Kind(fields[2])})
			})
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func options() check.Options {
	return check.Options{Seed: must(strconv.ParseUint(cmp.Or(os.Getenv("KSPEC_SEED"), "1"), 10, 64))}
}

// firstFailure checks a file's cases until one fails.
func firstFailure(t *testing.T, path string, options check.Options, dev device.Device) *result.Case {
	t.Helper()
	for _, c := range must(check.List(path, options)) {
		switch r := c.Run(t.Context(), []device.Device{dev})[0]; r.Status {
		case result.Fail:
			return &r
		case result.Error, result.Skip:
			t.Fatalf("%s was not judged: %s", r.Name, r.Reason)
		}
	}
	return nil
}

// expectEarlyPass runs the stages of a search that come before the sweeps of sizes, which take most of its time.
func expectEarlyPass(t *testing.T, s specimen, dev device.Device) {
	t.Helper()
	enough := errors.New("the first stages have passed")
	for _, c := range must(check.List(s.path, options())) {
		ctx, cancel := context.WithCancelCause(t.Context())
		c.Observe(func(p check.Progress) {
			if p.Stage == "small sizes" {
				cancel(enough)
			}
		})
		r := c.Run(ctx, []device.Device{dev})[0]
		cancel(nil)
		if r.Status != result.Pass && (r.Status != result.Error || !errors.Is(r.Cause, enough)) {
			t.Fatalf("a right kernel gets %s: %s %v", r.Status, r.Reason, r.Findings)
		}
	}
}

func expectVerdict(t *testing.T, s specimen, dev device.Device) *result.Case {
	t.Helper()
	failure := firstFailure(t, s.path, options(), dev)
	switch {
	case s.right && failure != nil:
		t.Fatalf("a right kernel is blamed: %v", failure.Findings[0])
	case s.right:
	case failure == nil:
		t.Fatalf("the %s was not found", s.kind)
	case failure.Findings[0].Kind != s.kind && !slices.Contains(neighbours[s.kind], failure.Findings[0].Kind):
		t.Fatalf("want %s, but got %v", s.kind, failure.Findings[0])
	}
	return failure
}

// alwaysWhole are right kernels that the later stages could blame: for their claims, their grids or their huge tensors.
var alwaysWhole = []string{
	"small_strided.cu", "one_width.cu", "bounded_values.cu", "reversed_surplus.cu", "struct_arguments.cu", "computed_block.cu",
	"gemm_persistent_patches.cu",
	"k02.cu", "softmax_tile_float16.ptx", "add_float32.ptx", "b01.cu", "b11.cu", "b20.cu", "b28.cu", "b38.cu", "b54.cu",
}

func TestEveryVerdictIsRightAndEveryFaultReplays(t *testing.T) {
	dev := emu.New(emu.Config{})
	eachSpecimen(t, func(t *testing.T, s specimen) {
		if s.right && !*whole && !slices.Contains(alwaysWhole, filepath.Base(s.path)) {
			expectEarlyPass(t, s, dev)
			return
		}
		failure := expectVerdict(t, s, dev)
		if failure == nil {
			return
		}
		found, replay := failure.Findings[0], options()
		replay.DTypes = []fixtures.DType{must(fixtures.ParseDType(found.Trigger.DType))}
		replay.Shapes = []fixtures.Shape{must(fixtures.ParseShape(found.Trigger.Shape))}
		replay.Inputs = []fixtures.Family{fixtures.Family(found.Trigger.Input)}
		replay.Layouts = []fixtures.Layout{fixtures.Layout(found.Trigger.Layout)}
		replay.Set = found.Trigger.Set
		for axis, value := range failure.Axes {
			if axis != "dtype" {
				replay.Set = append(replay.Set, axis+"="+value)
			}
		}
		if again := firstFailure(t, s.path, replay, dev); again == nil || again.Findings[0].Kind != found.Kind {
			t.Errorf("%v\ndoes not replay: %+v", found, again)
		}
	}, "zoo", tritonFolder, "subtle", "tiled", "field")
}

// Only wrong values are sought on a GPU: other faults may not show there, or may hang it.
func TestOnGPU(t *testing.T) {
	dev := testenv.GPU(t)
	eachSpecimen(t, func(t *testing.T, s specimen) {
		if s.right || s.kind == result.Mismatch {
			expectVerdict(t, s, dev)
		}
	}, "zoo", tritonFolder, "tiled")
}

func TestFastMathSoftmaxPassesOnGPU(t *testing.T) {
	dev, fast := testenv.GPU(t), options()
	fast.FastMath = true
	eachSpecimen(t, func(t *testing.T, s specimen) {
		if !s.right || !strings.Contains(string(must(os.ReadFile(s.path))), "op=softmax") {
			return
		}
		if failure := firstFailure(t, s.path, fast, dev); failure != nil {
			t.Errorf("fast math is blamed: %v", failure.Findings[0])
		}
	}, "zoo")
}
