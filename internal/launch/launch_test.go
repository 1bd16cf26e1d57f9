package launch_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/ptx"
)

// hostDevice runs a Go function in place of the kernel. Like a GPU, it checks nothing.
type hostDevice struct {
	kernel   func(l *device.Launch)
	findings []result.Finding
	launches int
}

func (*hostDevice) Info() device.Info { return device.Info{ID: "host"} }
func (*hostDevice) Close() error      { return nil }

func (d *hostDevice) Run(_ context.Context, l *device.Launch) (*device.Outcome, error) {
	d.launches++
	d.kernel(l)
	return &device.Outcome{Findings: d.findings}, nil
}

// element is the 4-byte element i from where an argument points.
func element(l *device.Launch, arg, i int) []byte {
	p := l.Args[arg].Pointers[0]
	return l.Buffers[p.Buffer].Data[p.Offset+4*int64(i):][:4]
}

// kernelOf declares a kernel with the given parameters, in each of which %s stands for its name.
func kernelOf(t testing.TB, body string, params ...string) *launch.Kernel {
	t.Helper()
	var declared []string
	for i, p := range params {
		declared = append(declared, ".param "+fmt.Sprintf(p, fmt.Sprint("p", i)))
	}
	text := ".version 8.2\n.target sm_90\n.address_size 64\n.visible .entry k(" + strings.Join(declared, ",") + ")\n{\n" + body + "\nret;\n}\n"
	module, err := ptx.Parse("k.ptx", text)
	if err != nil {
		t.Fatal(err)
	}
	return launch.NewKernel(module, module.Entries()[0])
}

func prepare(t testing.TB, config launch.Config, tensors ...any) *launch.Plan {
	t.Helper()
	params := make([]string, len(tensors))
	for i := range params {
		params[i] = ".u64 %s"
	}
	plan, err := launch.Prepare(kernelOf(t, "", params...), config, tensors...)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func run(t testing.TB, dev *hostDevice, tensors ...any) []result.Finding {
	t.Helper()
	outcome, err := prepare(t, launch.Config{}, tensors...).Run(context.Background(), dev)
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Findings
}

func counting(dtype fixtures.DType, shape ...int) *fixtures.Tensor {
	values := make([]float64, fixtures.Shape(shape).Len())
	for i := range values {
		values[i] = float64(i%200 + 1)
	}
	return fixtures.FromFloat64s(dtype, values, shape...)
}

func set(bytes []byte, value uint32) { binary.LittleEndian.PutUint32(bytes, value) }
