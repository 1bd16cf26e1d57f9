package cuda_test

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/testenv"
)

func TestStandaloneModuleFollowsTheProject(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join("../..", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	sources := cuda.Sources()
	if string(sources["main.go"]) != read("cmd/kspec-cuda/main.go") {
		t.Error("standalone/main.go.txt differs from cmd/kspec-cuda/main.go")
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		for line := range strings.Lines(string(sources[name])) {
			line = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(line), "require "), " // indirect")
			if !strings.Contains(read(name), line) {
				t.Errorf("the project's %s lacks %q of the worker's", name, line)
			}
		}
	}
}

func TestWorkerBuildsOutsideTheCheckout(t *testing.T) {
	testenv.Compiler(t) // The same toolkit has the headers.
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("needs Go, which a machine that runs a prebuilt test may lack")
	}
	t.Chdir(t.TempDir())
	path, err := cuda.BuildWorker(t.Context(), "my bin/kspec-cuda")
	if err != nil {
		t.Fatal(err)
	}
	program, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	if needs, _ := program.ImportedLibraries(); !slices.Contains(needs, "libcuda.so.1") {
		t.Errorf("the worker needs %v, and not the driver", needs)
	}
}
