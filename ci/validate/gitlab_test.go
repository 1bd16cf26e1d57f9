package validate_test

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// GitLab publishes no Go types, so these have the keywords that the file uses.
type gitlabPipeline struct {
	Stages                      []string
	Default                     struct{ Image string }
	Build, Emulator, GPU, Merge gitlabJob
}

type gitlabJob struct {
	Stage, When, Timeout string
	Tags, Script         []string
	Parallel             struct{ Matrix []map[string][]string }
	Artifacts            struct {
		When     string
		Paths    []string
		ExpireIn string `json:"expire_in"`
		Reports  struct{ JUnit string }
	}
}

func TestGitLab(t *testing.T) {
	text := read(t, "ci/gitlab.yml")
	var pipeline gitlabPipeline
	if yaml.UnmarshalStrict([]byte(strings.Replace(text, "script:", "scripts:", 1)), new(gitlabPipeline)) == nil {
		t.Error("a misspelt keyword passed")
	}
	if err := yaml.UnmarshalStrict([]byte(text), &pipeline); err != nil {
		t.Fatal(err)
	}
	commands := pipeline.Merge.Script
	for _, job := range []gitlabJob{pipeline.Emulator, pipeline.GPU} {
		commands = append(commands, expand(job.Script[0], "$%s", job.Parallel.Matrix[0])...)
		if job.Artifacts.When != "always" {
			t.Errorf("%q loses its results when it fails", job.Script)
		}
	}
	expectWholeMatrix(t, commands)
	for _, job := range []gitlabJob{pipeline.Build, pipeline.Emulator, pipeline.GPU, pipeline.Merge} {
		if !slices.Contains(pipeline.Stages, job.Stage) {
			t.Errorf("there is no stage %q", job.Stage)
		}
	}
	if pipeline.Merge.When != "always" {
		t.Error("the merge does not run after a failure")
	}
}
