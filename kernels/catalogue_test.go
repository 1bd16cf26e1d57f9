package kernels_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels"
)

func TestTheOperationOfEverySourceIsListed(t *testing.T) {
	sources, err := filepath.Glob("cuda/*.cu")
	if err != nil || sources == nil {
		t.Fatal(sources, err)
	}
	for _, source := range sources {
		text, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		op := string(regexp.MustCompile(`kspec: op=(\w+)`).FindSubmatch(text)[1])
		if !slices.ContainsFunc(kernels.All(), func(e kernels.Entry) bool { return e.Operation == op }) {
			t.Errorf("no entry computes %s, as %s does", op, source)
		}
	}
}

func TestEachEntryComputesItsOperation(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		for _, e := range kernels.All() {
			op, err := fixtures.ParseOperation(e.Operation)
			if err != nil {
				t.Fatal(err)
			}
			sizes := fixtures.Shape{19, 5, 40, 3, 64, 7}[:len(op.Sizes)]
			if op.Name == "attention" {
				copy(sizes, []int{2, 2, 1})
			}
			if op.Name == "matmul_nt" && device.Info().Arch != 90 {
				continue
			}
			inputs, want, err := e.Sample(e.DType, sizes, 1)
			if err != nil {
				t.Fatal(err)
			}
			got, err := e.Forward(t.Context(), device, inputs...)
			if err != nil {
				t.Fatal(e.Name, err)
			}
			expectMatch(t, got, want, e.Name)
		}
	})
}
