package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/kspec-go/kspec/internal/testenv"
)

func TestTheManualShowsRealDrafts(t *testing.T) {
	testenv.Compiler(t)
	page := readPage(t, "docs/your-files.md")
	examples := regexp.MustCompile("```console\n\\$ (.*)\n").FindAllStringSubmatch(page.text, -1)
	if len(examples) == 0 {
		t.Error("the page has no example")
	}
	for _, example := range examples {
		cmd := exec.CommandContext(t.Context(), "bash", "-c", example[1])
		cmd.Dir, cmd.Env = root, append(environment(), "PATH="+os.Getenv("PATH"))
		output, err := cmd.CombinedOutput()
		must(t, err)
		page.expect(t, example[0], string(output))
	}
}
