package compile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

// verdicts checks a file, and returns a line for each case that does not pass.
func verdicts(t *testing.T, path string, options check.Options) (failures []string) {
	t.Helper()
	options.Seed = 1
	cases, err := check.List(path, options)
	if err != nil || len(cases) == 0 {
		t.Fatal(cases, err)
	}
	for _, c := range cases {
		r := c.Run(t.Context(), []device.Device{emu.New(emu.Config{})})[0]
		if r.Status == result.Error {
			t.Fatalf("%s: %s", c.Name, r.Reason)
		}
		for _, f := range r.Findings {
			if !f.Warning {
				failures = append(failures, fmt.Sprintf("%s %s:%d shape=%s", f.Kind, filepath.Base(f.File), f.Line, f.Trigger.Shape))
			}
		}
	}
	return failures
}

func TestOrdinaryFilesGetTheirManifestsVerdicts(t *testing.T) {
	testenv.Compiler(t)
	manifest, err := os.ReadFile("testdata/ordinary/manifest.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(manifest)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		t.Run(fields[0], func(t *testing.T) {
			failures := verdicts(t, filepath.Join("testdata/ordinary", fields[0]), check.Options{})
			if fields[1] == "right" && failures != nil || fields[1] == "wrong" && (len(failures) != 1 || !strings.HasPrefix(failures[0], fields[2])) {
				t.Errorf("got %q for a file that is %s (%s)", failures, fields[1], fields[2])
			}
		})
	}
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"several.cu", "warp.cuh"} {
		text, err := os.ReadFile("testdata/ordinary/" + name)
		if err != nil {
			t.Fatal(err)
		}
		files["my kernels/"+name] = "\uFEFF" + strings.NewReplacer("\n", "\r\n", "öß", "\xf6\xdf", "  ", "\t", "void ", "void\u00a0").Replace(string(text))
	}
	workspace(t, files)
	got := verdicts(t, "my kernels/several.cu", check.Options{Set: []string{"kernel=ops::add"}})
	if want := "out-of-bounds several.cu:25 shape=1"; len(got) != 1 || got[0] != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
