package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/conformance"
	"github.com/kspec-go/kspec/internal/ptx"
	"github.com/kspec-go/kspec/internal/testenv"
)

// onBoth runs a test on the fake worker and on a GPU.
func onBoth(t *testing.T, test func(*testing.T, device.Device)) {
	t.Run("fake", func(t *testing.T) { test(t, openFake(t)) })
	t.Run("gpu", func(t *testing.T) { test(t, testenv.GPU(t)) })
}

func wantWorking(t *testing.T, dev device.Device) {
	t.Helper()
	out := conformance.Words(device.Output, 0)
	if outcome, err := dev.Run(t.Context(), conformance.Launch(t, "poke", out)); err != nil || outcome.Failed() {
		t.Fatalf("got %+v and the error %v, want a clean run", outcome, err)
	}
	conformance.WantWords(t, out, 7)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// running is false for a zombie, as a container may have no process that reaps orphans.
func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestInterruptedLaunchEndsTheWorkerAndTheNextWorks(t *testing.T) {
	onBoth(t, func(t *testing.T, dev device.Device) {
		for want, interrupt := range map[string]func(*device.Launch, int, func()){
			device.ErrTimeout.Error(): func(l *device.Launch, _ int, _ func()) { l.Timeout = 50 * time.Millisecond },
			context.Canceled.Error():  func(_ *device.Launch, _ int, cancel func()) { time.AfterFunc(50*time.Millisecond, cancel) },
			"the CUDA worker ended (signal: killed)": func(_ *device.Launch, pid int, _ func()) {
				time.AfterFunc(200*time.Millisecond, func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
			},
		} {
			wantWorking(t, dev)
			if _, err := dev.Run(t.Context(), conformance.Launch(t, "linger", uint64(0))); err != nil { // It is then compiled.
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			pid, l := cuda.WorkerPID(dev), conformance.Launch(t, "linger", conformance.Forever)
			interrupt(l, pid, cancel)
			_, err := dev.Run(ctx, l)
			cancel()
			wantError(t, err, want)
			if running(pid) {
				t.Errorf("%s: the worker still runs", want)
			}
		}
		wantWorking(t, dev)
	})
}

func TestCloseEndsALaunchAndLeavesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, dev device.Device) {
		pid := cuda.WorkerPID(dev)
		time.AfterFunc(50*time.Millisecond, func() { dev.Close() })
		for range 2 {
			_, err := dev.Run(t.Context(), conformance.Launch(t, "linger", conformance.Forever))
			wantError(t, err, "closed")
		}
		dev.Close()
		if running(pid) {
			t.Error("the worker still runs")
		}
		files, _ := os.ReadDir("/proc/self/fd")
		for _, file := range files {
			if target, _ := os.Readlink("/proc/self/fd/" + file.Name()); strings.Contains(target, "memfd:kspec") {
				t.Errorf("%s is still open", target)
			}
		}
	})
}

func TestWorkerDiesWithItsParent(t *testing.T) {
	// A shell's background job ignores Ctrl-C, and so would its children, unless it has a handler.
	_, restore := signal.NotifyContext(t.Context(), os.Interrupt)
	defer restore()
	onBoth(t, func(t *testing.T, _ device.Device) {
		for _, blow := range []os.Signal{os.Interrupt, os.Kill} {
			self, _ := os.Executable()
			client := exec.CommandContext(t.Context(), self, "client")
			stdout, _ := client.StdoutPipe()
			if err := client.Start(); err != nil {
				t.Fatal(err)
			}
			var pid int
			if _, err := fmt.Fscan(stdout, &pid); err != nil || !running(pid) {
				t.Fatalf("no worker: %v", err)
			}
			_ = client.Process.Signal(blow)
			wantError(t, client.Wait(), "signal: "+blow.String())
			for deadline := time.Now().Add(10 * time.Second); running(pid); time.Sleep(10 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("%v: the worker outlived its parent", blow)
				}
			}
		}
	})
}

