//go:build unix

package emu_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/ptx"
	"github.com/kspec-go/kspec/internal/testenv"
)

const gemmSide = 1024

// randomFactor returns a matrix of float16 values below 1 in magnitude, and the same as float32.
func randomFactor(name string, r *rand.Rand) (*device.Buffer, []float32) {
	view := device.View{ItemSize: 2, Shape: []int64{gemmSide, gemmSide}, Strides: []int64{gemmSide, 1}}
	halves, values := &device.Buffer{Name: name, Role: device.Input, View: view}, make([]float32, gemmSide*gemmSide)
	for i := range values {
		sign, magnitude := r.Uint32N(2), 10<<10+r.Uint32N(5<<10)
		halves.Data = binary.LittleEndian.AppendUint16(halves.Data, uint16(sign<<15|magnitude))
		values[i] = math.Float32frombits(sign<<31 | (magnitude+(127-15)<<10)<<13)
	}
	return halves, values
}

func gemmLaunch(module *ptx.Module, kernel string, a, b *device.Buffer) *device.Launch {
	const tile, depth = 128, 64
	l := &device.Launch{
		Module: module, Entry: module.Function(kernel),
		Grid: device.Dim3{gemmSide / tile, gemmSide / tile, 1}, Block: device.Dim3{256, 1, 1},
		Args:    []device.Arg{pointerTo(0), pointerTo(1), pointerTo(2), int32Arg(gemmSide)},
		Buffers: []*device.Buffer{a, b, floatBuffer("c", device.Output, make([]float32, gemmSide*gemmSide))},
	}
	if kernel == "by_plain_wmma" {
		l.Grid, l.Block[0] = device.Dim3{gemmSide / 64, gemmSide / 64, 1}, 128
	}
	if kernel != "by_wgmma" {
		return l
	}
	l.Block[0], l.Shared = 288, 3*2*tile*depth*2
	boxes := &tensormap.Map{
		Type: tensormap.Float16, Extents: []uint64{gemmSide, gemmSide}, Strides: []uint64{2 * gemmSide},
		Box: []uint32{depth, tile}, Swizzle: tensormap.Swizzle128,
	}
	for i := range 2 {
		l.Args[i] = device.Arg{Bytes: make([]byte, tensormap.Size), Pointers: []device.Pointer{{Buffer: i, Map: boxes}}}
	}
	return l
}

func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// scalarGEMM builds the C loop, and returns a function that runs it.
func scalarGEMM(b *testing.B, factors []float32) func(*testing.B) (product []float32, seconds float64) {
	path := filepath.Join(b.TempDir(), "gemm")
	args := []string{"-O2", "-fno-tree-vectorize", "-Wall", "-Werror", fmt.Sprint("-DN=", gemmSide), "-o", path, "speed/testdata/gemm.c"}
	build := exec.CommandContext(b.Context(), "cc", args...)
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return func(b *testing.B) ([]float32, float64) {
		command := exec.CommandContext(b.Context(), path)
		command.Stdin = bytes.NewReader(floatBuffer("", device.Input, factors).Data)
		output, err := command.Output()
		if err != nil {
			b.Fatal(err)
		}
		values := floatsOf(output)
		return values[:len(values)-1], float64(values[len(values)-1])
	}
}

// BenchmarkGEMM reports the CPU time of a float16 GEMM on tensor cores, all checks on, over that of a scalar loop in C.
func BenchmarkGEMM(b *testing.B) {
	source, err := os.ReadFile("testdata/speed/gemm.cu")
	if err != nil {
		b.Fatal(err)
	}
	output, err := testenv.Compiler(b).Compile(b.Context(), compile.Request{Source: string(source), ArchSuffix: "a"})
	if err != nil {
		b.Fatal(err)
	}
	module, random := parse(b, output.PTX), rand.New(rand.NewPCG(1, 1))
	x, xValues := randomFactor("a", random)
	y, yValues := randomFactor("b", random)
	scalar := scalarGEMM(b, slices.Concat(xValues, yValues))
	for _, kernel := range []string{"by_plain_wmma", "by_wmma", "by_mma", "by_wgmma"} {
		b.Run(kernel, func(b *testing.B) {
			var emulated, plain float64
			for b.Loop() {
				want, seconds := scalar(b)
				l, start := gemmLaunch(module, kernel, x, y), cpuSeconds(b)
				outcome := run(b, emu.New(emu.Config{}), l)
				emulated, plain = emulated+cpuSeconds(b)-start, plain+seconds
				isClose := func(got, want float32) bool { return math.Abs(float64(got-want)) < 1e-3 }
				if len(outcome.Findings) != 0 || !slices.EqualFunc(floatsOf(l.Buffers[2].Data), want, isClose) {
					b.Fatalf("the product is wrong, or blamed: %v", outcome.Findings)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(emulated/float64(b.N), "cpu-s")
			b.ReportMetric(emulated/plain, "emulated/scalar")
		})
	}
}
