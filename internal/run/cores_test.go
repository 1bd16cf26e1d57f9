package run_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/testenv"
)

func noReplay(string, string, check.Options) string { return "" }

func kernelOf(t *testing.T, name, text string) run.Kernel {
	t.Helper()
	cases, err := check.ListSource(name, text, check.Options{Seed: 3})
	if err != nil {
		t.Fatal(err)
	}
	return run.Kernel{Cases: cases}
}

func TestResultsAndTheirOrderDoNotDependOnTheCores(t *testing.T) {
	right, err := os.ReadFile("../cli/testdata/kernels/right.ptx")
	if err != nil {
		t.Fatal(err)
	}
	// Each fault needs a block past the fortieth, so that trials which pass and trials which fail run side by side.
	late := func(instruction string) string {
		return strings.Replace(string(right), "  st.global", "  .reg .pred %late;\n  setp.gt.u32 %late, %i, 40;\n  @%late "+instruction+";\n  st.global", 1)
	}
	texts := []string{string(right), late("ret"), late("add.u64 %p, %p, 4"), late("neg.f32 %a, %a"), late("trap"), string(right)}
	var want []result.Case
	for _, cores := range []int{1, 3, 16} {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		var kernels []run.Kernel
		for i, text := range texts {
			kernels = append(kernels, kernelOf(t, fmt.Sprint(i, ".ptx"), text))
		}
		var finished, statuses []string
		checks := run.Checks{Devices: &run.Devices{Open: []device.Device{emu.New(emu.Config{})}}, Replay: noReplay}
		checks.Finished = func(cases []result.Case) { finished = append(finished, cases[0].File) }
		got := checks.Run(t.Context(), kernels)
		for i := range got {
			got[i].Seconds, statuses = 0, append(statuses, string(got[i].Status))
		}
		expect(t, finished, "0.ptx", "1.ptx", "2.ptx", "3.ptx", "4.ptx", "5.ptx")
		expect(t, statuses, "pass", "fail", "fail", "fail", "fail", "pass")
		if want == nil {
			want = got
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("on %d cores: %s", cores, diff)
		}
	}
}

func TestAHangSparesTheGPUTheLaterCasesThoughTheyEndFirst(t *testing.T) {
	testenv.Compiler(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	kernel := kernelOf(t, "k.cu", `// kspec: op=add args=a,b,y,n grid=n block=1 dtypes=float32 where=n<=200 STEP=1,2,3
extern "C" __global__ void add(const T* a, const T* b, T* y, int n) {
    while (STEP == 2 && n == 200) __nanosleep(1);
    y[blockIdx.x] = STEP == 2 ? a[blockIdx.x] + b[blockIdx.x] : 7;
}`)
	var launches atomic.Int64
	devices := &run.Devices{Open: []device.Device{emu.New(emu.Config{}), newGPU("cuda:0", func() { launches.Add(1) })}}
	var statuses []string
	for _, c := range (run.Checks{Devices: devices, Replay: noReplay}).Run(t.Context(), []run.Kernel{kernel}) {
		statuses = append(statuses, string(c.Status))
	}
	expect(t, statuses, "fail", "fail", "fail", "skip", "fail", "skip")
	if launches.Load() != 1 {
		t.Errorf("the GPU got %d launches, and not only that of the first case", launches.Load())
	}
}
