//go:build !linux

package cuda

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

func anonymousFile(string, bool) (*os.File, error) { return nil, errors.ErrUnsupported }

func mapShared(*os.File, int64) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmap([]byte) {}

func freePages([]byte) {}

func childAttributes() *syscall.SysProcAttr { return nil }

func countGPUs() (int, error) { return 0, fmt.Errorf("%w: kspec uses GPUs only on Linux", ErrNoGPU) }
