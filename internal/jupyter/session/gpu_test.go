package session

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/reporters"
)

// openOnGPU has run %device cuda, in a folder of its own.
func openOnGPU(t *testing.T) (*notebook, result.Device) {
	gpu, n := testenv.GPU(t).Info(), open(t)
	t.Chdir(t.TempDir())
	n.run("", "%device cuda\n"+sum, "", "cuda:0", gpu.Model)
	return n, gpu
}

func (n *notebook) read(path string) *result.Report {
	n.Helper()
	report, err := reporters.ReadFile(path)
	if err != nil {
		n.Fatal(err)
	}
	return report
}

// variant is the kernel under another name, with some edits.
func variant(name string, edits ...string) string {
	return strings.NewReplacer(append(edits, "void add", "void "+name)...).Replace(kernel) + "\n"
}

func TestGPUIsChosenAndOutlivesAFault(t *testing.T) {
	n, _ := openOnGPU(t)
	n.run("", quickly+variant("wild", "y[i]", "y[i + (1LL << 40)]"), Failed, "--device cuda:0")
	n.run("", "%check --shape 5 --json r.json\n"+kernel, "", "passed: add")
	if cases := n.read("r.json").Cases; len(cases) != 1 || cases[0].Device != "cuda:0" {
		t.Errorf("got %+v", cases)
	}
	n.run("", "%run\n%show y", "", "on cuda:0", "y: float32 100")
	n.run("", "%device emu\n%run", "", "on emu")
	n.run("", "%tune", NotJudged, "needs a GPU")
}

func TestGPUTimesKernelsSideBySide(t *testing.T) {
	n, _ := openOnGPU(t)
	n.run("", quickly+kernel+"\n"+variant("other")+variant("wrong", "b[i]", "0"), Failed)
	n.run("", "%bench add other --shape 100,200 --max-time 50ms --json r.json", "", "(plot: ")
	if strings.Contains(n.text, "No GPU") {
		t.Errorf("got counts:\n%s", n.text)
	}
	var timed []string
	for _, c := range n.read("r.json").Cases {
		for _, m := range c.Benchmark.Providers {
			if len(m.Samples) > 0 && slices.Min(m.Samples) > 0 && slices.Contains([]string{"add", "other"}, functionName(m.Provider)) {
				timed = append(timed, fmt.Sprint(functionName(m.Provider), " ", c.Benchmark.Shape, " ", c.Device))
			}
		}
	}
	if want := "add 100 cuda:0, other 100 cuda:0, add 200 cuda:0, other 200 cuda:0"; strings.Join(timed, ", ") != want {
		t.Errorf("timed %q, want %s", timed, want)
	}
	n.run("", "%bench wrong --shape 200 --max-time 50ms", Failed, "mismatch")
}

func TestGPUTuningPassesOverAWrongValue(t *testing.T) {
	n, _ := openOnGPU(t)
	n.run("", quickly+kernel, "")
	n.run("", "%tune --shape 200 --set BLOCK=32,64 --max-time 50ms", "", "the best for add", "BLOCK=32", "BLOCK=64")
	n.run("", quickly+variant("lazy", "i < n", "i < n && BLOCK == 32"), "")
	n.run("", "%tune --shape 200 --set BLOCK=32,64 --max-time 50ms", "", "FAIL lazy BLOCK=64", "1 of 2")
	if best := regexp.MustCompile(`(?m)^ *200 +lazy BLOCK=(\d+)`).FindStringSubmatch(n.text); best == nil || best[1] != "32" {
		t.Errorf("got %s", n.text)
	}
}

func TestGPUAndEmulatorDifferInTheReport(t *testing.T) {
	n, gpu := openOnGPU(t)
	onlyOnGPU := fmt.Sprintf("sms == %d ? 0 : b[i]", gpu.SMs)
	n.run("", "%check --shape 5 --device emu,cuda --html r.html\n"+variant("right")+variant("wrong", "b[i]", "0")+
		variant("stray", "if (i < n)", "if (i == n) (void)*(volatile T*)&a[i];\n    if (i < n)")+
		variant("sized", "y,n ", "y,n,sms ", "int n)", "int n, int sms)", "b[i]", onlyOnGPU), Failed)
	page, err := os.ReadFile("r.html")
	if err != nil {
		t.Fatal(err)
	}
	var matrix struct {
		Rows []struct {
			Kernel  string
			Differs bool
			Cells   []struct{ Status string }
		}
	}
	if err := json.Unmarshal(regexp.MustCompile(`application/json">(.*)</script>`).FindSubmatch(page)[1], &matrix); err != nil {
		t.Fatal(err)
	}
	want := "[{right false [{pass} {pass}]} {wrong false [{fail} {fail}]} {stray true [{fail} {skip}]} {sized true [{pass} {fail}]}]"
	if got := fmt.Sprint(matrix.Rows); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
