package nvcc

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/testenv"
)

func TestBuildsAgainOnlyAfterAChange(t *testing.T) {
	kit := testenv.Nvcc(t)
	testenv.EmptyCache(t)
	dir := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// C++ with no kernel builds faster, and is found by the same means.
	write("my main.cpp", "#include \"my status.h\"\nint main() { return STATUS; }\n")
	build := func() (program, log string, err error) {
		var text strings.Builder
		flags := []string{"-cudart", "none", "-Xlinker", "--as-needed"}
		program, err = Build(t.Context(), kit, Request{File: "my main.cpp", Dir: dir, Temp: dir, Flags: flags, Log: &text})
		return program, text.String(), err
	}
	for _, step := range []struct {
		status int
		builds bool
	}{{3, true}, {3, false}, {4, true}, {3, false}} {
		write("my status.h", "#define STATUS "+string(rune('0'+step.status))+"\n")
		program, log, err := build()
		if err != nil {
			t.Fatal(err)
		}
		command := exec.Command(program)
		_ = command.Run()
		if got := command.ProcessState.ExitCode(); got != step.status || strings.Contains(log, "building") != step.builds {
			t.Errorf("got the status %d after %q, want %+v", got, log, step)
		}
	}
	write("my status.h", "#define STATUS missing\n")
	for range 2 {
		if _, _, err := build(); err == nil || !strings.Contains(err.Error(), "missing") {
			t.Errorf("a wrong program gave %v", err)
		}
	}
	write("my main.cpp", "int other() { return 0; }\n")
	if _, _, err := build(); err == nil || !strings.Contains(err.Error(), "has no main") {
		t.Errorf("a file with no main gave %v", err)
	}
}

func FuzzPrerequisites(f *testing.F) {
	f.Add("main.cu", "my headers/a.h")
	f.Fuzz(func(t *testing.T, first, second string) {
		if first == "" || second == "" || strings.ContainsAny(first+second, "\\\t\n\f\r") {
			return
		}
		escape := strings.NewReplacer(" ", `\ `).Replace
		got := prerequisites("main.o : " + escape(first) + " \\\n    " + escape(second) + "\n")
		if !slices.Equal(got, []string{first, second}) {
			t.Errorf("got %q", got)
		}
	})
}
