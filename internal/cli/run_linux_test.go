package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/testenv"
)

func TestTheManualShowsRealRuns(t *testing.T) {
	testenv.Nvcc(t)
	page := readPage(t, "docs/run.md")
	examples := regexp.MustCompile("```console\n\\$ kspec (run .*)\n").FindAllStringSubmatch(page.text, -1)
	if len(examples) == 0 {
		t.Error("the page has no example")
	}
	// These lines depend on the cache and on the machine's speed.
	passing := regexp.MustCompile(`(?m)^kspec: (building|after) .*\n`)
	for _, example := range examples {
		cmd := exec.CommandContext(t.Context(), "kspec", strings.Fields(example[1])...)
		cmd.Dir, cmd.Env = root, append(environment(), "PATH="+os.Getenv("PATH"))
		output, _ := cmd.CombinedOutput()
		page.expect(t, example[0], passing.ReplaceAllString(string(output), ""))
	}
}
