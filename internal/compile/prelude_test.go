package compile_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/testenv"
)

func TestInfinityAndNaNCostNoDivision(t *testing.T) {
	source := "__global__ void k(float* y) { y[0] = -INFINITY; y[1] = NAN; y[2] = HUGE_VAL; }"
	out := mustCompile(t, workspace(t, nil), compile.Request{Name: "k.cu", Source: source})
	if strings.Contains(out.PTX, "div.") || out.Log != "" {
		t.Errorf("%s\n%s", out.Log, out.PTX)
	}
}

func TestANameOfTheUsersOwnBringsInNoSlowHeader(t *testing.T) {
	c := testenv.Compiler(t)
	if text := compile.StandardLibrary(c, "plus", "swap", "array"); strings.Contains(text, "#include") {
		t.Error(text)
	}
	if text := compile.StandardLibrary(c, "std", "plus"); !strings.Contains(text, "functional") {
		t.Error(text)
	}
}
