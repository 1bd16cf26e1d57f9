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

const screenshots = "../out/screenshots/"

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

func (p reportPage) expectText(selector string, texts ...string) {
	p.Helper()
	got := p.MustElement(selector).MustText()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			p.Errorf("%q is not in %s:\n%s", text, selector, got)
		}
	}
}

// expectRows searches for words, and wants the rows of some kernels.
func (p reportPage) expectRows(words string, kernels ...string) {
	p.Helper()
	p.MustElement("input[name=words]").MustSelectAllText().MustInput(words)
	p.expect(`[...document.querySelectorAll("#matrix tbody tr")].map(row => row.innerText.split(/\s/)[1]).join()`, strings.Join(kernels, ","))
}

// expectToFit opens every part, on a phone and on a laptop, and saves a screenshot of each.
func (p reportPage) expectToFit(name string) {
	p.Helper()
	p.MustEval(`() => document.querySelectorAll("details").forEach(part => part.open = true)`)
	for _, width := range []int{400, 1100} {
		p.MustSetViewport(width, 700, 1, false)
		p.expect(`document.documentElement.scrollWidth <= innerWidth`, true)
		p.expect(`document.querySelector("#matrix th").offsetWidth >= 160`, true)
		p.expect(`[...document.querySelectorAll(".kspec-picture svg, .kspec-histogram table")].every(e =>
			e.getBoundingClientRect().right <= e.closest(".kspec-stack").getBoundingClientRect().right)`, true)
		p.expect(`[...document.querySelectorAll("nav a")].every(link => {
			const section = document.querySelector(link.hash)
			section.scrollIntoView()
			return section.querySelector("h2").getBoundingClientRect().top >= Math.max(0, document.querySelector("nav").getBoundingClientRect().bottom)
		})`, true)
		p.MustEval(`() => scrollTo(0, 0)`)
		p.MustScreenshotFullPage(fmt.Sprintf("%sreport-%s-%d.png", screenshots, name, width))
	}
}

// resultsOf runs a command of kspec that finds a fault.
func resultsOf(t *testing.T, command, file string) *result.Report {
	p := newPipeline(t, "")
	p.env = append(p.env, "KSPEC_DEVICE=emu")
	p.expect(1, fmt.Sprintf("%s/kspec %s --json %s %s", programs, command, p.path("r.json"), file))
	return must(reporters.ReadFile(p.path("r.json")))
}

func TestThePageInChromium(t *testing.T) {
	path, found := launcher.LookPath()
	if !found {
		t.Fatal("Chromium is not installed")
	}
	chromium := launcher.New().Bin(path).Leakless(false).NoSandbox(true).Set("disable-back-forward-cache").UserDataDir(t.TempDir())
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
	t.Run("checks", func(t *testing.T) { testChecks(open(t, resultsOf(t, "check", "ci/testdata/faults.cu"))) })
	t.Run("a program", func(t *testing.T) { testProgram(open(t, resultsOf(t, "run", "examples/streams.cu"))) })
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

	p.expectToFit("parts")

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
	p.expect(`document.querySelectorAll("#matrix button.kspec-fail").length`, 0)
	p.choose("status", "failed")
	p.expectRange("no case matches")
	p.choose("status", "any status")
	p.choose("kernel", "kernel7")
	p.expectRange("1–40 of 500")
	p.MustElement("input[name=words]").MustInput("shape=3x128")
	p.expectRange("1–10 of 10")
}

func testChecks(p reportPage) {
	p.expectText("#findings", "Where mean is wrong", "Where y is wrong")
	p.expectText("#matrix", "moments [dtype=float32] mismatch", "reverse [dtype=float32] race")
	p.MustElement("#matrix button").MustClick()
	p.expectText("#matrix .detail", "errors over ")
	p.expectToFit("checks")

	p.expectRows("race", "reverse")
	p.expectRows("1x33", "moments")
	p.expectRows("scale(float", "scale")
	p.expectRows("float32", "moments", "reverse", "scale")
	p.choose("kind", "mismatch")
	p.expectRange("1–1 of 1")

	wait := p.MustWaitNavigation()
	p.MustNavigate("about:blank")
	wait()
	p.MustNavigateBack().MustElement("#matrix")
	eventually(p.T, "the filter to be applied after Back", func() bool {
		return p.MustEval(`() => document.forms[0].kind.value + " " + document.querySelector("output").value`).Str() == "mismatch 1–1 of 1"
	})
}

func testProgram(p reportPage) {
	p.expectText("#findings", "race", "y[i] = float(i) * i", "cudaMemcpyAsync")
	p.expectText("#matrix", "square race")
	p.MustElement("#matrix button").MustClick()
	p.expectText("#matrix .detail", "1 launch")
	p.expect(`/trial|seed|By shape|not compared/.test(document.body.innerText)`, false)
	p.expectToFit("program")
}
