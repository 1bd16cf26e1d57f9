package host_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/host"
)

// shell returns a command in whose script `guest` is this program as a client.
func shell(t *testing.T, script string) host.Command {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return host.Command{
		Args:    []string{"sh", "-c", `guest() { "$0" guest "$@"; }; ` + script, self},
		Options: host.Options{Memory: 1 << 20}, Clients: []host.Client{testClient{}},
	}
}

// summary has the kinds of the findings and the reasons of all cases.
func summary(report *result.Report) string {
	var text strings.Builder
	for _, c := range report.Cases {
		for _, f := range c.Findings {
			text.WriteString(string(f.Kind) + "\n")
		}
		text.WriteString(c.Reason + "\n")
	}
	return text.String() + strings.Join(report.LeftOut, "\n")
}

func expect(t *testing.T, report *result.Report, verdict result.Status, text string) {
	t.Helper()
	if got := summary(report); report.Verdict() != verdict || !strings.Contains(got, text) {
		t.Errorf("got %s, with:\n%s\nwant %s, with %q", report.Verdict(), got, verdict, text)
	}
}

func TestVerdicts(t *testing.T) {
	for _, test := range []struct {
		script  string
		verdict result.Status
		text    string
	}{
		{"guest right", result.Pass, ""},
		{"guest right overrun", result.Fail, "out-of-bounds"},
		{"guest overrun crash", result.Fail, "out-of-bounds"},
		{"guest overrun unknown", result.Fail, "out-of-bounds"},
		{"guest right crash", result.Fail, "the command"},
		{"guest right; exit 3", result.Fail, "the command exited with 3"},
		{"guest right; kill -9 $$", result.Fail, "ended by signal 9"},
		{"guest right unknown", result.Error, "unknown is not supported"},
		{"guest right; guest unknown; true", result.Error, "unknown is not supported"},
		{"guest right panic", result.Error, "a fault in kspec"},
		{"guest right garbage; true", result.Error, "did not keep to kspec's protocol"},
		{"guest right huge", result.Pass, "raise it with --memory"},
		{"guest right huge; exit 1", result.Error, "raise it with --memory"},
		{"guest", result.Error, "no launch arrived"},
		{"true", result.Error, "nothing was checked\nlink it otherwise"},
		{"false", result.Error, "exited with 1, and no launch arrived"},
	} {
		t.Run(test.script, func(t *testing.T) {
			t.Parallel()
			expect(t, host.Run(t.Context(), shell(t, test.script)), test.verdict, test.text)
		})
	}
}

func TestACommandThatCannotStartIsNotJudged(t *testing.T) {
	expect(t, host.Run(t.Context(), host.Command{Args: []string{"./absent"}}), result.Error, "cannot start the command")
}

func TestChildrenAreServedAtOnce(t *testing.T) {
	report := host.Run(t.Context(), shell(t, "for i in 1 2 3 4 5 6 7; do guest right right & done; guest overrun; wait"))
	expect(t, report, result.Fail, "out-of-bounds")
	if c := report.Cases[0]; len(report.Cases) != 1 || c.Search.Trials != 15 || len(c.Findings) != 1 {
		t.Errorf("got %+v", report.Cases)
	}
}

func isAlive(pid string) bool {
	status, err := os.ReadFile(filepath.Join("/proc", pid, "status"))
	return err == nil && !strings.Contains(string(status), "State:\tZ")
}

func TestAnInterruptLosesNoFindingAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancelCause(t.Context())
	command := shell(t, `setsid sleep 600 >/dev/null & echo $! $(stat -c %a ${KSPEC_SOCKET%/*}) $KSPEC_SOCKET
		trap '' TERM; guest overrun pid endless`)
	output, input := io.Pipe()
	command.Stdout = input
	lines := make(chan []string)
	go func() {
		scanner := bufio.NewScanner(output)
		var words []string
		for len(words) < 4 && scanner.Scan() {
			words = append(words, strings.Fields(scanner.Text())...)
		}
		interrupt(errors.New("interrupted"))
		lines <- words
	}()
	report := host.Run(ctx, command)
	expect(t, report, result.Fail, "out-of-bounds")
	expect(t, report, result.Fail, "interrupted\n1 launch had been checked")
	words := <-lines
	daemon, mode, socket, guest := words[0], words[1], words[2], words[3]
	if isAlive(daemon) || isAlive(guest) {
		t.Error("a process is left")
	}
	if _, err := os.Stat(filepath.Dir(socket)); err == nil || mode != "700" {
		t.Errorf("the folder has mode %s, and after the run: %v", mode, err)
	}
}

func TestTheTimeLimitEndsALaunch(t *testing.T) {
	t.Parallel()
	command := shell(t, "guest endless")
	command.Options.Timeout = 300 * time.Millisecond
	expect(t, host.Run(t.Context(), command), result.Error, "the time limit of 300ms was reached")
}

func TestAProcessThatOutlivesTheCommandIsNoPass(t *testing.T) {
	t.Parallel()
	report := host.Run(t.Context(), shell(t, "(guest right pid endless &) | read -r pid"))
	expect(t, report, result.Error, "still using the GPU")
}
