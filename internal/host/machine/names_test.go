package machine_test

import (
	"testing"

	"github.com/kspec-go/kspec/internal/host/machine"
	"github.com/kspec-go/kspec/internal/ptx"
)

func TestKernelsHaveTheNamesThatTheirAuthorsWrote(t *testing.T) {
	for _, symbol := range []string{"scale", "_Z5scalePf", "__nv_static_28__62530cde_7_main_cu_f352f5dd__Z5scalePf"} {
		if got := machine.KernelName(&ptx.Function{Name: symbol}); got != "scale" {
			t.Errorf("%s is called %s", symbol, got)
		}
	}
}
