//go:build ci

package ci_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/testenv/sample"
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

// reportPage is an HTML report in Chromium.
type reportPage struct {
	*testing.T
	*rod.Page
}

func (p reportPage) expect(script string, want any) {
	p.Helper()
	if got := fmt.Sprint(p.MustEval("() => " + script).Val()); got != fmt.Sprint(want) {
		p.Errorf("%s is %q, want %q", script, got, fmt.Sprint(want))
	}
}

func (p reportPage) choose(filter, value string) {
	p.MustElement("select[name=" + filter + "]").MustSelect(value)
}

func (p reportPage) expectRange(want string) {
	p.Helper()
	p.expect(`document.querySelector("output").value`, want)
}

func TestThePageInChromium(t *testing.T) {
	path, found := launcher.LookPath()
	if !found {
		t.Fatal("Chromium is not installed")
	}
	chromium := launcher.New().Bin(path).Leakless(false).NoSandbox(true).UserDataDir(t.TempDir())
	browser := rod.New().Context(t.Context()).ControlURL(chromium.MustLaunch()).MustConnect()
	defer chromium.Cleanup()
	defer browser.MustClose()
	open := func(t *testing.T, report *result.Report) reportPage {
		page := browser.MustPage()
		go page.EachEvent(func(e *proto.RuntimeExceptionThrown) {
			t.Errorf("the script threw %s", e.ExceptionDetails.Exception.Description)
		}, func(e *proto.NetworkRequestWillBeSent) {
			if e.Type != proto.NetworkResourceTypeDocument {
				t.Errorf("the page asked for %s", e.Request.URL)
			}
		})()
		page.MustNavigate("file://" + newPipeline(t, "").save("report.html", reporters.HTML, report)).MustWaitLoad()
		return reportPage{t, page}
	}

	t.Run("every part", func(t *testing.T) { testParts(open(t, markedUp())) })
	t.Run("filters on 100,000 cases", func(t *testing.T) { testFilters(open(t, sample.Report(100_000))) })
	t.Run("no case", func(t *testing.T) { open(t, &result.Report{}).expectRange("no case matches") })
}

func testParts(p reportPage) {
	for _, selector := range []string{
		"#findings .kspec-picture rect", "#findings .kspec-source tr.kspec-fail", "#shapes .kspec-grid", "#errors .kspec-table",
		"#errors .kspec-histogram", "#coverage .kspec-source", "#benchmarks .plot svg", "#benchmarks .kspec-table",
	} {
		p.expect(fmt.Sprintf("document.querySelector(%q) !== null", selector), true)
	}
	p.expect(`document.querySelector("#findings").innerText.includes("replay: kspec check")`, true)

	p.MustElement("input[name=words]").MustInput("ONERROR script")
	p.MustElement("#matrix button").MustClick()
	p.expect(`document.querySelector("#matrix .detail").innerText.includes("<b id=injected>&amp;\\x1b[2J\\x00")`, true)
	p.expect(`document.querySelectorAll("#injected, img").length`, 0)
	if title := p.MustInfo().Title; !strings.HasPrefix(title, "</script>") {
		p.Errorf("the title is %q", title)
	}
}

func testFilters(p reportPage) {
	p.expect(`[...document.querySelectorAll("#matrix th")].map(th => th.innerText).join()`, "case,emu,cuda:0,cuda:1,cuda:2")
	p.expect(`document.querySelectorAll("#matrix tr").length`, 41)
	p.expectRange("1–40 of 25000")
	p.MustElement("button[name=next]").MustClick()
	p.expectRange("41–80 of 25000")
	p.choose("status", "failed")
	p.expectRange("1–40 of 1000")
	p.choose("status", "devices differ")
	p.expectRange("1–40 of 1000")
	p.MustElement("#matrix button.kspec-fail").MustClick()
	p.expect(`document.querySelectorAll("#matrix .detail .kspec-picture").length`, 1)
	p.choose("device", "cuda:1")
	p.expectRange("no case matches")
	p.choose("status", "any status")
	p.choose("kernel", "kernel7")
	p.expectRange("1–40 of 500")
	p.MustElement("input[name=words]").MustInput("shape=3x128")
	p.expectRange("1–10 of 10")
}
