package cubin_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/launch/cubin"
	"github.com/kspec-go/kspec/internal/ptx"
	"github.com/kspec-go/kspec/internal/testenv"
)

func load(t testing.TB) *ptx.Module {
	t.Helper()
	content, err := os.ReadFile("testdata/scale.cubin")
	if err != nil {
		t.Fatal(err)
	}
	module, err := cubin.Parse("scale.cubin", string(content))
	if err != nil {
		t.Fatal(err)
	}
	return module
}

const scale = "_Z5scalePKfPfif5Shift"

func TestKernelsAreDescribed(t *testing.T) {
	module := load(t)
	for name, want := range map[string]string{
		scale:   "sm_90 u64:8 u64:8 u32:4 f32:4 b8:12 [128 1 1] [0 0 0]",
		"count": "sm_90 b64:8 b8:1 [0 0 0] [2 1 1]",
	} {
		entry, got := module.Function(name), module.Target
		for _, p := range entry.Params {
			got += fmt.Sprintf(" %s:%d", p.Type, p.Size)
		}
		if got += fmt.Sprint(" ", entry.MaxBlock, entry.RequiredCluster); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	whole := load(t).Text
	for reason, content := range map[string]string{
		"text": ".version 8.0", "cut short": whole[:len(whole)/2], "for a CPU": whole[:18] + "\x3e" + whole[19:],
	} {
		if _, err := cubin.Parse("k.cubin", content); !strings.Contains(fmt.Sprint(err), "k.cubin is not a cubin") {
			t.Errorf("%s: got %v", reason, err)
		}
	}
}

func counting(t *testing.T, out *device.Buffer) *device.Launch {
	module := load(t)
	return &device.Launch{
		Module: module, Entry: module.Function("count"), Grid: device.Dim3{2, 1, 1}, Block: device.Dim3{32, 1, 1},
		Buffers: []*device.Buffer{out}, Args: []device.Arg{pointer(0), {Bytes: []byte{5}}},
	}
}

func pointer(buffer int) device.Arg {
	return device.Arg{Bytes: make([]byte, 8), Pointers: []device.Pointer{{Buffer: buffer}}}
}

func TestTheEmulatorRefusesByName(t *testing.T) {
	_, err := emu.New(emu.Config{}).Run(t.Context(), counting(t, &device.Buffer{Data: make([]byte, 4)}))
	if _, ok := errors.AsType[*device.UnsupportedError](err); !ok || !strings.Contains(err.Error(), "scale.cubin") {
		t.Errorf("got %v, want an UnsupportedError that names the file", err)
	}
}

func TestAGPURunsIt(t *testing.T) {
	gpu := testenv.GPU(t)
	if gpu.Info().Arch != 90 {
		t.Skip("needs a GPU that is an sm_90")
	}
	run := func(l *device.Launch) {
		t.Helper()
		if outcome, err := gpu.Run(t.Context(), l); err != nil || outcome.Failed() {
			t.Fatal(outcome, err)
		}
	}
	for range 2 { // The module's variable starts afresh each time.
		out := &device.Buffer{Role: device.Output, Data: make([]byte, 4)}
		if run(counting(t, out)); out.Data[0] != 5 {
			t.Errorf("counted %d, want 5", out.Data[0])
		}
	}
	module := load(t)
	x := &device.Buffer{Role: device.Input, Data: floats(1, 2)}
	y := &device.Buffer{Role: device.Output, Data: floats(0, 0)}
	run(&device.Launch{
		Module: module, Entry: module.Function(scale), Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{128, 1, 1},
		Buffers: []*device.Buffer{x, y},
		Args:    []device.Arg{pointer(0), pointer(1), {Bytes: []byte{2, 0, 0, 0}}, {Bytes: floats(3)}, {Bytes: floats(0, 0, 10)}},
	})
	if want := floats(13, 16); !bytes.Equal(y.Data, want) {
		t.Errorf("y is %x, want %x", y.Data, want)
	}
}

func floats(values ...float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func FuzzParse(f *testing.F) {
	f.Add(load(f).Text)
	f.Fuzz(func(t *testing.T, content string) {
		if module, err := cubin.Parse("k.cubin", content); err == nil && !module.IsMachineCode {
			t.Error("a cubin was taken for PTX")
		}
	})
}
