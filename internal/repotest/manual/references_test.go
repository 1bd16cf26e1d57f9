//go:build outside

package manual_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/testenv"
)

func TestExamplesOfReferences(t *testing.T) {
	testenv.Compiler(t)
	for _, c := range []struct{ kernel, edited, old, replacement, want string }{
		{"scan.cu", "scan.cu", "", "", "1 passed"},
		{"scan.cu", "scan.cu", "sum, 31", "sum, 30", "mismatch: "},
		{"attention.cu", "attention.cu", "", "", "1 passed"},
		{"attention.cu", "attention.cu", "-INFINITY", "0", "mismatch: "},
		{"attention.cu", "model.py", "k.T", "k", "raised RuntimeError"},
	} {
		folder := t.TempDir()
		if err := os.CopyFS(folder, os.DirFS(root+"/examples/references")); err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(folder, c.edited)
		text := strings.Replace(string(must(os.ReadFile(path))), c.old, c.replacement, 1)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		output, _ := execute(t, ".", "kspec", "check", filepath.Join(folder, c.kernel), "--dtype=float32")
		if !strings.Contains(strings.Join(strings.Fields(output), " "), c.want) {
			t.Errorf("%+v:\n%s", c, output)
		}
	}
}
