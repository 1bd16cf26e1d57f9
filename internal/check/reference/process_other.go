//go:build !unix

package reference

import "os/exec"

// isolate returns what kills a command.
func isolate(command *exec.Cmd) (kill func()) {
	return func() { _ = command.Process.Kill() }
}
