package nvcc

import (
	"os/exec"
	"syscall"
)

// endWithChildren has a cancelled nvcc take with it the compilers that it has started.
func endWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
