package testenv

import (
	"testing"

	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

// Nvcc returns a toolkit that can build whole programs, or skips the test.
func Nvcc(t testing.TB) *toolkit.Toolkit {
	t.Helper()
	kit, err := toolkit.Find()
	if err == nil {
		err = kit.CheckPrograms()
	}
	if err != nil {
		t.Skipf("needs nvcc: %v", err)
	}
	return kit
}
