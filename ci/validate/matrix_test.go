// Package validate_test checks the files of ci/ that cannot be run here.
package validate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// expand gives a command for each combination of a matrix's values, which stand in it as the pattern says.
func expand(command, pattern string, matrix map[string][]string) []string {
	commands := []string{command}
	for name, values := range matrix {
		var longer []string
		for _, command := range commands {
			for _, value := range values {
				longer = append(longer, strings.ReplaceAll(command, fmt.Sprintf(pattern, name), value))
			}
		}
		commands = longer
	}
	return commands
}

// expectWholeMatrix gives the commands to bash, with a script that only prints its arguments.
// The merge must expect exactly the shards that the other commands run.
func expectWholeMatrix(t *testing.T, commands []string) {
	t.Helper()
	var ran, merged []string
	for _, command := range commands {
		output, err := exec.CommandContext(t.Context(), "bash", "-c", strings.ReplaceAll(command, "ci/kspec-ci", "echo")).Output()
		words := strings.Fields(string(output))
		switch {
		case err != nil || len(words) < 3:
			t.Fatalf("%s: %q, %v", command, output, err)
		case words[0] == "run":
			ran = append(ran, words[1]+" "+words[2])
		case words[0] == "merge":
			count, _ := strconv.Atoi(words[1])
			for _, lane := range words[2:] {
				for i := range count {
					merged = append(merged, fmt.Sprintf("%s %d/%d", lane, i+1, count))
				}
			}
		}
	}
	slices.Sort(ran)
	slices.Sort(merged)
	if len(ran) == 0 || !slices.Equal(ran, merged) {
		t.Errorf("the tasks are\n%q\nbut the merge expects\n%q", ran, merged)
	}
}

func TestLinters(t *testing.T) {
	for _, command := range [][]string{
		{"actionlint", "-config-file", ".github/actionlint.yaml", "ci/github.yml", ".github/workflows/test.yml"},
		{"shellcheck", "--external-sources", "ci/kspec-ci", "ci/settings.sh", "ci/slurm-submit", "ci/slurm.sbatch", ".ci/run"},
	} {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = "../.."
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", command[0], err, output)
		}
	}
}
