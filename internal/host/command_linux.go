package host

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// execute runs the command, and returns how it failed, or why it could not start.
// The command stays in kspec's process group, so that it can use the terminal.
func execute(ctx context.Context, c Command, setup *Setup) (failure, err error) {
	// The signal of a parent's death goes by the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	command := exec.CommandContext(ctx, setup.Command[0], setup.Command[1:]...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = setup.environment, c.Stdin, c.Stdout, c.Stderr
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	command.Cancel = func() error {
		// A program whose call is refused meanwhile ends by itself, and loses no buffered output.
		time.AfterFunc(grace/4, func() { _ = command.Process.Signal(syscall.SIGTERM) })
		return nil
	}
	command.WaitDelay = grace
	if err := command.Run(); command.ProcessState == nil {
		return nil, fmt.Errorf("cannot start the command: %w\n"+
			"give a .cu file or a whole command, as in `kspec run -- pytest tests/` or `kspec run -- python script.py`", err)
	}
	switch status := command.ProcessState.Sys().(syscall.WaitStatus); {
	case status.Signaled():
		failure = fmt.Errorf("the command was ended by signal %d (%v)", status.Signal(), status.Signal())
	case status.ExitStatus() != 0:
		failure = exitError(status.ExitStatus())
	}
	return failure, nil
}

// killMarked ends the processes that have a variable in their environment, and their descendants. Only those that the
// command started have it, and they keep it when they leave its group or lose their parent.
func killMarked(variable string) {
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		marked := findMarked([]byte(variable))
		if len(marked) == 0 {
			return
		}
		for _, pid := range marked {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended by itself.
		}
	}
}

func findMarked(variable []byte) (marked []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		environment, _ := os.ReadFile(filepath.Join(folder, "environ"))
		if slices.ContainsFunc(bytes.Split(environment, []byte{0}), func(own []byte) bool { return bytes.Equal(own, variable) }) {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			marked = append(marked, pid)
		}
	}
	for i := 0; i < len(marked); i++ {
		children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", marked[i]))
		for child := range bytes.FieldsSeq(children) {
			if pid, err := strconv.Atoi(string(child)); err == nil && !slices.Contains(marked, pid) {
				marked = append(marked, pid)
			}
		}
	}
	return marked
}
