package gpu_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/testenv"
)

var stages = gpu.FromSource("stages.cu", `
	__global__ void fill(float* work, int n) { if (threadIdx.x < n) work[threadIdx.x] = threadIdx.x + 1; }
	__global__ void copy(const float* work, float* y) { y[threadIdx.x] = work[threadIdx.x]; }
	__global__ void twice(float* work) { work[threadIdx.x] *= 2; }`)

func launchStage(t *testing.T, dev *gpu.Device, name string, threads int, args ...any) string {
	return fmt.Sprint(dev.Launch(t.Context(), stages.Named(name), append(args, gpu.Grid(1), gpu.Block(threads))...))
}

func emulator() *gpu.Device { return (*gpu.Device)(launch.NewHandle(emu.New(emu.Config{}))) }

func TestUndefinedMemoryIsFollowedAcrossLaunches(t *testing.T) {
	testenv.Compiler(t)
	const passes, stale = "<nil>", "uninitialised: reads work[3] before anything writes it"
	type tensor = *fixtures.Tensor
	stage := func(name string, threads int, args ...any) string {
		return launchStage(t, emulator(), name, threads, args...)
	}
	read := func(n int, work tensor) string { return stage("copy", n, work, fixtures.Empty(fixtures.Float32, n)) }
	for name, test := range map[string]struct {
		then func(work tensor) string
		want string
	}{
		"what was written":   {func(w tensor) string { return read(3, w) }, passes},
		"one element more":   {func(w tensor) string { return read(4, w) }, stale},
		"in a clone":         {func(w tensor) string { return read(4, w.Clone()) }, stale},
		"in another layout":  {func(w tensor) string { return read(4, w.WithLayout(fixtures.Offset)) }, stale},
		"changed in place":   {func(w tensor) string { return stage("twice", 4, gpu.InOut(w)) }, stale},
		"once it is set":     {func(w tensor) string { w.Set(1, 3); return read(4, w) }, passes},
		"Set writes no more": {func(w tensor) string { w.Set(1, 4); return read(4, w) }, stale},
		"after another fill": {func(w tensor) string { stage("fill", 8, gpu.InOut(w), 4); return read(4, w) }, passes},
		"filled as scratch":  {func(w tensor) string { stage("fill", 8, gpu.Scratch(w), 4); return read(4, w) }, stale},
		"a slice as output":  {func(w tensor) string { stage("fill", 8, gpu.Out(w.Slice(0, 3, 5)), 2); return read(5, w) }, passes},
		"past such a slice":  {func(w tensor) string { stage("fill", 8, gpu.Out(w.Slice(0, 4, 6)), 2); return read(6, w) }, stale},
		"copied as padding": {func(w tensor) string {
			other := fixtures.EmptyLike(w)
			return stage("copy", 8, w, gpu.InOut(other)) + read(3, other) + read(4, other)
		}, passes + passes + stale},
		"for a reference": {func(w tensor) string { return fmt.Sprint(fixtures.Sin(w.Slice(0, 0, 3)).Err(), fixtures.Sin(w).Err()) },
			passes + " sin: input 0: the float32 tensor 2000 has elements that no launch has written"},
	} {
		work := fixtures.Empty(fixtures.Float32, 2000)
		if got := stage("fill", 8, gpu.InOut(work), 3); got != passes {
			t.Fatal(got)
		}
		if got := test.then(work); !strings.HasPrefix(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

// blindDevice knows as little of undefined bits as a GPU does.
type blindDevice struct{ device.Device }

func (blindDevice) Info() device.Info { return device.Info{ID: "blind", Arch: 90} }

func (d blindDevice) Run(ctx context.Context, l *device.Launch) (*device.Outcome, error) {
	blind := *l
	blind.Buffers = nil
	for _, b := range l.Buffers {
		blind.Buffers = append(blind.Buffers, &device.Buffer{Name: b.Name, Role: device.InOut, Data: b.Data, View: b.View})
	}
	return d.Device.Run(ctx, &blind)
}

func TestEveryDeviceTellsWhatWasWritten(t *testing.T) {
	testenv.Compiler(t)
	auto, err := gpu.Open(t.Context(), "auto")
	if err != nil {
		t.Fatal(err)
	}
	defer auto.Close()
	for _, dev := range []*gpu.Device{auto, (*gpu.Device)(launch.NewHandle(blindDevice{emu.New(emu.Config{})}))} {
		work := fixtures.Empty(fixtures.Float32, 8)
		for _, step := range []struct {
			written int
			want    string
		}{{3, "5 of the 8"}, {1, "5 of the 8"}, {6, "2 of the 8"}, {8, "<nil>"}} {
			err := launchStage(t, dev, "fill", 8, gpu.InOut(work), step.written)
			got := fmt.Sprint(launch.Unwritten(work, "work"))
			if err != "<nil>" || !strings.Contains(got, step.want) || math.IsNaN(work.At(7)) != (step.written < 8) {
				t.Errorf("%s, after writing %d: got %s, %s and %v", dev.Info().ID, step.written, err, got, work.Float64s())
			}
		}
	}
}
