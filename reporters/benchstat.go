package reporters

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// Benchstat writes Go's benchmark format, with a line for each sample. `benchstat -col /provider` compares providers.
func Benchstat(w io.Writer, report *result.Report) error {
	var out strings.Builder
	out.WriteString("Unit moved-B/op assume=exact\nUnit conflicts/op assume=exact\nUnit instructions/op assume=exact\n")
	configuration := ""
	for i := range report.Cases {
		c := &report.Cases[i]
		if c.Benchmark == nil {
			continue
		}
		if now := benchstatConfiguration(report, c); now != configuration {
			configuration = now
			out.WriteString("\n" + now)
		}
		for _, t := range view.TimingsOf(c) {
			for _, sample := range t.Samples {
				fmt.Fprintf(&out, "%s 1 %d ns/op %.2f MB/s\n", benchstatName(c.Benchmark, t.Provider), sample, 1e3*t.Rate(float64(sample)))
			}
		}
		for _, m := range view.CountedIn(c) {
			sum := m.Total()
			fmt.Fprintf(&out, "%s 1 %d moved-B/op %d conflicts/op %d instructions/op\n", benchstatName(c.Benchmark, m.Provider),
				sum.Sectors*result.SectorBytes, sum.BankConflicts, sum.Instructions)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func benchstatConfiguration(report *result.Report, c *result.Case) string {
	model := c.Device
	for _, d := range report.Devices {
		if d.ID == c.Device {
			model = d.Model
		}
	}
	return fmt.Sprintf("device: %s\ncache: %s\n", plain.Line(model), plain.Line(string(c.Benchmark.Cache)))
}

// benchstatName has no space, which would end it, and no final "-16", which would pass for GOMAXPROCS.
func benchstatName(b *result.Benchmark, provider string) string {
	word := func(text string) string {
		return strings.Map(func(r rune) rune {
			if r == '/' || unicode.IsSpace(r) || unicode.IsControl(r) {
				return '_'
			}
			return r
		}, text)
	}
	return fmt.Sprintf("BenchmarkKernel/op=%s/provider=%s/dtype=%s/shape=%s", word(b.Op), word(provider), word(b.DType), word(b.Shape))
}
