package validate_test

import (
	"fmt"
	"strings"
	"testing"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestKubernetes(t *testing.T) {
	documents := append(strings.Split(read(t, "ci/kubernetes.yaml"), "\n---\n"), read(t, "ci/kubernetes-merge.yaml"))
	var claim core.PersistentVolumeClaim
	if err := yaml.UnmarshalStrict([]byte(documents[0]), &claim); err != nil || claim.Spec.AccessModes[0] != core.ReadWriteMany {
		t.Fatalf("the claim: %v, %+v", err, claim.Spec)
	}
	if yaml.UnmarshalStrict([]byte(strings.Replace(documents[1], "completions:", "completion:", 1)), new(batch.Job)) == nil {
		t.Error("a misspelt field passed")
	}
	var commands []string
	for _, document := range documents[1:] {
		var job batch.Job
		if err := yaml.UnmarshalStrict([]byte(document), &job); err != nil {
			t.Fatal(err)
		}
		// Decoding does not check the values of enumerations.
		pod := job.Spec.Template.Spec
		if job.APIVersion != batch.SchemeGroupVersion.String() || job.Kind != "Job" || pod.RestartPolicy != core.RestartPolicyNever ||
			pod.Volumes[0].PersistentVolumeClaim.ClaimName != claim.Name {
			t.Errorf("%s has a wrong kind, restart policy or claim", job.Name)
		}
		if job.Spec.ActiveDeadlineSeconds != nil || pod.ActiveDeadlineSeconds == nil {
			t.Errorf("%s must give each pod a deadline of its own, or shards that queue would share one", job.Name)
		}
		tasks := int32(1)
		if job.Spec.Completions != nil {
			if tasks = *job.Spec.Completions; *job.Spec.CompletionMode != batch.IndexedCompletion {
				t.Errorf("%s is not indexed", job.Name)
			}
		}
		for i := range tasks {
			commands = append(commands, fmt.Sprintf("JOB_COMPLETION_INDEX=%d; %s", i, pod.Containers[0].Args[0]))
		}
	}
	expectWholeMatrix(t, commands)
}
