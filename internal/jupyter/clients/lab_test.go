//go:build browser && unix

package clients

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
)

const screenshots = root + "/out/screenshots/"

// lab is JupyterLab with a notebook open.
type lab struct {
	*testing.T
	page *rod.Page
}

// eval runs a JavaScript expression, which may use the notebook's panel and the last of its cells.
func (l lab) eval(expression string) string {
	l.Helper()
	return l.page.Timeout(patience).MustEval(`async () => {
		const app = window.jupyterapp, panel = app?.shell.currentWidget, last = panel?.content?.widgets?.at(-1)
		return String(await (` + expression + `))
	}`).Str()
}

func (l lab) waitFor(condition string) {
	l.Helper()
	for deadline := time.Now().Add(patience); l.eval("Boolean("+condition+")") != "true"; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.page.MustScreenshot(screenshots + "stuck.png")
			l.Fatalf("it never came true that %s", condition)
		}
	}
}

// waitForKernel does not trust the toolbar, which says idle before there is a kernel.
func (l lab) waitForKernel() {
	l.waitFor(`panel?.sessionContext?.session?.kernel?.connectionStatus == "connected" && panel.sessionContext.session.kernel.info`)
	l.waitFor(`!document.querySelector("#jupyterlab-splash")`)
}

// start runs the last cell with new code, and does not wait for it.
func (l lab) start(code string) {
	// A failed cell shows its error before it replies, and aborts what is asked in between.
	l.waitFor(`panel.sessionContext.session.kernel.status == "idle"`)
	l.eval(fmt.Sprintf(`(last.model.sharedModel.setSource(%q), last.model.outputs.clear(),
		panel.content.activeCellIndex = panel.content.widgets.length - 1, void app.commands.execute("notebook:run-cell"))`, code))
}

func (l lab) waitForOutput(text string) {
	l.Helper()
	l.waitFor(fmt.Sprintf(`last.outputArea.node.innerText.includes(%q)`, text))
}

// expectPictures wants the views to be laid out and coloured, which their markup alone does not show.
func (l lab) expectPictures() {
	l.Helper()
	l.waitFor(`document.querySelector(".kspec-picture svg rect.kspec-right")?.getBoundingClientRect().width > 0`)
	if got := l.eval(`getComputedStyle(document.querySelector(".kspec-source td")).textAlign`); got != "left" {
		l.Errorf("JupyterLab's own style aligns the source to the %s", got)
	}
	for selector, want := range map[string]string{
		".kspec-grid .kspec-pass": "rgb(26, 127, 55)", ".kspec-grid .kspec-fail": "rgb(207, 34, 46)",
		".kspec-picture .kspec-wrong": "rgb(229, 52, 63)", ".kspec-histogram td div": "rgb(59, 142, 234)", ".kspec-source tr.kspec-fail": "rgba(248, 81, 73, 0.2)",
	} {
		if got := l.eval(fmt.Sprintf(`(s => s.backgroundColor + s.fill)(getComputedStyle(document.querySelector(%q)))`, selector)); !strings.Contains(got, want) {
			l.Errorf("%s has the colours %s, want %s", selector, got, want)
		}
	}
}

// photograph saves each cell that has an output, by its ID.
func (l lab) photograph(theme string) {
	l.eval(fmt.Sprintf(`app.commands.execute("apputils:change-theme", {theme: "JupyterLab %s"})`, theme))
	l.waitFor(fmt.Sprintf(`document.body.dataset.jpThemeName == "JupyterLab %s" && !document.querySelector("#jupyterlab-splash")`, theme))
	for _, id := range strings.Fields(l.eval(`panel.content.widgets.filter(c => c.model.outputs?.length).map(c => c.node.id = c.model.id).join(" ")`)) {
		l.page.Timeout(patience).MustElement(fmt.Sprintf("[id=%q]", id)).MustScreenshot(screenshots + strings.ToLower(theme) + "-" + id + ".png")
	}
}

