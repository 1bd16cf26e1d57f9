package cli_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/run/shard"
	"github.com/kspec-go/kspec/internal/testenv/sample"
	"github.com/kspec-go/kspec/reporters"
)

// BenchmarkReport merges 100,000 cases from 8 shards into JSON, JUnit, HTML and Markdown, in a process of its own.
func BenchmarkReport(b *testing.B) {
	const cases, shards = 100_000, 8
	folder, whole := b.TempDir(), sample.Report(cases)
	args := []string{"report", "--json=all.json", "--junit=junit.xml", "--html=report.html", "--markdown=summary.md"}
	for i := range shards {
		split, part := shard.Split{Shard: shard.Shard{Index: i + 1, Count: shards}}, *whole
		part.Cases = slices.DeleteFunc(slices.Clone(whole.Cases), func(c result.Case) bool { return !split.Take(c.Name) })
		split.Record(&part, sample.Devices)
		args = append(args, filepath.Join(folder, fmt.Sprint(i, ".json")))
		if err := reporters.WriteFile(args[len(args)-1], reporters.JSON, &part); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		cmd := exec.CommandContext(b.Context(), "kspec", args...)
		cmd.Dir, cmd.Env = folder, []string{"GOMAXPROCS=2"}
		if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 {
			b.Fatalf("%v:\n%s", err, output)
		}
		b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	}
}
