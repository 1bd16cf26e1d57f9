package kernels_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench/stats"
	"github.com/kspec-go/kspec/reporters"
)

var updateTable = flag.Bool("update-table", false, "rewrite the table of speeds in the manual")

const speedPage = "../docs/performance.md"

// tableShapes are those that scripts/peers.py calls table. The other shapes of the results were drawn at random.
var tableShapes = []string{"4096x128", "4096x4096", "4096x65536", "8x131072", "1048576x33", "1x1048576", "64x2097152"}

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

// The two targets of fast, in nanoseconds.
func (m medians) keepsUpWithPeer() bool { return m.fast <= 1.03*m.peer+300 }
func (m medians) keepsUpWithCopy() bool { return m.fast <= 1.15*m.copy+3000 }

func casesIn(t *testing.T, path string) []result.Case {
	t.Helper()
	report, err := reporters.ReadFile(path)
	if err != nil || len(report.Cases) == 0 {
		t.Fatal(err)
	}
	return report.Cases
}

func dtypesOf(cases []result.Case) []fixtures.DType {
	return slices.DeleteFunc(slices.Clone(fixtures.Floats), func(dtype fixtures.DType) bool {
		return !slices.ContainsFunc(cases, func(c result.Case) bool { return c.Benchmark.DType == dtype.String() })
	})
}

func speedTable(cases []result.Case) string {
	lines := []string{"| Shape |", "| --- |"}
	for _, shape := range tableShapes {
		lines = append(lines, fmt.Sprintf("| %s |", shape))
	}
	for _, dtype := range dtypesOf(cases) {
		lines[0] += fmt.Sprintf(" %s `fast` | peer | copy |", dtype)
		lines[1] += " ---: | ---: | ---: |"
		for _, c := range cases {
			if at := slices.Index(tableShapes, c.Benchmark.Shape); at >= 0 && c.Benchmark.DType == dtype.String() {
				m := mediansOf(c.Benchmark)
				lines[2+at] += fmt.Sprintf(" %.2f | %.2f %s | %.2f |", m.fast/1e3, m.peer/1e3, m.initial, m.copy/1e3)
			}
		}
	}
	return strings.Join(lines, "\n")
}

func targetTable(cases []result.Case) string {
	lines := []string{
		"| Dtype | Shapes | Meet the peer's target | Meet the copy's target | Mean time against the peer | Shapes that miss |",
		"| --- | ---: | ---: | ---: | ---: | --- |",
	}
	for _, dtype := range dtypesOf(cases) {
		var ratios []float64
		var pastPeer, pastCopy []string
		for _, c := range cases {
			if c.Benchmark.DType != dtype.String() || slices.Contains(tableShapes, c.Benchmark.Shape) {
				continue
			}
			m := mediansOf(c.Benchmark)
			ratios = append(ratios, m.fast/m.peer)
			if !m.keepsUpWithPeer() {
				pastPeer = append(pastPeer, fmt.Sprintf("%s (%.2f times the peer)", c.Benchmark.Shape, m.fast/m.peer))
			}
			if !m.keepsUpWithCopy() {
				pastCopy = append(pastCopy, fmt.Sprintf("%s (%.2f times the copy)", c.Benchmark.Shape, m.fast/m.copy))
			}
		}
		n := len(ratios)
		lines = append(lines, fmt.Sprintf("| %s | %d | %d | %d | %.2f | %s |", dtype, n, n-len(pastPeer), n-len(pastCopy),
			stat.GeometricMean(ratios, nil), cmp.Or(strings.Join(append(pastPeer, pastCopy...), ", "), "None")))
	}
	return strings.Join(lines, "\n")
}

func TestTheManualShowsTheMeasuredSpeeds(t *testing.T) {
	cases := casesIn(t, "../docs/results/h100-softmax.json")
	for _, c := range cases {
		if c.Status != result.Pass {
			t.Error(c.Name, c.Reason)
		}
	}
	expectTable(t, "| Dtype | Shapes |", targetTable(cases))
	expectTable(t, "| Shape | float16", speedTable(cases))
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
	for fast, want := range map[int64]string{10500: "| 1 | 1 | 1 |", 10700: "| 1 | 0 | 1 |", 26100: "| 1 | 0 | 0 |"} {
		b := &result.Benchmark{DType: "float16", Shape: "2x3", Copy: []int64{20000}, Providers: []result.Measurement{
			{Provider: "fast", Samples: []int64{fast}}, {Provider: "torch.softmax", Samples: []int64{30000}}, {Provider: "triton", Samples: []int64{10000}},
		}}
		if got := targetTable([]result.Case{{Benchmark: b}}); !strings.Contains(got, "| float16 "+want) {
			t.Errorf("%d ns: want %s in\n%s", fast, want, got)
		}
	}
}
