package validate_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestOurWorkflowIsTheOneThatUsersCopy(t *testing.T) {
	if read(t, "ci/github.yml") != read(t, ".github/workflows/kernels.yml") {
		t.Error("copy ci/github.yml to .github/workflows/kernels.yml")
	}
}

func TestGitHub(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct {
			Strategy struct{ Matrix map[string][]any }
			Steps    []struct{ If, Run string }
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, "ci/github.yml")), &workflow); err != nil {
		t.Fatal(err)
	}
	commands := func(job, unless string) (all []string) {
		matrix := map[string][]string{}
		for name, values := range workflow.Jobs[job].Strategy.Matrix {
			for _, value := range values {
				matrix[name] = append(matrix[name], fmt.Sprint(value))
			}
		}
		for _, step := range workflow.Jobs[job].Steps {
			if strings.HasPrefix(step.Run, "ci/kspec-ci") && !strings.Contains(step.If, unless) {
				all = append(all, expand(step.Run, "${{ matrix.%s }}", matrix)...)
			}
		}
		return all
	}
	expectWholeMatrix(t, append(commands("emulator", "!="), commands("merge", "!=")...))
	expectWholeMatrix(t, append(append(commands("emulator", "=="), commands("gpu", "==")...), commands("merge", "==")...))
}
