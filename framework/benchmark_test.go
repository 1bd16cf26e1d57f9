package framework_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
)

func TestBenchmarksAndTheirGate(t *testing.T) {
	r := run(t, nil, "go", "test", "-vet=off", "../benchmarks")
	r.expect(t, false, "slower than ../../../specs/testdata/counts.json", "bytes moved from", "mismatch: fast: ", "has 0 benchmarks with counts")
	for name, want := range map[string]result.Status{
		"same": result.Pass, "slower": result.Fail, "tolerated": result.Pass, "wrong": result.Fail, "unknown": result.Error,
	} {
		if c := r.find(t, "gate "+name); c.Status != want || c.Benchmark == nil {
			t.Errorf("%s: got %s, want %s with a benchmark: %s", name, c.Status, want, c.Reason)
		}
	}
	if _, err := os.Stat(filepath.Join(r.folder, "benchmarks.csv")); err != nil {
		t.Error(err)
	}
}