func TestDriverErrorsBecomeFindings(t *testing.T) {
	dev := openFake(t)
	for code, kind := range map[uint32]result.Kind{700: result.OutOfBounds, 716: result.Misaligned, 719: result.DeviceFault, 720: result.BadLaunch} {
		pid := cuda.WorkerPID(dev)
		outcome, err := dev.Run(t.Context(), conformance.Launch(t, "say", code))
		if err != nil || outcome.Findings[0].Kind != kind || outcome.Printed != fmt.Sprintln("said", code) {
			t.Fatalf("error %d gave %+v and %v", code, outcome, err)
		}
		wantWorking(t, dev)
		if replaced := pid != cuda.WorkerPID(dev); replaced == (kind == result.BadLaunch) {
			t.Errorf("error %d: replaced is %v", code, replaced)
		}
	}
	outcome, err := dev.Run(t.Context(), conformance.Launch(t, "insist"))
	want := []result.Finding{{Kind: result.Assert, File: "my k.cu", Line: 12, Message: "assertion failed: n > 0", Details: []string{"block (1,0,0), thread (3,0,0)"}}}
	if err != nil || !reflect.DeepEqual(outcome.Findings, want) {
		t.Errorf("got %v and %v, want %v", outcome, err, want)
	}
}

func TestOtherErrorsBlameNoKernel(t *testing.T) {
	dev := openFake(t)
	for code, want := range map[uint32]string{214: "running the kernel: error 214", 218: "the log", 222: "PTX 7.8, which is newer than this driver (CUDA 12.2)"} {
		_, err := dev.Run(t.Context(), conformance.Launch(t, "say", code))
		wantError(t, err, want)
		wantWorking(t, dev)
	}
	_, err := dev.Run(t.Context(), conformance.Launch(t, "halt"))
	wantError(t, err, "signal: killed", "last words")
	wantWorking(t, dev)
}

func TestLoadingDoesNotCountAgainstTheKernel(t *testing.T) {
	l := conformance.Launch(t, "globals", conformance.Words(device.Output, 0, 0))
	l.Timeout = 90 * time.Millisecond
	if _, err := openFake(t).Run(t.Context(), l); err != nil {
		t.Error(err)
	}
}

func TestMalformedLaunchesNeverReachTheWorker(t *testing.T) {
	dev := openFake(t)
	withSymbol := conformance.Launch(t, "poke", uint64(0))
	withSymbol.Symbols = map[*ptx.Variable][]byte{{}: {1}}
	for want, l := range map[string]*device.Launch{
		"only the emulator":  withSymbol,
		"has 0 arguments":    conformance.Launch(t, "poke"),
		"its argument has 4": conformance.Launch(t, "poke", uint32(0)),
		"to no buffer":       conformance.Launch(t, "poke", device.Arg{Bytes: make([]byte, 8), Pointers: []device.Pointer{{Buffer: 1}}}),
		"not supported":      conformance.Launch(t, "poke", &device.Buffer{Sparse: &device.Sparse{Size: 8}}),
	} {
		_, err := dev.Run(t.Context(), l)
		wantError(t, err, want)
	}
}

func TestAFaultEndsATiming(t *testing.T) {
	onBoth(t, func(t *testing.T, dev device.Device) {
		timer := dev.(cuda.Timer)
		timing, err := timer.Prepare(t.Context(), []cuda.Subject{{Launches: []*device.Launch{conformance.Launch(t, "nothing")}}})
		if err != nil {
			t.Fatal(err)
		}
		wantWorking(t, dev)
		if samples, err := timing.Sample(t.Context(), 1, cuda.Cold); err != nil || len(samples[0]) != 1 {
			t.Fatalf("got %v and %v", samples, err)
		}
		_, err = timer.Prepare(t.Context(), []cuda.Subject{{Launches: []*device.Launch{conformance.Launch(t, "insist")}}})
		if fault, ok := errors.AsType[*cuda.FaultError](err); !ok || fault.Finding.Kind != result.Assert {
			t.Errorf("got %v, want an assertion", err)
		}
		wantWorking(t, dev)
		_, err = timing.Sample(t.Context(), 1, cuda.Cold)
		wantError(t, err, "lost")
		if err := timing.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestWorkerOfAnotherVersionIsRefused(t *testing.T) {
	useFakeWorker(t)
	t.Setenv("FAKE_VERSION_SKEW", "1")
	_, err := cuda.OpenWorker(t.Context(), os.Getenv("KSPEC_WORKER"), 0)
	wantError(t, err, "speaks protocol", "make worker")
}

func TestAbsentGPUBuildsNothing(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("KSPEC_CACHE", cache)
	t.Setenv("KSPEC_WORKER", "")
	if _, err := cuda.Open(t.Context(), 4096); !errors.Is(err, cuda.ErrNoGPU) {
		t.Errorf("got %v, want ErrNoGPU", err)
	}
	if made, _ := os.ReadDir(cache); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}
