package cudart

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/host/cudart/nvcc"
)

var update = flag.Bool("update", false, "rewrite the manual's table of calls")

const path = "../../../docs/run-api.md"

func TestManualShowsTheFlags(t *testing.T) {
	target, _ := nvcc.ParseTarget("")
	page, err := os.ReadFile(path)
	if block := "```text\n" + strings.Join(target.Flags(), " ") + "\n```"; !strings.Contains(string(page), block) {
		t.Errorf("%s lacks %q (%v)", path, block, err)
	}
}

func TestManualListsTheCalls(t *testing.T) {
	table := "| Subject | Calls |\n| --- | --- |\n"
	for _, g := range groups() {
		if g.title != "" {
			table += fmt.Sprintf("| %s | `%s` |\n", g.title, strings.Join(slices.Sorted(maps.Keys(g.handlers)), "`, `"))
		}
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	listed := regexp.MustCompile(`\| Subject \| Calls \|\n(\|.*\n)*`)
	if *update {
		page = listed.ReplaceAllLiteral(page, []byte(table))
		if err := os.WriteFile(path, page, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if string(listed.Find(page)) != table {
		t.Errorf("%s is out of date: run this test with -update", path)
	}
}

func TestSymbolsLeadToTheirHandlers(t *testing.T) {
	for symbol, want := range map[string]int{
		"cudaMalloc": 2, "cudaMemcpy_ptds": 4, "cudaMemcpyAsync_ptsz": 5, "cudaGetDeviceProperties_v2": 2,
		"__cudaLaunchKernel_ptsz": 8, "cudaStreamGetCaptureInfo_v2_ptsz": 7, "cublasGemmStridedBatchedEx": 22,
		// Its sizes have 64 bits, so it is another function.
		"cublasSgemm_v2_64": 0, "cublasSgemm_v2": 14,
	} {
		if got := argumentWords(symbol); got != want {
			t.Errorf("%s takes %d words, want %d", symbol, got, want)
		}
	}
}
