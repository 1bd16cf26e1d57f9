package gpu_test

import (
	"context"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// fakeDevice runs nothing, and answers as it is told.
type fakeDevice struct {
	findings []result.Finding
	err      error
	last     *device.Launch
}

func (*fakeDevice) Info() device.Info { return device.Info{ID: "fake", Arch: 90} }
func (*fakeDevice) Close() error      { return nil }

func (d *fakeDevice) Run(_ context.Context, l *device.Launch) (*device.Outcome, error) {
	d.last = l
	return &device.Outcome{Findings: d.findings}, d.err
}

func (d *fakeDevice) open() *gpu.Device { return (*gpu.Device)(launch.NewHandle(d)) }
