package kernels_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/stats"
	"github.com/kspec-go/kspec/reporters"
)

var updateTable = flag.Bool("update-table", false, "rewrite the table of speeds in the manual")

const (
	speedPage  = "../docs/kernels.md"
	tableStart = "| Shape | Target |"
	// slack is added to every target, in nanoseconds.
	slack = 300
)

// target is how many times the best peer's time, and the copy's, fast may take. Zero sets no bound.
type target struct{ peer, copy float64 }

func targetOf(shape fixtures.Shape) target {
	switch cols := shape.Cols(); {
	case shape[0] == 8:
		return target{copy: 1.5}
	case cols == 50257:
		return target{copy: 1.10}
	case cols > 1<<14:
		return target{copy: 1.08}
	case cols >= 4096:
		return target{peer: 1.03, copy: 1.05}
	}
	return target{peer: 1.03}
}

func (t target) String() string {
	var bounds []string
	if t.peer > 0 {
		bounds = append(bounds, fmt.Sprintf("%.2f peer", t.peer))
	}
	if t.copy > 0 {
		bounds = append(bounds, fmt.Sprintf("%.2f copy", t.copy))
	}
	return strings.Join(bounds, ", ")
}

// cells are the times of fast, the best peer and the copy. The first is marked where it misses the target.
func (t target) cells(b *result.Benchmark) string {
	fast, peer, copied, initial := math.Inf(1), math.Inf(1), stats.Summarise(b.Copy).Median, ""
	for _, m := range b.Providers {
		if median := stats.Summarise(m.Samples).Median; m.Provider == "fast" {
			fast = median
		} else if median < peer {
			peer, initial = median, map[string]string{"triton": "T", "torch.softmax": "S", "torch.compile": "C"}[m.Provider]
		}
	}
	mark := ""
	if t.peer > 0 && fast > t.peer*peer+slack || t.copy > 0 && fast > t.copy*copied+slack {
		mark = " **missed**"
	}
	return fmt.Sprintf(" %.2f%s | %.2f %s | %.2f |", fast/1e3, mark, peer/1e3, initial, copied/1e3)
}

func speedTable(t *testing.T, report *result.Report) string {
	lines := []string{tableStart, "| --- | --- |"}
	for _, dtype := range fixtures.Floats {
		lines[0] += fmt.Sprintf(" %s `fast` | peer | copy |", dtype)
		lines[1] += " ---: | ---: | ---: |"
		for _, c := range report.Cases {
			shape, err := fixtures.ParseShape(c.Benchmark.Shape)
			if err != nil || c.Status != result.Pass {
				t.Fatal(c.Name, c.Status, err)
			}
			if c.Benchmark.DType != dtype.String() {
				continue
			}
			head := fmt.Sprintf("| %s | %s |", shape, targetOf(shape))
			at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, head) })
			if at < 0 {
				at, lines = len(lines), append(lines, head)
			}
			lines[at] += targetOf(shape).cells(c.Benchmark)
		}
	}
	return strings.Join(lines, "\n")
}

func TestTheManualShowsTheMeasuredSpeeds(t *testing.T) {
	report, err := reporters.ReadFile("../docs/results/h100-softmax.json")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(speedPage)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), tableStart)
	shown, after, _ := strings.Cut(tableStart+rest, "\n\n")
	switch want := speedTable(t, report); {
	case shown == want:
	case *updateTable:
		if err := os.WriteFile(speedPage, []byte(before+want+"\n\n"+after), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("the manual's table is not what the results say; run `go test ./kernels -run Speeds -update-table` for:\n%s", want)
	}
}

func TestAMissedTargetIsMarked(t *testing.T) {
	for fast, missed := range map[int64]bool{10600: false, 10601: true} {
		b := &result.Benchmark{Copy: []int64{20000}, Providers: []result.Measurement{
			{Provider: "fast", Samples: []int64{fast}}, {Provider: "torch.softmax", Samples: []int64{30000}}, {Provider: "triton", Samples: []int64{10000}},
		}}
		if got := targetOf(fixtures.Shape{4096, 4096}).cells(b); strings.Contains(got, "missed") != missed {
			t.Errorf("%d ns gives %s", fast, got)
		}
	}
}
