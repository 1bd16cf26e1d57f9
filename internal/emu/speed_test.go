package emu_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
)

const (
	benchmarkRows = 1823
	benchmarkCols = 781
)

// tritonSoftmax is a launch of one of Triton's float32 kernels, "row" or "tile".
func tritonSoftmax(tb testing.TB, name string, rows int64) *device.Launch {
	text, err := os.ReadFile("../../specs/testdata/triton/softmax_" + name + "_float32.ptx")
	if err != nil {
		tb.Fatal(err)
	}
	module, random := parse(tb, string(text)), rand.New(rand.NewPCG(1, 1))
	x := make([]float32, rows*benchmarkCols)
	for i := range x {
		x[i] = float32(random.NormFloat64())
	}
	rowsPerBlock := map[string]int64{"row": 1, "tile": 4}[name]
	null := device.Arg{Bytes: make([]byte, 8)}
	return &device.Launch{
		Module: module, Entry: module.Entries()[0], Shared: 16 * rowsPerBlock,
		Grid: device.Dim3{(rows + rowsPerBlock - 1) / rowsPerBlock, 1, 1}, Block: device.Dim3{128, 1, 1},
		Args:    []device.Arg{pointerTo(0), pointerTo(1), int32Arg(rows), int32Arg(benchmarkCols), null, null},
		Buffers: []*device.Buffer{floatBuffer("x", device.Input, x), floatBuffer("y", device.Output, x)},
	}
}

type contender struct {
	dev    device.Device
	launch *device.Launch
}

// medians runs the contenders in turn, so that a busy host slows them alike, and returns their median seconds.
func medians(b *testing.B, contenders ...contender) []float64 {
	times := make([][]float64, len(contenders))
	for b.Loop() {
		for i, c := range contenders {
			start := time.Now()
			if outcome := run(b, c.dev, c.launch); len(outcome.Findings) != 0 {
				b.Fatal(outcome.Findings)
			}
			times[i] = append(times[i], time.Since(start).Seconds())
		}
	}
	middle := make([]float64, len(times))
	for i, samples := range times {
		slices.Sort(samples)
		middle[i] = samples[len(samples)/2]
	}
	b.ReportMetric(0, "ns/op")
	return middle
}

func eachKernel(b *testing.B, benchmark func(b *testing.B, name string)) {
	for _, name := range []string{"row", "tile"} {
		b.Run(name, func(b *testing.B) { benchmark(b, name) })
	}
}

func BenchmarkSoftmax(b *testing.B) {
	eachKernel(b, func(b *testing.B, name string) {
		seconds := medians(b, contender{emu.New(emu.Config{}), tritonSoftmax(b, name, benchmarkRows)})[0]
		b.ReportMetric(seconds*1e3, "ms")
		b.ReportMetric(seconds*1e9/(benchmarkRows*benchmarkCols), "ns/element")
	})
}

func BenchmarkCostOfChecks(b *testing.B) {
	eachKernel(b, func(b *testing.B, name string) {
		dev, checked := emu.New(emu.Config{}), tritonSoftmax(b, name, benchmarkRows)
		unchecked := *checked
		unchecked.Emulation.Unchecked = true
		seconds := medians(b, contender{dev, checked}, contender{dev, &unchecked})
		b.ReportMetric(seconds[0]/seconds[1], "checked/unchecked")
	})
}

func BenchmarkGainOverPortable(b *testing.B) {
	eachKernel(b, func(b *testing.B, name string) {
		l := tritonSoftmax(b, name, benchmarkRows)
		seconds := medians(b, contender{emu.New(emu.Config{Portable: true}), l}, contender{emu.New(emu.Config{}), l})
		b.ReportMetric(seconds[0]/seconds[1], "portable/default")
	})
}

func BenchmarkTenTimesTheRows(b *testing.B) {
	eachKernel(b, func(b *testing.B, name string) {
		dev := emu.New(emu.Config{})
		seconds := medians(b, contender{dev, tritonSoftmax(b, name, 10*benchmarkRows)}, contender{dev, tritonSoftmax(b, name, benchmarkRows)})
		b.ReportMetric(seconds[0]/seconds[1], "large/small")
	})
}

// BenchmarkCores reports what each further core adds, in units of one core's speed.
func BenchmarkCores(b *testing.B) {
	eachKernel(b, func(b *testing.B, name string) {
		l := tritonSoftmax(b, name, 10*benchmarkRows)
		var contenders []contender
		for workers := 1; workers <= runtime.GOMAXPROCS(0); workers *= 2 {
			contenders = append(contenders, contender{emu.New(emu.Config{Workers: workers}), l})
		}
		seconds := medians(b, contenders...)
		for i := 1; i < len(seconds); i++ {
			b.ReportMetric((seconds[0]/seconds[i]-1)/float64(int(1)<<i-1), fmt.Sprintf("gain/core@%d", 1<<i))
		}
	})
}

// BenchmarkPeakMemory reports all that the process has taken from the system after a cold launch, tensors included.
func BenchmarkPeakMemory(b *testing.B) {
	eachKernel(b, func(b *testing.B, name string) {
		l := tritonSoftmax(b, name, 10*benchmarkRows)
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		var peak uint64
		for b.Loop() {
			// The first collection only ages the pools.
			runtime.GC()
			debug.FreeOSMemory()
			run(b, emu.New(emu.Config{}), l)
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(peak)/float64(l.Buffers[0].Size()+l.Buffers[1].Size()), "peak/tensors")
	})
}
