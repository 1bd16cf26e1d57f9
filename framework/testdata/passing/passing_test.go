package passing_test

import (
	"testing"

	. "github.com/kspec-go/kspec/framework"
)

func TestPassing(t *testing.T) { RunKernelSpecs(t, "passing") }

func init() { ItConforms("../../../internal/cli/testdata/kernels/right.ptx", "--shape=5") }
