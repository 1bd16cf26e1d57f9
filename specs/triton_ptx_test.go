package specs_test

import (
	_ "embed"
	"fmt"

	"github.com/kspec-go/kspec/fixtures"
	. "github.com/kspec-go/kspec/framework"
	"github.com/kspec-go/kspec/framework/gpu"
)

//go:embed testdata/triton/kernels.py
var tritonSource string

// tritonBlock is the BLOCK with which the elementwise kernels were compiled.
const tritonBlock = 256

// callTriton runs the PTX that Triton compiled from a kernel of kernels.py for the case's dtype. The output is like the first input.
// The block is the one that the PTX requires.
func callTriton(c *Case, name string, blocks int, inputs []*fixtures.Tensor, sizes ...any) (*fixtures.Tensor, error) {
	c.Require("sm_90a")
	kernel := gpu.FromFile(fmt.Sprintf("testdata/triton/%s_%v.ptx", name, c.DType)).WithSource("kernels.py", tritonSource)
	// The reductions need at most 64 bytes of shared memory.
	args := []any{Grid(blocks), gpu.Shared(64)}
	for _, input := range inputs {
		args = append(args, input)
	}
	args = append(append(args, gpu.Returns(c.DType, c.Shape...)), sizes...)
	// Triton adds two pointers to scratch memory, which these kernels do not use.
	return c.Call(kernel, append(args, nil, nil)...)
}

func tritonElementwise(c *Case, name string, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error) {
	return callTriton(c, name, CeilDiv(c.Shape.Len(), tritonBlock), inputs, c.Shape.Len())
}

func tritonSoftmax(c *Case, name string, blocks int, x *fixtures.Tensor) (*fixtures.Tensor, error) {
	return callTriton(c, name, blocks, []*fixtures.Tensor{x}, c.Shape[0], c.Shape[1])
}
