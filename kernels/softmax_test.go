package kernels_test

import (
	"bytes"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels"
)

// hardRows are the inputs that most often break a softmax.
var hardRows = []fixtures.Family{
	fixtures.Normal, fixtures.Large, "lowest", fixtures.PeakLast, "peak_first", fixtures.Peaked,
	fixtures.Ascending, fixtures.NegInfPrefix, fixtures.NegInfRagged, "neginf_suffix", "spread",
}

func TestSoftmaxesMatchTheReference(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		for _, shape := range []fixtures.Shape{{1, 1}, {5}, {19, 33}, {2, 3, 257}, {2, 4099}} {
			for i, family := range hardRows {
				x := fixtures.MakeTensor(fixtures.Floats[(i+len(shape))%3], shape, fixtures.From(family))
				for _, f := range kernels.Softmaxes() {
					expectMatch(t, forward(t, device, f, x), fixtures.Softmax(x), f, family)
				}
			}
		}
	})
}

func TestSoftmaxesKeepTheSmallTermsOfALongRow(t *testing.T) {
	x := fixtures.FromFloat64s(fixtures.Float32, append([]float64{17}, make([]float64, 1<<16)...))
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		for _, f := range kernels.Softmaxes() {
			expectMatch(t, forward(t, device, f, x), fixtures.Softmax(x), f)
		}
	})
}

func TestSoftmaxesTakeAnyLayout(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		for _, layout := range fixtures.Layouts() {
			x := fixtures.MakeTensor(fixtures.Float16, fixtures.Shape{7, 45}, fixtures.InLayout(layout))
			for _, f := range kernels.Softmaxes() {
				expectMatch(t, forward(t, device, f, x), fixtures.Softmax(x), f, layout)
			}
		}
	})
}

func TestThreePassWritesThroughStrides(t *testing.T) {
	x := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{45, 7}, fixtures.InLayout(fixtures.Padded))
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		plan, err := kernels.ThreePass().Plan(device.Info(), x.DType, x.Shape...)
		if err != nil {
			t.Fatal(err)
		}
		y := fixtures.EmptyLike(x).WithLayout(fixtures.Transposed)
		if err := device.Launch(t.Context(), plan.Kernel, plan.Args(y, x)...); err != nil {
			t.Fatal(err)
		}
		expectMatch(t, y, fixtures.Softmax(x))
	})
}

func TestPersistentAgreesWithTiledBitForBit(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		for _, tile := range []int{4, 16} {
			// A few rows more than the persistent grid takes at once.
			x := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{4*device.Info().SMs*tile + 5, 70})
			tiled, persistent := forward(t, device, kernels.Tiled(tile), x), forward(t, device, kernels.Persistent(tile), x)
			if !bytes.Equal(tiled.Storage, persistent.Storage) {
				t.Errorf("they differ at tile %d", tile)
			}
			if bytes.Equal(tiled.Storage, forward(t, device, kernels.Naive(), x).Storage) {
				t.Error("another order of addition gives the same bits, so this input shows nothing")
			}
		}
	})
}