func TestJupyterLab(t *testing.T) {
	must(t, os.MkdirAll(screenshots, 0o777))
	l := lab{t, openPage(t, startLab(t, "three-faults.ipynb"))}
	l.waitForKernel()
	l.eval(`app.shell.collapseLeft()`)

	l.eval(`void app.commands.execute("notebook:run-all-cells")`)
	const errors = `[...document.querySelectorAll("[data-mime-type='application/vnd.jupyter.stderr']")].map(e => e.innerText).join()`
	l.waitFor(errors + ` || last.model.executionCount`)
	if got := l.eval(errors); got != "" {
		t.Fatal(got)
	}
	l.expectPictures()
	l.photograph("Light")

	l.start("%check softmax --thorough")
	l.waitFor(`last.outputArea.node.innerText.includes("% softmax")`)
	l.page.MustScreenshot(screenshots + "progress.png")
	asked := time.Now()
	l.eval(`app.commands.execute("notebook:interrupt-kernel")`)
	l.waitForOutput("Interrupted")
	t.Logf("the interrupt showed after %v", time.Since(asked))
	l.start("%run --shape 2x5")
	l.waitForOutput("%show displays")

	l.eval(`app.commands.execute("docmanager:save")`)
	l.page.MustReload().MustWaitLoad()
	l.waitForKernel()
	l.expectPictures()
	l.start("%show y")
	l.waitForOutput("y: float32 2x5")
	l.photograph("Dark")

	l.page.MustSetViewport(400, 1400, 1, false)
	l.waitFor(`[...document.querySelectorAll(".kspec")].every(e => e.scrollWidth <= e.clientWidth + 1)`)
	l.page.MustElement("#shapes").MustScreenshot(screenshots + "narrow-shapes.png")
	l.page.MustSetViewport(1100, 1400, 1, false)

	l.expectSpecsToBeNamed()
	l.expectARestartToEndTheBar()
	l.expectNoJunkWithoutTrust()
}

func (l lab) expectSpecsToBeNamed() {
	l.start(`%%spec
It("counts", func() { Expect(1 + 1).To(Equal(2)) })
Matrix(Shapes("2x5", "2x70"), Tiles(64), DTypes(fixtures.Float32)).It("is a logarithm", func(c *Case) {
	x := c.MakeTensor()
	y := c.EmptyLike(x)
	Expect(c.Launch(Kernel("softmax"), Grid(2), Block(64), x, y, 2, c.Shape[1])).To(Succeed())
	Expect(y.At(0, 0)).To(BeNumerically("<", 0))
})`)
	l.waitForOutput("Failed: spec is a logarithm: Expected")
	l.waitForOutput(":7: spec is a logarithm [")
	l.page.MustElement("#spec").MustScreenshot(screenshots + "failed-spec.png")
}

// expectARestartToEndTheBar cannot count on a last message, since JupyterLab stops listening before it restarts a kernel.
func (l lab) expectARestartToEndTheBar() {
	const stopped = "when its kernel was last heard from"
	l.start("%check softmax --thorough")
	l.waitForOutput("% softmax")
	if text := l.eval(`last.outputArea.node.innerText`); strings.Contains(text, stopped) {
		l.Errorf("a live bar says %q", text)
	}
	l.eval(`panel.sessionContext.restartKernel()`)
	l.waitForOutput(stopped)
	if text := l.eval(`last.outputArea.node.innerText`); strings.Contains(text, "% softmax") {
		l.Errorf("the bar is still there: %q", text)
	}
}

// expectNoJunkWithoutTrust draws the outputs again as those of someone else's notebook.
func (l lab) expectNoJunkWithoutTrust() {
	l.eval(`panel.content.widgets.forEach(cell => cell.model.trusted = false)`)
	l.waitFor(`!document.querySelector(".jp-OutputArea style") && document.querySelector(".kspec-histogram td div")?.offsetWidth > 0`)
	cell := l.page.MustElement("#shapes")
	if text := cell.MustText(); !strings.Contains(text, "trust the notebook") || strings.Contains(text, "The deeper the red") {
		l.Errorf("without trust the cell reads:\n%s", text)
	}
	cell.MustScreenshot(screenshots + "untrusted.png")
}
