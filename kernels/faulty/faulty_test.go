package faulty_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/kernels/faulty"
)

func emulator(t *testing.T) *gpu.Device {
	device, err := gpu.Open(t.Context(), "emu")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { device.Close() })
	return device
}

func TestEachAddHasItsFault(t *testing.T) {
	device := emulator(t)
	a := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{300})
	b := fixtures.MakeTensor(fixtures.Float32, fixtures.Shape{300}, fixtures.Position(1))
	for add, want := range map[faulty.Add]result.Kind{
		faulty.UnwrittenOutput: result.UnwrittenOutput,
		faulty.ModifiedInput:   result.InputModified,
		faulty.WritePastEnd:    result.OutOfBounds,
		faulty.WildAddress:     result.OutOfBounds,
		faulty.SharedRace:      result.Race,
	} {
		_, err := add.Forward(t.Context(), device, a, b)
		fault, ok := errors.AsType[*gpu.Fault](err)
		if !ok || fault.Findings[0].Kind != want || !strings.HasSuffix(fault.Findings[0].File, "cuda/"+string(add)+".cu") {
			t.Errorf("%s: got %v, want %s in its source", add, err, want)
		}
	}
}

func TestZeroFillIsRightOnlyOnWholeChunks(t *testing.T) {
	device := emulator(t)
	for _, dtype := range fixtures.Floats {
		for cols, right := range map[int]bool{781: false, 4096: true, 5000: false} {
			x := fixtures.MakeTensor(dtype, fixtures.Shape{3, cols}, fixtures.From(fixtures.Normal), fixtures.InLayout(fixtures.Transposed))
			y, err := faulty.ZeroFillSoftmax(t.Context(), device, x)
			if err != nil {
				t.Fatal(err)
			}
			if comparison, err := judge.Compare(y, fixtures.Softmax(x), judge.Rule{}); err != nil || comparison.OK() != right {
				t.Errorf("%s: %v, %v", x, comparison, err)
			}
		}
	}
}
