package cuda_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/cuda"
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
