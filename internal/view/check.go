package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// The most lines of each sort that the console shows for a kernel. The JSON has them all.
const (
	maxPrinted  = 10
	maxReason   = 40
	maxNeverRan = 8
)

// CheckConsole shows a run of `kspec check` to a person, in three parts, so that each kernel can appear as it ends.
// The zero value writes plain text.
type CheckConsole struct {
	Colour bool
	// Width is the number of columns at which prose wraps, or 0 for none.
	Width int
}

func (v CheckConsole) page() *page { return &page{colour: v.Colour, width: v.Width} }

// Header names the devices.
func (v CheckConsole) Header(w io.Writer, report *result.Report) error {
	p := v.page()
	p.devices(report)
	return p.flush(w)
}

func (p *page) devices(report *result.Report) {
	for _, d := range report.Devices {
		p.line(span{faint, deviceLine(d)})
	}
}

// Kernel shows the cases of one kernel together, and each fault once.
func (v CheckConsole) Kernel(w io.Writer, cases []result.Case) error {
	if len(cases) == 0 {
		return nil
	}
	p := v.page()
	status := (&result.Report{Cases: cases}).Verdict()
	p.line()
	p.line(statusWords[status], span{bold, " " + cmp.Or(cases[0].Kernel, cases[0].Name)}, span{faint, extent(cases)}, span{yellow, Caveats(cases)})
	faults := faultsOf(cases)
	for _, f := range faults {
		f.write(p, cases)
	}
	writeReasons(p, cases)
	writeBuild(p, cases)
	if status == result.Pass {
		writeSearch(p, cases)
	}
	writePrinted(p, cases)
	return p.flush(w)
}

// Summary counts the cases. After several kernels it names those that failed, which may have scrolled away.
func (v CheckConsole) Summary(w io.Writer, report *result.Report) error {
	p := v.page()
	p.line()
	p.leftOut(report)
	writeRecap(p, report.Cases)
	spans := []span{{text: plain.Count(len(report.Cases), "case")}}
	for _, status := range shownStatuses {
		if report.Count(status) > 0 {
			separator := span{text: ", "}
			if len(spans) == 1 {
				separator.text = ": "
			}
			spans = append(spans, separator, span{statusWords[status].ink, tally(report, status)})
		}
	}
	p.line(append(spans, span{faint, fmt.Sprintf(" (seed %d, %.1f s)", report.Seed, report.Seconds)})...)
	return p.flush(w)
}

var statusWords = map[result.Status]span{
	result.Pass: {green, "PASS"}, result.Fail: {red, "FAIL"}, result.Error: {yellow, "NOT JUDGED"}, result.Skip: {faint, "SKIP"},
}

func deviceLine(d result.Device) string {
	return fmt.Sprintf("device %s: %s, sm_%d, %d SMs", d.ID, d.Model, d.Arch, d.SMs)
}

// extent says what a kernel's cases span.
func extent(cases []result.Case) string {
	if axes := axesText(cases); axes != "" {
		return "  " + axes
	}
	return ""
}

func writeRecap(p *page, cases []result.Case) {
	kernels := GroupBy(cases, func(c result.Case) string { return c.Kernel })
	if len(kernels) < 2 {
		return
	}
	for _, kernel := range kernels {
		var kinds []string
		for _, f := range faultsOf(kernel.Items) {
			if kind := string(f.Kind); !f.Warning && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
		if len(kinds) > 0 {
			p.line(statusWords[result.Fail], span{text: " " + kernel.Key + ": " + strings.Join(kinds, ", ")})
		}
	}
}

// writeReasons shows each reason once, so a compile error is not repeated for every dtype.
func writeReasons(p *page, cases []result.Case) {
	for _, same := range GroupBy(cases, func(c result.Case) string { return strings.TrimSpace(c.Reason) }) {
		if same.Key == "" {
			continue
		}
		label := span{yellow, "  " + Participle(result.Error)}
		if same.Items[0].Status == result.Skip {
			label = span{faint, "  " + Participle(result.Skip)}
		}
		if len(same.Items) < len(cases) {
			label.text += " (" + subset(same.Items, cases) + "): "
		} else {
			label.text = "  "
		}
		first, rest, _ := strings.Cut(same.Key, "\n")
		p.prose(label, 4, span{text: first})
		writeLines(p, span{text: "    "}, rest, maxReason)
	}
}

// writePrinted marks each line, so that a kernel cannot pass its output off as kspec's, or as a command to a CI runner.
func writePrinted(p *page, cases []result.Case) {
	if at := slices.IndexFunc(cases, func(c result.Case) bool { return c.Printed != "" }); at >= 0 {
		p.line(span{faint, "  printf:"})
		writeLines(p, span{faint, "    | "}, cases[at].Printed, maxPrinted)
	}
}

func writeLines(p *page, margin span, text string, most int) {
	lines := slices.Collect(strings.Lines(text))
	for _, line := range lines[:min(len(lines), most)] {
		p.line(margin, span{text: strings.TrimRight(line, "\r\n")})
	}
	if len(lines) > most {
		p.line(span{faint, fmt.Sprintf("    and %s, which --json has", plain.Count(len(lines)-most, "more line"))})
	}
}
