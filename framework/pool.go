package framework

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/onsi/ginkgo/v2"

	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

// poolEntryName marks the report entry that says which GPU of cuda:all a spec's process had.
const poolEntryName = "kspec GPU"

// openOwn deals the GPUs of cuda:all to Ginkgo's processes in turn.
func openOwn(ctx context.Context, name string, process int) (*gpu.Device, error) {
	if name == devices.All {
		pool, err := devices.Pool()
		if err != nil {
			return nil, err
		}
		name = pool[(process-1)%len(pool)]
	}
	return gpu.Open(ctx, name)
}

// announcePool makes each spec tell the process that writes the reports which GPU it had.
func (s *suiteState) announcePool() {
	open := s.devices[devices.All]
	if open == nil {
		return
	}
	ginkgo.BeforeEach(func() {
		if dev, err := open(); err == nil {
			text, _ := json.Marshal(dev.Info()) // It has only strings and integers.
			ginkgo.AddReportEntry(poolEntryName, string(text), ginkgo.ReportEntryVisibilityNever)
		}
	})
}

// placeInPool gives the cases of a spec the GPU that ran them.
func placeInPool(report *result.Report, cases []result.Case, spec ginkgo.SpecReport) {
	for _, entry := range spec.ReportEntries {
		var dev result.Device
		if entry.Name != poolEntryName || json.Unmarshal([]byte(entry.StringRepresentation()), &dev) != nil {
			continue
		}
		if !slices.Contains(report.Devices, dev) {
			report.Devices = append(report.Devices, dev)
		}
		for i := range cases {
			if c := &cases[i]; c.Device == devices.All || c.Device == dev.ID {
				c.Device, c.Pool = dev.ID, devices.All
			}
		}
	}
}

// column is what reports call a selected device: its ID once it is open, unless it is a pool.
func (s *suiteState) column(name string) string {
	if dev, err := s.devices[name](); err == nil && name != devices.All {
		return dev.Info().ID
	}
	return name
}
