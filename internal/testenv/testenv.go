// Package testenv gives tests what not every machine has, or skips them with a reason that CI can count.
package testenv

import (
	"sync"
	"testing"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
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

// EmptyCache gives the test a cache folder of its own, and keeps the toolkit, which may lie in the usual one.
func EmptyCache(t *testing.T) string {
	t.Helper()
	if kit, err := toolkit.Find(); err == nil {
		t.Setenv("KSPEC_CUDA", kit.Root)
	}
	folder := t.TempDir()
	t.Setenv("KSPEC_CACHE", folder)
	return folder
}
