package compile_test

import (
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/compile"
)

func TestInfinityAndNaNCostNoDivision(t *testing.T) {
	source := "__global__ void k(float* y) { y[0] = -INFINITY; y[1] = NAN; y[2] = HUGE_VAL; }"
	out := mustCompile(t, workspace(t, nil), compile.Request{Name: "k.cu", Source: source})
	if strings.Contains(out.PTX, "div.") || out.Log != "" {
		t.Errorf("%s\n%s", out.Log, out.PTX)
	}
}
