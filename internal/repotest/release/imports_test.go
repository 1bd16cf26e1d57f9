package release

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// layers lists every package by its folder, from the fronts down. A package may import only its own layer and those below.
// docs/architecture.md draws the same.
var layers = [][]string{
	{"cmd", "specs", "ci", "examples", "internal/testenv", "internal/repotest", "internal/zoo"},
	{"framework", "internal/cli", "internal/jupyter", "internal/front"},
	{"reporters", "internal/view"},
	{"internal/run", "internal/bench", "internal/check", "internal/host", "internal/scaffold"},
	{"kernels", "framework/gpu", "internal/launch", "internal/directive"},
	{"internal/judge", "internal/emu", "internal/cuda", "internal/compile"},
	{"fixtures", "internal/tensorfile", "internal/device", "internal/launch/cubin", "internal/compile/toolkit"},
	{
		"framework/result", "internal/ptx", "internal/compile/cxx", "internal/numeric", "internal/bench/stats",
		"internal/disk", "internal/plain",
	},
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// layerOf goes by the innermost folder that is listed, and gives -1 if none is.
func layerOf(path string) int {
	layer, longest := -1, 0
	for i, folders := range layers {
		for _, folder := range folders {
			if within(path, folder) && len(folder) > longest {
				layer, longest = i, len(folder)
			}
		}
	}
	return layer
}

// objection says what is wrong with an import, or nothing.
func objection(from, to string) string {
	own, ours := strings.CutPrefix(to, module)
	switch {
	case within(to, "github.com/onsi") && from != "framework" && !within(from, "specs"):
		return "only the Ginkgo front may import Ginkgo and Gomega"
	case within(to, "gorgonia.org/cu") && from != "internal/cuda/worker":
		return "it ends a process that has no driver, so only the worker may import it"
	case !ours:
		return ""
	case own == "internal/cuda/worker" && from != "cmd/kspec-cuda":
		return "the worker is a process of its own"
	case within(from, "internal/bench") && slices.Contains([]string{"framework/gpu", "kernels"}, own):
		return "the fronts hand it its providers"
	case from == "framework/result":
		return "the result is a leaf"
	case within(from, "fixtures") && slices.Contains([]string{"internal/device", "internal/ptx"}, own):
		return "fixtures know no device"
	case layerOf(own) < layerOf(from):
		return "that is against the flow"
	}
	return ""
}

func TestImportsFollowOneFlow(t *testing.T) {
	for _, p := range load(t, packages.NeedImports, []string{"-tags=cuda"}, "./...") {
		if layerOf(p.PkgPath) < 0 {
			t.Errorf("%s is in no layer", p.PkgPath)
		}
		for imported := range p.Imports {
			if why := objection(p.PkgPath, imported); why != "" {
				t.Errorf("%s imports %s: %s", p.PkgPath, imported, why)
			}
		}
	}
}

func TestWrongImportsAreRefused(t *testing.T) {
	for from, to := range map[string]string{
		"internal/check":   module + "reporters",
		"framework/gpu":    "github.com/onsi/ginkgo/v2",
		"internal/cuda":    "gorgonia.org/cu",
		"internal/cli":     module + "internal/cuda/worker",
		"framework/result": module + "internal/plain",
		"fixtures":         module + "internal/device",
		"internal/bench":   module + "kernels",
		"internal/emu":     module + "internal/launch",
	} {
		if objection(from, to) == "" {
			t.Errorf("%s may import %s", from, to)
		}
	}
}
