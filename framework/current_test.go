package framework_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHooksSeeTheCase(t *testing.T) {
	r := run(t, nil, "go", "test", "-vet=off", "../hooks")
	r.expect(t, false, "4 passed, 4 failed, 1 not judged, 1 skipped", "CurrentCase needs a running spec of a Matrix",
		"mismatch: all 32 elements of scaled are wrong", "never wrote 2 of the 32 elements of its output scaled",
		"past the end of x", "compare their elements with BeBitIdenticalTo")
	for _, c := range r.Cases {
		if want, _, _ := strings.Cut(c.Name, " "); string(c.Status) != want {
			t.Errorf("%s: got %s (%s)", c.Name, c.Status, c.Reason)
		}
	}
	if c := r.find(t, "pass short"); len(c.Accuracy) != 2 {
		t.Errorf("a tensor and a slice were compared, but the statistics are %v", c.Accuracy)
	}
	if junit, _ := os.ReadFile(filepath.Join(r.folder, "junit.xml")); strings.Count(string(junit), `"max_ulp"`) != 5 {
		t.Errorf("junit.xml is:\n%s", junit)
	}
	source, _ := os.ReadFile("testdata/hooks/hooks_test.go")
	if line := r.find(t, "fail uses Equal").Line; !strings.Contains(strings.Split(string(source), "\n")[line-1], "is placed here") {
		t.Errorf("the failed assertion is placed at line %d", line)
	}
}
