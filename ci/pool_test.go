//go:build ci

package ci_test

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/kspec-go/kspec/internal/cuda/wire"
	"github.com/kspec-go/kspec/reporters"
)

// playWorker makes this program a CUDA worker if it is started as one. It greets, and dies slowly of its first launch.
func playWorker() {
	ordinal, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if len(os.Args) != 2 || err != nil {
		return
	}
	hello := wire.Hello{Version: wire.Version, Model: fmt.Sprint("pretend ", ordinal), Driver: 13000, Arch: 90, SMs: 2, SharedPerBlock: 48 << 10, Memory: 1 << 30}
	_ = gob.NewEncoder(os.NewFile(wire.ReplyFD, "")).Encode(hello)
	if _, err := io.CopyN(io.Discard, os.NewFile(wire.RequestFD, ""), 1); err == nil {
		time.Sleep(100 * time.Millisecond)
	}
	os.Exit(1)
}

// pretendGPUs gives a pipeline two GPUs that run nothing, which is enough to see where each case goes.
func (p *pipeline) pretendGPUs() {
	write(p.T, p.path("driver.c"), "int cuInit(unsigned flags) { return 0; }\nint cuDeviceGetCount(int *n) { *n = 2; return 0; }\n")
	p.expect(0, "cc -shared -fPIC -o "+p.path("libcuda.so.1")+" "+p.path("driver.c"))
	p.env = append(p.env, "LD_LIBRARY_PATH="+p.folder, "KSPEC_WORKER="+must(os.Executable()))
}

func TestAPoolSpreadsCasesOverItsGPUs(t *testing.T) {
	p := newPipeline(t, "")
	p.pretendGPUs()
	p.env = append(p.env, "KSPEC_DEVICE=cuda:all", "KSPEC_OUT="+p.path("specs"))
	for folder, command := range map[string][]string{
		"check": {filepath.Join(programs, "kspec"), "check", "kernels/cuda/add.cu", "--json", p.path("check/results.json")},
		"specs": {"go", "tool", "ginkgo", "--procs=2", "--label-filter=smoke", "./specs"},
	} {
		output, _ := p.command(command...).CombinedOutput()
		report, err := reporters.ReadFile(p.path(folder + "/results.json"))
		if err != nil {
			t.Fatalf("%v:\n%s", err, output)
		}
		names, ran := map[string]bool{}, map[string]int{}
		for _, c := range report.Cases {
			if names[c.Name] || c.Pool != "cuda:all" {
				t.Errorf("%s: %s ran twice, or has the pool %q", folder, c.Name, c.Pool)
			}
			names[c.Name] = true
			ran[c.Device]++
		}
		if len(ran) != 2 || ran["cuda:0"] == 0 || ran["cuda:1"] == 0 || len(report.Devices) != 2 || report.Devices[1].Model != "pretend 1" {
			t.Errorf("%s ran on %v, and describes %v", folder, ran, report.Devices)
		}
	}
}

func TestARunnerOfAnotherArchitectureIsRed(t *testing.T) {
	p := newPipeline(t, "SPECS=")
	p.pretendGPUs()
	p.expect(2, "ci/kspec-ci run sm80-cuda13.0 1/1", "this runner's GPU is not sm_80")
}
