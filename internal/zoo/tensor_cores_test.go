package zoo_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

// planted is a fault that the constant FAULT switches on. Its finding must quote a part of a line, and must say some words:
// for a hazard, the other line and what is missing.
type planted struct {
	kind       result.Kind
	line, says string
}

// pipelines has the faults of each kernel, from FAULT=1 on. Most give right results on a GPU.
var pipelines = map[string][]planted{
	"wmma_gemm.cu": {
		{result.Race, "load_matrix_sync", "cu:17.*__syncthreads"},
		{result.OutOfBounds, "as[r][j] =", "past the end of a"},
		{result.Uninitialised, "&bs[", "reaches y"},
	},
	"mma_pipeline.cu": {
		{result.Race, "shared(p)", "cu:2[78].*cp.async.wait_group"},
		{result.Race, "shared(p)", "cu:2[78].*hold the copy back"},
		{result.OutOfBounds, "cp.async.cg", "past the end of a"},
	},
	"wgmma_tma.cu": {
		{result.Race, "shared(to)", "cu:38.*wgmma.wait_group"},
		{result.ProxyFence, "shared(s.c)", "cu:78.*fence.proxy.async"},
		{result.Race, "= d[e]", "cu:83.*cp.async.bulk.wait_group.read"},
	},
}

func (p planted) matches(f result.Finding) bool {
	text := f.Message + " " + strings.Join(f.Details, " ")
	return f.Kind == p.kind && strings.Contains(f.Source, p.line) && regexp.MustCompile(p.says).MatchString(text)
}

func TestTensorCorePipelines(t *testing.T) {
	testenv.Compiler(t)
	dev := emu.New(emu.Config{})
	for file, faults := range pipelines {
		path := "testdata/tensor/" + file
		t.Run(file, func(t *testing.T) {
			if *whole {
				expectVerdict(t, specimen{path: path, right: true}, dev)
			} else {
				expectEarlyPass(t, specimen{path: path, right: true}, dev)
			}
			for i, want := range faults {
				switched := options()
				switched.Set = []string{fmt.Sprint("FAULT=", i+1)}
				failure := firstFailure(t, path, switched, dev)
				if failure == nil {
					t.Errorf("%v passes", switched.Set)
				} else if f := failure.Findings[0]; !want.matches(f) {
					t.Errorf("%v: want %v, but got %v", switched.Set, want, f)
				}
			}
		})
	}
}
