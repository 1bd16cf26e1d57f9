package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Promise compares lines with a file that records what users rely on. `make api` adds the new ones to it.
// A line that is gone breaks users, so only a person can take it out.
func Promise(t testing.TB, file string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(lines, line) {
			t.Errorf("this was released and must keep working: %s", line)
		}
	}
	added := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(recorded, line) })
	switch {
	case len(added) == 0:
	case os.Getenv("KSPEC_RECORD_API") == "":
		t.Errorf("these are new; if they can be kept for good, run `make api`:\n%s", strings.Join(added, "\n"))
	default:
		all := slices.Sorted(slices.Values(append(recorded, added...)))
		if err := os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
