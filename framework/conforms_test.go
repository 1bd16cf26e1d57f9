package framework_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestItConforms(t *testing.T) {
	r := run(t, []string{"KSPEC_DEVICE=emu,cuda:999", "KSPEC_SEED=4"}, "go", "test", "-vet=off", "../conforms", "-ginkgo.label-filter=dtype:float32")
	r.expect(t, false, "mismatch: ", "replay: (cd ", "--seed 4", "cannot open the device cuda:999", "skipped: needs NVRTC")
	var got []string
	for _, c := range r.Cases {
		if c.File != "framework/testdata/conforms/conforms_test.go" || !strings.HasPrefix(c.Name, "add conforms: ") {
			t.Errorf("got %+v", c)
		}
		got = append(got, fmt.Sprint(c.Kernel, " ", c.Device, " ", c.Status, " ", len(c.Findings), c.Search != nil))
	}
	want := []string{
		"right cuda:999 error 0 false", "right emu pass 0 true", "wrong cuda:999 error 0 false", "wrong emu fail 1 true",
		"right cuda:999 error 0 false", "right emu skip 0 false",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}

	failed := r.Cases[3]
	run(t, nil, "sh", "-c", failed.Replay).expect(t, false, failed.Findings[0].Message, "0 passed, 1 failed")
	run(t, nil, "go", "test", "-vet=off", "../conforms", "-ginkgo.label-filter=kernel:right").expect(t, true)
	run(t, nil, "go", "test", "-vet=off", "../conforms", "-ginkgo.focus=right.cu|is plain").
		expect(t, false, "1 passed", "no kernel was judged")
}

// `go test` would not see a change to a kernel outside the module.
func TestAPassIsNeverCached(t *testing.T) {
	for range 2 {
		r := run(t, []string{"KSPEC_OUT=", "KSPEC_CUDA=/none"}, "go", "test", "-vet=off", "../passing")
		if r.expect(t, true); strings.Contains(r.output, "(cached)") {
			t.Error(r.output)
		}
	}
}
