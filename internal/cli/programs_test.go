//go:build outside

package cli_test

import (
	"encoding/csv"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/reporters"
)

// TestWholePrograms builds each row of the manifest with nvcc, which is too slow for every run of the tests.
func TestWholePrograms(t *testing.T) {
	testenv.Nvcc(t)
	manifest, err := os.Open("testdata/programs/manifest.tsv")
	must(t, err)
	defer manifest.Close()
	reader := csv.NewReader(manifest)
	reader.Comma, reader.Comment = '\t', '#'
	rows, err := reader.ReadAll()
	must(t, err)
	for _, row := range rows[1:] {
		file, fault, verdict, expected := row[0], row[1], row[2], row[3]
		t.Run(file+"/"+fault, func(t *testing.T) {
			t.Parallel()
			results, log := filepath.Join(t.TempDir(), "results.json"), &strings.Builder{}
			cmd := exec.CommandContext(t.Context(), "kspec", "run", "--json", results, "-DFAULT="+fault, file)
			cmd.Dir, cmd.Env, cmd.Stderr = "testdata/programs", append(environment(), "PATH="+os.Getenv("PATH")), log
			output, _ := cmd.Output()
			report, err := reporters.ReadFile(results)
			must(t, err)
			var kinds []result.Kind
			for _, c := range report.Cases {
				for _, f := range c.Findings {
					if !f.Warning || verdict == "right" {
						kinds = append(kinds, f.Kind)
					}
				}
			}
			code, printed := cmd.ProcessState.ExitCode(), strings.Join(strings.Fields(string(output)), " ")
			isRight := code == 0 && printed == expected && len(kinds) == 0
			isFound := code == 1 && slices.Index(kinds, result.Kind(expected)) == 0
			if verdict == "right" && !isRight || verdict == "wrong" && !isFound {
				t.Errorf("want %s", expected)
			}
			t.Logf("exit %d:\n%s%s", code, output, log)
		})
	}
}
