package zoo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

// planted is a fault that the constant FAULT switches on, and a part of a line that the finding must name.
type planted struct {
	kind result.Kind
	line string
}

// pipelines has the faults of each kernel, from FAULT=1 on. Most give right results on a GPU.
var pipelines = map[string][]planted{
	"wmma_gemm.cu":    {{result.Race, "load_matrix_sync"}, {result.OutOfBounds, "as[r][j] ="}, {result.Uninitialised, "&bs["}},
	"mma_pipeline.cu": {{result.Race, "shared(p)"}, {result.Race, "shared(p)"}, {result.OutOfBounds, "cp.async.cg"}},
	"wgmma_tma.cu":    {{result.Race, "shared(to)"}, {result.ProxyFence, "shared(s.c)"}, {result.Race, "= d[e]"}},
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
				} else if f := failure.Findings[0]; f.Kind != want.kind || !strings.Contains(f.Source, want.line) {
					t.Errorf("%v: want %v, but got %v", switched.Set, want, f)
				}
			}
		})
	}
}
