//go:build ci

package ci_test

import (
	"fmt"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/reporters"
)

const markup = `</script><img src=x onerror="document.title='run'"><b id=injected>&amp;` + "\x1b[2J\x00"

// markedUp is the kept schema 1 file, with a case whose every text is markup.
func markedUp() *result.Report {
	report := must(reporters.ReadFile("../framework/result/testdata/schema1.json"))
	report.Name, report.Sources[markup] = markup, markup
	report.Cases = append(report.Cases, result.Case{
		Name: markup, Device: markup, Kernel: markup, File: markup, Status: result.Fail, Reason: markup, Printed: markup,
		Axes:     map[string]string{"shape": markup, markup: markup},
		Findings: []result.Finding{{Kind: markup, File: markup, Line: 1, Message: markup, Source: markup, Details: []string{markup}, Replay: markup}},
	}, result.Case{
		Name: "timed", Device: markup, Status: result.Pass,
		Benchmark: &result.Benchmark{Op: markup, Shape: "8x8", Cache: result.Cold, Bytes: 256,
			Providers: []result.Measurement{{Provider: markup, Status: result.Pass, Samples: []int64{1000, 1100}}}},
	})
	return report
}

func (p *pipeline) save(name string, format reporters.Format, report *result.Report) string {
	if err := reporters.WriteFile(p.path(name), format, report); err != nil {
		p.Fatal(err)
	}
	return p.path(name)
}

func TestJUnitParserReadsBothForms(t *testing.T) {
	p, report := newPipeline(t, ""), markedUp()
	write(t, p.path("count.py"), `import collections, sys, junitparser
cases = [case for suite in junitparser.JUnitXml.fromfile(sys.argv[1]) for case in suite]
kinds = collections.Counter(type(r).__name__ for case in cases for r in case.result)
print(len({case.name for case in cases}), kinds["Failure"], kinds["Error"], kinds["Skipped"])`)
	want := fmt.Sprintln(len(report.Cases), report.Count(result.Fail), report.Count(result.Error), report.Count(result.Skip))
	for name, format := range map[string]reporters.Format{"rich.xml": reporters.JUnit, "strict.xml": reporters.StrictJUnit} {
		// Debian's junitparser is for Debian's interpreter.
		if got := p.expect(0, "/usr/bin/python3 "+p.path("count.py")+" "+p.save(name, format, report)); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestResultsFollowTheSchema(t *testing.T) {
	p := newPipeline(t, "")
	p.expect(0, "ci/kspec-ci run emu 1/1")
	write(t, p.path("wrong.json"), `{"schema": 1, "seed": 1, "cases": [{"name": "a", "device": "emu", "status": "fine", "findings": []}]}`)
	const validate = "/usr/bin/python3 -m jsonschema docs/results.schema.json --instance "
	p.expect(1, validate+p.path("wrong.json"), "'fine' is not one of")
	p.expect(0, validate+"framework/result/testdata/schema1.json")
	for _, step := range []string{"specs", "check", "bench"} {
		p.expect(0, validate+p.path("shards/emu/1-of-1/"+step+"/results.json"))
	}
}
