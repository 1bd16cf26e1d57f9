package reporters

import (
	"io"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view/render"
)

// ErrNoTimes is the error of PlotSVG and PlotPNG for a report in which nothing was timed.
var ErrNoTimes = render.ErrNoTimes

// Console writes the error statistics of each kernel and dtype, then the warnings and the reasons why cases
// were skipped or not judged, then the devices and the counts. It leaves failures to the runner, which shows them as they come.
func Console(w io.Writer, report *result.Report) error { return render.Console(w, report) }

// JUnit writes a suite for each device, with a class for each kernel. A case that was not judged is an error, not a failure.
func JUnit(w io.Writer, report *result.Report) error { return render.JUnit(w, report) }

// StrictJUnit is JUnit without what Jenkins' junit-10.xsd forbids: the file, line and properties of a case,
// and the root's count of skips.
func StrictJUnit(w io.Writer, report *result.Report) error { return render.StrictJUnit(w, report) }

// HTML writes one page that needs no other file: the faults, a matrix of all cases with a column for each device,
// the error statistics, the coverage and the benchmarks.
func HTML(w io.Writer, report *result.Report) error { return render.HTML(w, report) }

// Markdown writes a summary: the verdict, the counts on each device, each fault once, and the error statistics.
func Markdown(w io.Writer, report *result.Report) error { return render.Markdown(w, report) }

// Annotations returns a format of GitHub's workflow commands, with one for each fault, on its line.
// locate gives the path of a report's file from the root of the repository.
func Annotations(locate func(file string) string) Format { return render.Annotations(locate) }

// LCOV writes the source lines that the searches of a report reached, as a tracefile. A line's count is of trials.
func LCOV(w io.Writer, report *result.Report) error { return render.LCOV(w, report) }

// BenchmarkCSV writes a row for each provider and copy that was timed, each source line that was counted,
// and each provider that was neither.
func BenchmarkCSV(w io.Writer, report *result.Report) error { return render.BenchmarkCSV(w, report) }

// Benchstat writes Go's benchmark format, with a line for each sample, so that `benchstat -col /provider` sets providers side by side.
func Benchstat(w io.Writer, report *result.Report) error { return render.Benchstat(w, report) }

// PlotSVG plots time and bandwidth against size, for each operation, dtype and device: a line for each provider, with a
// band from its 10th to its 90th percentile. It has no background, and suits light and dark pages, also inline in HTML.
func PlotSVG(w io.Writer, report *result.Report) error { return render.PlotSVG(w, report) }

// PlotPNG is PlotSVG as a picture on white.
func PlotPNG(w io.Writer, report *result.Report) error { return render.PlotPNG(w, report) }
