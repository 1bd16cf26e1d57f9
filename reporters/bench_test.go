package reporters_test

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

const hostileProvider = "=<b> &\x1b/k-16"

func benchmarks(shapes ...string) *result.Report {
	report := &result.Report{Devices: []result.Device{{ID: "cuda:0", Model: "GPU <1>"}}}
	for _, shape := range shapes {
		report.Cases = append(report.Cases, result.Case{Name: shape, Device: "cuda:0", Status: result.Fail, Benchmark: &result.Benchmark{
			Op: "softmax", DType: "float16", Shape: shape, Cache: result.Cold, Bytes: 4e6, Bandwidth: 3e12, Copy: []int64{2000, 2000},
			Providers: []result.Measurement{
				{Provider: "slow", Status: result.Pass, Samples: []int64{4100, 3900, 4000}, Throttled: 2},
				{Provider: hostileProvider, Status: result.Pass, Samples: []int64{1000}},
				{Provider: "wrong", Status: result.Fail, Reason: "mismatch: all of it"},
				{Provider: "damaged", Status: result.Pass, Samples: []int64{0}},
			},
		}})
	}
	return report
}

func wantAll(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestBenchmarkText(t *testing.T) {
	report := benchmarks("4x8", "4x16")
	wantAll(t, written(t, view.Console, report), "4x8 slow 4.00 0.10 3.90 4.10 1000 50% 3 2 dropped as throttled",
		`\x1b/k-16 1.00 0.00 1.00 1.00 4000 200% 1 above the memory's 3000 GB/s`, "4x8 copy 2.00 0.00 2.00 2.00 2000 100% 2 4x16")
	wantAll(t, view.Unmeasured(report), "FAIL wrong at float16 4x8 and 1 more case mismatch: all of it")
	wantAll(t, written(t, reporters.Benchstat, report), "device: GPU <1> cache: cold",
		"BenchmarkKernel/op=softmax/provider=slow/dtype=float16/shape=4x8 1 4000 ns/op 1000000.00 MB/s", "/provider==<b>_&__k-16/dtype")
	if best := view.BestTables(report)[0].Rows[1]; best[1] != hostileProvider || best[4] != "2 of 4" || best[5] != "" {
		t.Errorf("the best is %q", best)
	}
}

func TestBenchmarkCSV(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(written(t, reporters.BenchmarkCSV, benchmarks("4x8")))).ReadAll()
	if err != nil || len(rows) != 5 {
		t.Fatal(rows, err)
	}
	wantAll(t, strings.Join(rows[2], ","), "cold,4000000,slow,pass,,3,2,4000,3900,4100,3900,4100,1000.000,0.5000,false")
	wantAll(t, strings.Join(rows[3], ","), ",'=<b>", "true")
}

func TestPlots(t *testing.T) {
	for axis, shapes := range map[string][]string{"columns, at 4 rows": {"4x8", "4x64", "9x9"}, "elements": {"1001", "nonsense"}} {
		svg := written(t, reporters.PlotSVG, benchmarks(shapes...))
		var texts strings.Builder
		for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			if text, ok := token.(xml.CharData); ok {
				texts.Write(text)
			}
		}
		wantAll(t, texts.String(), axis, "(GPU <1>)", "slow", "=<b> &", "copy", "GB/s")
		if strings.Contains(svg, "#FFFFFF") || strings.Contains(svg, "#000000") {
			t.Error("the plot has white or black, which one theme hides")
		}
	}
	if _, err := png.Decode(strings.NewReader(written(t, reporters.PlotPNG, benchmarks("4x8")))); err != nil {
		t.Error(err)
	}
	if err := reporters.PlotSVG(io.Discard, &result.Report{}); err == nil {
		t.Errorf("no times give %v", err)
	}
}
