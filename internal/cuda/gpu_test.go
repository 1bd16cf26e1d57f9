package cuda_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/conformance"
	"github.com/kspec-go/kspec/internal/testenv"
)

func TestConformance(t *testing.T) { conformance.Run(t, testenv.GPU(t)) }

func TestPTXThatTheDriverRefuses(t *testing.T) {
	gpu := testenv.GPU(t)
	for want, edit := range map[string]*strings.Replacer{
		"newer than this driver": strings.NewReplacer(".version 7.8", ".version 19.0"),
		"frobnicate":             strings.NewReplacer("ret;", "frobnicate;"),
	} {
		l := conformance.Launch(t, "nothing")
		l.Module.Text = edit.Replace(l.Module.Text)
		_, err := gpu.Run(t.Context(), l)
		if _, ok := errors.AsType[*device.UnsupportedError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an UnsupportedError with %q", err, want)
		}
	}
}

// The sizes pass what the shared memory and the GPU's pool keep between launches, and come back below it.
func TestBuffersOfChangingSizes(t *testing.T) {
	gpu := testenv.GPU(t)
	for _, size := range []int{0, 8, 3 << 20, 600 << 20, 8, 3 << 20} {
		out := conformance.Words(device.Output, 0)
		ballast := &device.Buffer{Data: slices.Repeat([]byte{byte(size >> 20), 1}, size/2)}
		want := slices.Clone(ballast.Data)
		l := conformance.Launch(t, "poke", out)
		l.Buffers, l.Args[0].Pointers[0].Buffer = []*device.Buffer{ballast, out}, 1
		if _, err := gpu.Run(t.Context(), l); err != nil {
			t.Fatal(err)
		}
		conformance.WantWords(t, out, 7)
		if !slices.Equal(ballast.Data, want) {
			t.Errorf("a buffer of %d bytes changed", size)
		}
	}
}

func TestTiming(t *testing.T) {
	const pause, count = 200 * time.Microsecond, 21
	out := conformance.Words(device.Output, 0)
	linger := conformance.Launch(t, "linger", uint64(pause))
	timing, err := testenv.GPU(t).(cuda.Timer).Prepare(t.Context(), []cuda.Subject{
		{Launches: []*device.Launch{conformance.Launch(t, "poke", out)}},
		{Launches: []*device.Launch{linger}},
		{Launches: []*device.Launch{linger, linger}},
		{CopyBytes: 8 << 20},
		{CopyBytes: 1 << 30},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, cache := range []cuda.Cache{cuda.Cold, cuda.Hot} {
		samples, err := timing.Sample(t.Context(), count, cache)
		if err != nil {
			t.Fatal(err)
		}
		// Only lower bounds, which hold however busy the machine is. The timer in a kernel can tick as seldom as each microsecond.
		for i, least := range []time.Duration{1, pause * 9 / 10, 2 * pause * 9 / 10, 1, 50 * time.Microsecond} {
			slices.SortFunc(samples[i], func(a, b cuda.Sample) int { return cmp.Compare(a.Time, b.Time) })
			if len(samples[i]) != count || samples[i][0].Time < least || samples[i][0].Clock <= 0 {
				t.Fatalf("subject %d has the samples %v, want %d of at least %v", i, samples[i], count, least)
			}
			t.Logf("hot %v, subject %d: %v to %v, median %v", cache == cuda.Hot, i, samples[i][0], samples[i][count-1], samples[i][count/2])
		}
	}
	fresh := conformance.Words(device.Output, 0)
	if err := errors.Join(timing.Rerun(t.Context(), 0, []*device.Buffer{fresh}), timing.Close()); err != nil {
		t.Fatal(err)
	}
	conformance.WantWords(t, fresh, 7)
}

func BenchmarkRun(b *testing.B) {
	gpu := testenv.GPU(b)
	launches := map[string]*device.Launch{"globals": conformance.Launch(b, "globals", conformance.Words(device.Output, 0, 0))}
	for _, words := range []int{1, 1 << 20} {
		launches[fmt.Sprint(8*words, "B")] = conformance.Launch(b, "poke", conformance.Words(device.Output, make([]uint64, words)...))
	}
	for name, l := range launches {
		b.Run(name, func(b *testing.B) {
			_, err := gpu.Run(b.Context(), l)
			for b.Loop() && err == nil {
				_, err = gpu.Run(b.Context(), l)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

func BenchmarkLifeOfAWorker(b *testing.B) {
	testenv.GPU(b).Close()
	spent := map[string]time.Duration{}
	for b.Loop() {
		var gpu device.Device
		for _, step := range []struct {
			name string
			do   func() error
		}{
			{"open", func() (err error) { gpu, err = cuda.Open(b.Context(), 0); return err }},
			{"first-run", func() error { _, err := gpu.Run(b.Context(), conformance.Launch(b, "nothing")); return err }},
			{"close", func() error { return gpu.Close() }},
		} {
			start := time.Now()
			if err := step.do(); err != nil {
				b.Fatal(err)
			}
			spent[step.name] += time.Since(start)
		}
	}
	for name, total := range spent {
		b.ReportMetric(total.Seconds()*1e3/float64(b.N), name+"-ms/op")
	}
}
