//go:build !linux

package nvcc

import "os/exec"

func endWithChildren(*exec.Cmd) {}
