package front

import (
	"bufio"
	"os"
	"regexp"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/view"
	"github.com/kspec-go/kspec/reporters"
)

// Format is a kind of report, and the flag that asks for it.
type Format struct {
	Flag, Usage string
	Write       reporters.Format
	// Recognises reports whether a file is an earlier report of this kind, which may be replaced.
	Recognises func(path string) bool
	// InPlace is true if writing over an input loses nothing of it.
	InPlace bool

	// shows is what the results must have, or nil.
	shows *content
}

// content is a part of the results that not every run has.
type content struct {
	name string
	in   func(*result.Case) bool
}

func (c *content) isIn(report *result.Report) bool {
	return c == nil || slices.ContainsFunc(report.Cases, func(one result.Case) bool { return c.in(&one) })
}

var (
	coverage = &content{"coverage, which only a check on the emulator measures", func(c *result.Case) bool {
		return c.Search != nil && len(c.Search.Lines) > 0
	}}
	benchmarks = &content{"benchmark", func(c *result.Case) bool { return c.Benchmark != nil }}
	times      = &content{"times to plot", func(c *result.Case) bool { return len(view.TimingsOf(c)) > 0 }}
)

// resultsStart is how a file of results starts, up to the name of its first field after the schema.
const resultsStart = `\x{feff}?\s*\{\s*"schema":\s*\d+,\s*`

// The formats of results. A command that reads results replaces only its own, since in `--json *.json` the flag
// swallows the first of its inputs.
var (
	Results    = resultsFormat(`"(name|merged|seed|shard|devices|cases)"`)
	Merge      = resultsFormat(`"merged"`)
	Comparison = resultsFormat(`"name":\s*"kspec compare"`)
)

func resultsFormat(field string) Format {
	return Format{
		Flag: "json", Usage: "write the results to this `file` as JSON",
		Write: reporters.JSON, Recognises: startsWith(resultsStart + field),
	}
}

var (
	isJUnit = startsWith(`(<\?xml[^>]*>)?\s*<testsuites?\b`)
	junit   = Format{
		Flag: "junit", Usage: "write the results to this `file` as JUnit XML",
		Write: reporters.JUnit, Recognises: isJUnit,
	}
	strictJUnit = Format{
		Flag: "junit-strict", Usage: "write the results to this `file` as JUnit XML that passes Jenkins' schema",
		Write: reporters.StrictJUnit, Recognises: isJUnit,
	}
	html = Format{
		Flag: "html", Usage: "write the results to this `file` as one web page",
		Write: reporters.HTML, Recognises: startsWith(`(?s)<!doctype html>.*?<body>\s*<div class="kspec">\s*<nav>`),
	}
	markdown = Format{
		Flag: "markdown", Usage: "write a summary to this `file` as Markdown",
		Write: reporters.Markdown, Recognises: startsWith(`## .*: (passed|failed|not judged)\s+.*\(seed \d+`),
	}
)

// Coverage is the format of the lines that a check reached.
var Coverage = Format{
	Flag: "coverage", Usage: "write the lines that ran to this `file` as lcov",
	Write: reporters.LCOV, Recognises: startsWith(`TN:.*\nSF:`), shows: coverage,
}

// BenchmarkFormats are those that show times and counts.
var BenchmarkFormats = []Format{csv, benchstat, svg, png}

var (
	csv = Format{
		Flag: "csv", Usage: "write the statistics or counts to this `file` as CSV",
		Write: reporters.BenchmarkCSV, Recognises: startsWith(`name,device,op,dtype,shape,`), shows: benchmarks,
	}
	benchstat = Format{
		Flag: "benchstat", Usage: "write the samples or counts to this `file` in Go's benchmark format",
		Write: reporters.Benchstat, Recognises: startsWith(`Unit moved-B/op`), shows: benchmarks,
	}
	svg = Format{
		Flag: "svg", Usage: "plot the times to this `file` as SVG",
		Write: reporters.PlotSVG, Recognises: startsWith(`<svg width="780pt"`), shows: times,
	}
	// A plot is told from other pictures by its width, of 1300 pixels.
	png = Format{
		Flag: "png", Usage: "plot the times to this `file` as PNG",
		Write: reporters.PlotPNG, Recognises: startsWith(`(?s).PNG.{8}IHDR\x00\x00\x05\x14`), shows: times,
	}
)

func startsWith(pattern string) func(path string) bool {
	return func(path string) bool {
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		return regexp.MustCompile(`\A` + pattern).MatchReader(bufio.NewReader(file))
	}
}
