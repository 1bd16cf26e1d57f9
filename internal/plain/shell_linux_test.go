package plain_test

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"github.com/kspec-go/kspec/internal/plain"
)

func TestAShellReadsBackWhatWasQuoted(t *testing.T) {
	for _, text := range []string{"k.cu", "", "a b", `it's "$HOME" *`, "=x", "~", "é", "a\n'b'\\\x1b7", "\xff"} {
		word := plain.Quote(text)
		got, err := exec.CommandContext(t.Context(), "bash", "-c", "printf '[%s]' "+word).Output()
		if err != nil || string(got) != "["+text+"]" || strings.ContainsFunc(word, unicode.IsControl) {
			t.Errorf("%q became %s, and then %q, %v", text, word, got, err)
		}
	}
}
