//go:build unix

package speed

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/ptx"
	"github.com/kspec-go/kspec/internal/testenv"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func compileKernels(b *testing.B, file string) *ptx.Module {
	source, err := os.ReadFile(file)
	must(b, err)
	output, err := testenv.Compiler(b).Compile(b.Context(), compile.Request{Source: string(source)})
	must(b, err)
	module, err := ptx.Parse("kernels.ptx", output.PTX)
	must(b, err)
	return module
}

func bytesOf(values []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func floatsOf(data []byte) []float32 {
	return tabulate(len(data)/4, func(i int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])) })
}

func (w workload) input() []float32 {
	random := rand.New(rand.NewPCG(1, 1))
	return tabulate(w.inputs, func(int) float32 { return random.Float32() })
}

// launch asks for coverage, as a check does.
func (w workload) launch(module *ptx.Module, x []byte, outputs int) *device.Launch {
	l := &device.Launch{
		Module: module, Entry: module.Function(w.kernel), Grid: w.grid, Block: w.block,
		Cooperative: w.kernel == "grid_sync" || w.kernel == "cooperative",
		Buffers: []*device.Buffer{
			{Name: "x", Role: device.Input, Data: x},
			{Name: "y", Role: device.Output, Data: make([]byte, 4*outputs)},
			{Name: "scratch", Role: device.Scratch, Data: make([]byte, 4*(outputs+int(w.grid.Count())))},
		},
		Emulation: device.Emulation{Cover: true}, Timeout: time.Hour,
	}
	// The few outputs of a histogram or a total are added to.
	if outputs <= bins {
		l.Buffers[1].Role = device.InOut
	}
	for i := range l.Buffers {
		l.Args = append(l.Args, device.Arg{Bytes: make([]byte, 8), Pointers: []device.Pointer{{Buffer: i}}})
	}
	l.Args = append(l.Args, device.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(w.n))})
	return l
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func requireClose(b *testing.B, got, want []float32) {
	isClose := func(got, want float32) bool { return math.Abs(float64(got-want)) <= 1e-4*float64(want) }
	if !slices.EqualFunc(got, want, isClose) {
		b.Fatal("the result is wrong")
	}
}

func BenchmarkKernels(b *testing.B) { measure(b, "testdata/kernels.cu", workloads) }

// BenchmarkAtomics shows the gain from cores, if it is run with different values of GOMAXPROCS.
func BenchmarkAtomics(b *testing.B) { measure(b, "testdata/atomics.cu", atomics) }

// measure reports the least time of a launch, decoding included: that of all cores together, and by the clock.
func measure(b *testing.B, file string, launches []workload) {
	module := compileKernels(b, file)
	for _, w := range launches {
		b.Run(w.kernel, func(b *testing.B) {
			values := w.input()
			x, want := bytesOf(values), w.want(values, w.n)
			cpu, wall := time.Hour, time.Hour
			for b.Loop() {
				l := w.launch(module, x, len(want))
				runtime.GC()
				before, start := cpuTime(b), time.Now()
				outcome, err := emu.New(emu.Config{}).Run(b.Context(), l)
				cpu, wall = min(cpu, cpuTime(b)-before), min(wall, time.Since(start))
				must(b, err)
				if len(outcome.Findings) != 0 {
					b.Fatal(outcome.Findings)
				}
				requireClose(b, floatsOf(l.Buffers[1].Data), want)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1e3*cpu.Seconds(), "cpu-ms")
			b.ReportMetric(1e3*wall.Seconds(), "wall-ms")
		})
	}
}

// BenchmarkScalarGEMM reports the least time of a loop in C for the product that the kernel gemm computes.
func BenchmarkScalarGEMM(b *testing.B) {
	path := filepath.Join(b.TempDir(), "gemm")
	args := []string{"-O2", "-fno-tree-vectorize", "-Wall", "-Werror", fmt.Sprint("-DN=", gemmSide), "-o", path, "testdata/gemm.c"}
	if output, err := exec.CommandContext(b.Context(), "cc", args...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	x, seconds := workloads[0].input(), float32(math.MaxFloat32)
	factors := slices.Concat(x[:len(x)/2], transpose(x[len(x)/2:], gemmSide))
	for b.Loop() {
		command := exec.CommandContext(b.Context(), path)
		command.Stdin = bytes.NewReader(bytesOf(factors))
		output, err := command.Output()
		must(b, err)
		values := floatsOf(output)
		requireClose(b, values[:len(values)-1], product(x, gemmSide))
		seconds = min(seconds, values[len(values)-1])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1e3*float64(seconds), "cpu-ms")
}
