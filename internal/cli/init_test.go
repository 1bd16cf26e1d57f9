package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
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

func checkCubin(t *testing.T, device string) (output string, code int) {
	cmd := exec.CommandContext(t.Context(), "kspec", "check", "../launch/cubin/testdata/scale.cubin", "--device", device, "--shape", "1,1000",
		"--set", "kernel=scale ref=a*2 args=a,y,n,2.0,{0.0,0.0,0.0} grid=cdiv(n,128) block=128 dtypes=float32")
	cmd.Env = environment()
	text, _ := cmd.CombinedOutput()
	return string(text), cmd.ProcessState.ExitCode()
}

func TestTheEmulatorRefusesACubin(t *testing.T) {
	if output, code := checkCubin(t, "emu"); code != 2 || !strings.Contains(output, "scale.cubin is a cubin, which only a GPU can run") {
		t.Errorf("exit %d:\n%s", code, output)
	}
}

func TestAGPUJudgesACubin(t *testing.T) {
	if testenv.GPU(t).Info().Arch != 90 {
		t.Skip("needs a GPU that is an sm_90")
	}
	if output, code := checkCubin(t, "emu,cuda"); code != 0 {
		t.Errorf("exit %d:\n%s", code, output)
	}
}
