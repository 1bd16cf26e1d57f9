// Package sample makes up large results, for the tests and benchmarks of reports.
package sample

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// Devices are those of a Report.
var Devices = []string{"emu", "cuda:0", "cuda:1", "cuda:2"}

// Report has so many cases, like those of specs: 500 names for each kernel, each on all Devices.
// One case in a hundred fails, on the emulator, with a heat map.
func Report(cases int) *result.Report {
	report := &result.Report{Name: "sample", Seed: 1, Sources: map[string]string{}}
	for _, id := range Devices {
		report.Devices = append(report.Devices, result.Device{ID: id, Model: "a model", Arch: 90, SMs: 40})
	}
	for i := range cases {
		c := passing(i/len(Devices), Devices[i%len(Devices)])
		if i%100 == 0 {
			c.Status, c.Findings = result.Fail, []result.Finding{mismatch(c)}
			report.Sources[c.Kernel+".cu"] = strings.Repeat("    y[i] = expf(x[i] - top) / sum;\n", 80)
		}
		report.Cases = append(report.Cases, c)
	}
	return report
}

func passing(number int, device string) result.Case {
	kernel, shape, tile := fmt.Sprint("kernel", number/500), fmt.Sprintf("%dx128", 1+number%50), fmt.Sprint(1+number/50%10)
	return result.Case{
		Name: fmt.Sprintf("%s matches the reference [shape=%s dtype=float16 tile=%s]", kernel, shape, tile), Device: device, Status: result.Pass,
		Kernel: kernel, File: "specs/sample_test.go", Line: 1 + number/500, Seconds: result.Number(number) / 77777,
		Axes: map[string]string{"kernel": kernel, "shape": shape, "dtype": "float16", "tile": tile},
		Accuracy: []result.Accuracy{{
			DType: "float16", Elements: 6400, MaxULP: 0.5003341, MeanULP: 0.2498172, P99ULP: 0.4951236, BoundUsed: 0.3127745, ULPs: result.Histogram{6390, 10},
		}},
	}
}

func mismatch(c result.Case) result.Finding {
	return result.Finding{
		Kind: result.Mismatch, File: c.Kernel + ".cu", Line: 40, Message: "y is wrong in 640 of 6400 elements, only in the last 13 columns",
		Details: []string{"worst: y[3,127] is 0.25, not 0.0078"}, Replay: "go test -ginkgo.focus '" + c.Name + "'",
		Errors: &result.ErrorMap{
			Tensor: "y", Rows: 50, Cols: 128, Cells: slices.Repeat([]string{strings.Repeat("0", 57) + "5999999"}, 16), ULPs: result.Histogram{5760, 0, 0, 0, 0, 0, 0, 0, 0, 640},
		},
	}
}
