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
	speedPage  = "../docs/performance.md"
	tableStart = "| Shape |"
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

// medians are the times of fast, of the best peer and of the copy, and the peer's initial.
type medians struct {
	fast, peer, copy float64
	initial          string
}

func mediansOf(b *result.Benchmark) medians {
	times := medians{fast: math.Inf(1), peer: math.Inf(1), copy: stats.Summarise(b.Copy).Median}
	for _, m := range b.Providers {
		if median := stats.Summarise(m.Samples).Median; m.Provider == "fast" {
			times.fast = median
		} else if median < times.peer {
			times.peer, times.initial = median, map[string]string{"triton": "T", "torch.softmax": "S", "torch.compile": "C"}[m.Provider]
		}
	}
	return times
}

func (t target) isMet(m medians) bool {
	return (t.peer == 0 || m.fast <= t.peer*m.peer+slack) && (t.copy == 0 || m.fast <= t.copy*m.copy+slack)
}

func measured(t *testing.T) []result.Case { return casesIn(t, "../docs/results/h100-softmax.json") }

func casesIn(t *testing.T, path string) []result.Case {
	t.Helper()
	report, err := reporters.ReadFile(path)
	if err != nil || len(report.Cases) == 0 {
		t.Fatal(err)
	}
	return report.Cases
}

func speedTable(cases []result.Case) string {
	lines := []string{tableStart, "| --- |"}
	for _, dtype := range fixtures.Floats {
		lines[0] += fmt.Sprintf(" %s `fast` | peer | copy |", dtype)
		lines[1] += " ---: | ---: | ---: |"
		for _, c := range cases {
			if c.Benchmark.DType != dtype.String() {
				continue
			}
			head := fmt.Sprintf("| %s |", c.Benchmark.Shape)
			at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, head) })
			if at < 0 {
				at, lines = len(lines), append(lines, head)
			}
			m := mediansOf(c.Benchmark)
			lines[at] += fmt.Sprintf(" %.2f | %.2f %s | %.2f |", m.fast/1e3, m.peer/1e3, m.initial, m.copy/1e3)
		}
	}
	return strings.Join(lines, "\n")
}

func TestTheMeasuredSpeedsMeetTheirTargets(t *testing.T) {
	for _, c := range measured(t) {
		shape, err := fixtures.ParseShape(c.Benchmark.Shape)
		if err != nil || c.Status != result.Pass {
			t.Fatal(c.Name, c.Status, err)
		}
		if times := mediansOf(c.Benchmark); !targetOf(shape).isMet(times) {
			t.Errorf("%s: %+v misses %+v", c.Name, times, targetOf(shape))
		}
	}
}

func TestTheManualShowsTheMeasuredSpeeds(t *testing.T) {
	expectTable(t, tableStart, speedTable(measured(t)))
}

func expectTable(t *testing.T, start, want string) {
	t.Helper()
	page, err := os.ReadFile(speedPage)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), start)
	shown, after, _ := strings.Cut(start+rest, "\n\n")
	switch {
	case shown == want:
	case *updateTable:
		if err := os.WriteFile(speedPage, []byte(before+want+"\n\n"+after), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("the manual's table is not what the results say; run `go test ./kernels -run Speeds -update-table` for:\n%s", want)
	}
}

func TestAMissedTargetIsSeen(t *testing.T) {
	for fast, missed := range map[int64]bool{10600: false, 10601: true} {
		b := &result.Benchmark{Copy: []int64{20000}, Providers: []result.Measurement{
			{Provider: "fast", Samples: []int64{fast}}, {Provider: "torch.softmax", Samples: []int64{30000}}, {Provider: "triton", Samples: []int64{10000}},
		}}
		if targetOf(fixtures.Shape{4096, 4096}).isMet(mediansOf(b)) == missed {
			t.Errorf("%d ns: want missed to be %v", fast, missed)
		}
	}
}
