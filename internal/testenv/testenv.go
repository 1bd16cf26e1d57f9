// Package testenv gives tests what not every machine has, or skips them with a reason that CI can count.
package testenv

import (
	"sync"
	"testing"

	"github.com/kspec-go/kspec/internal/compile"
)

var findCompiler = sync.OnceValues(compile.Find)

// Compiler returns the machine's compiler, or skips the test.
func Compiler(t testing.TB) *compile.Compiler {
	t.Helper()
	compiler, err := findCompiler()
	if err != nil {
		t.Skipf("needs NVRTC: %v", err)
	}
	return compiler
}
