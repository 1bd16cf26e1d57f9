package session

import (
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
)

func TestTimesArePlottedAndTuningNamesTheBest(t *testing.T) {
	report := &result.Report{}
	for _, shape := range []string{"64x128", "64x256"} {
		timed := func(name string, nanoseconds int64) result.Measurement {
			return result.Measurement{Provider: name, Status: result.Pass, Samples: slices.Repeat([]int64{nanoseconds}, 20)}
		}
		report.Cases = append(report.Cases, result.Case{Device: "cuda:0", Status: result.Pass, Benchmark: &result.Benchmark{
			Op: "softmax", DType: "float16", Shape: shape, Cache: result.Cold, Bytes: 1 << 20,
			Providers: []result.Measurement{timed("slow", 9000), timed("<quick>", 4000)},
		}})
	}
	shown := (&benchFlags{Bench: &front.Bench{Tune: true}}).view(report)
	if html := string(shown.HTML); !strings.Contains(html, "<svg") || strings.Contains(html, "<quick>") {
		t.Errorf("got %s", html)
	}
	if best, _, _ := strings.Cut(shown.Text, "(plot"); !strings.Contains(best, "64x256  <quick>  4.00") || !strings.Contains(shown.Text, "9.00") {
		t.Errorf("got %s", shown.Text)
	}
}
