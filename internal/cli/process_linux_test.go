package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/reporters"
)

// kspec is a command that runs in a copy of testdata/kernels.
func kspec(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "kspec", args...)
	cmd.Dir, cmd.Env = t.TempDir(), environment()
	must(t, os.CopyFS(cmd.Dir, os.DirFS("testdata/kernels")))
	return cmd
}

func TestASignalLeavesAReport(t *testing.T) {
	for _, test := range []struct {
		signal syscall.Signal
		first  string
		status result.Status
		code   int
	}{
		{syscall.SIGINT, "right.ptx", result.Pass, 2},
		{syscall.SIGTERM, "wrong.ptx", result.Fail, 1},
		{syscall.SIGHUP, "right.ptx", result.Pass, 2},
	} {
		if test.signal == syscall.SIGHUP && signal.Ignored(test.signal) {
			continue // The tests run under nohup, and so would kspec.
		}
		cmd := kspec(t, "check", test.first, "slow.ptx", "slower.ptx", "--thorough", "--json", "r.json")
		right, err := os.ReadFile("testdata/kernels/right.ptx")
		must(t, err)
		// Atomics keep the emulator slow, without reaching its limit of work.
		slow := strings.NewReplacer(".visible", ".global .u32 spin; .visible", "ret;", `.reg .pred %more; .reg .b32 %j; mov.u32 %j, 0;
			again: atom.global.add.u32 %i, [spin], 0; add.u32 %j, %j, 1; setp.lt.u32 %more, %j, 20000; @%more bra again; ret;`).Replace(string(right))
		// Cases run side by side, so all that must be interrupted are slow.
		for _, name := range []string{"slow.ptx", "slower.ptx"} {
			must(t, os.WriteFile(filepath.Join(cmd.Dir, name), []byte(slow), 0o644))
		}
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		for lines := bufio.NewScanner(stdout); lines.Scan() && !strings.Contains(lines.Text(), test.first); {
		}
		must(t, cmd.Process.Signal(test.signal))
		rest, _ := io.ReadAll(stdout)
		_ = cmd.Wait()

		report, err := reporters.ReadFile(filepath.Join(cmd.Dir, "r.json"))
		must(t, err)
		if cmd.ProcessState.ExitCode() != test.code || len(report.Cases) != 3 || report.Cases[0].Status != test.status ||
			!strings.Contains(string(rest), "2 not judged") {
			t.Fatalf("%v: %v, after:\n%s\n%+v", test.signal, cmd.ProcessState, rest, report.Cases)
		}
		for _, c := range report.Cases[1:] {
			if c.Status != result.Error || !strings.HasPrefix(c.Reason, "not finished") {
				t.Errorf("%v: %s is %s: %s", test.signal, c.Name, c.Status, c.Reason)
			}
		}
	}
}

func TestOnlyATerminalGetsColourAndABar(t *testing.T) {
	for variable, want := range map[string][]bool{"TERM=xterm": {true, true}, "NO_COLOR=1": {false, true}, "TERM=dumb": {false, false}} {
		cmd := kspec(t, "check", "wrong.ptx")
		cmd.Env = append(cmd.Env, variable)
		screen := onTerminal(t, cmd)
		if got := []bool{strings.Contains(screen, "\x1b[1;31mFAIL"), strings.Contains(screen, "\r\x1b[K")}; !slices.Equal(got, want) {
			t.Errorf("with %s, colour and bar are %v in %q", variable, got, screen)
		}
	}
}

// onTerminal returns what a command writes to a pseudo-terminal.
func onTerminal(t *testing.T, cmd *exec.Cmd) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	defer screen.Close()
	fd := int(screen.Fd())
	must(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	must(t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	must(t, err)
	line, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	cmd.Stdout, cmd.Stderr = line, line
	must(t, cmd.Start())
	line.Close()
	text, _ := io.ReadAll(screen) // It ends with EIO.
	_ = cmd.Wait()
	return string(text)
}
