//go:build unix

package reference

import (
	"os/exec"
	"syscall"
)

// isolate gives a command its own process group, and returns what kills all of that.
func isolate(command *exec.Cmd) (kill func()) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
