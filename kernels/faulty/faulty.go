// Package faulty has kernels that are wrong on purpose, to show that specs can fail. All are safe
// to run on a GPU: none can hang.
package faulty

import (
	"context"
	"embed"
	"fmt"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

//go:embed cuda/*.cu ptx/*.ptx
var files embed.FS

var library = sync.OnceValue(func() *catalog.Library { return catalog.NewLibrary(catalog.Faulty(), files) })

// Add is a float32 add with one fault.
type Add string

// The faults.
const (
	// UnwrittenOutput leaves out the last element.
	UnwrittenOutput Add = "unwritten_output"
	// ModifiedInput gives the right sums, and leaves them in its first input too.
	ModifiedInput Add = "modified_input"
	// WritePastEnd gives the right sums, and writes one element more.
	WritePastEnd Add = "write_past_end"
	// WildAddress writes where no memory is, which on a GPU ends the worker.
	WildAddress Add = "wild_address"
	// SharedRace lacks a barrier. The emulator always finds that; a GPU may give the right sums.
	SharedRace Add = "shared_race"
)

// Forward runs the kernel on two float32 tensors of one shape, and returns its output.
func (fault Add) Forward(ctx context.Context, device *gpu.Device, a, b *fixtures.Tensor) (*fixtures.Tensor, error) {
	const block = 128
	kernel, err := kernelFor(string(fault), a)
	if err != nil {
		return nil, err
	}
	return device.Call(ctx, kernel, gpu.Grid(gpu.CeilDiv(a.Len(), block)), gpu.Block(block),
		a.Contiguous(), b.Contiguous(), gpu.Returns(a.DType, a.Shape...), a.Len())
}

// ZeroFillSoftmax runs a three-pass softmax that pads its last chunk with zeros, on a float16, bfloat16 or
// float32 matrix in any layout. Its rows sum to less than 1 unless their width is a multiple of 4096.
func ZeroFillSoftmax(ctx context.Context, device *gpu.Device, x *fixtures.Tensor) (*fixtures.Tensor, error) {
	kernel, err := kernelFor("softmax_zero_fill", x)
	if err != nil {
		return nil, err
	}
	if len(x.Shape) != 2 {
		return nil, fmt.Errorf("softmax_zero_fill takes a matrix, not %s", x)
	}
	rows, cols := x.Shape[0], x.Shape[1]
	return device.Call(ctx, kernel, gpu.Grid(device.Info().SMs), gpu.Block(32),
		x, gpu.Returns(x.DType, rows, cols), rows, cols, x.Strides[0], x.Strides[1], cols, 1)
}

func kernelFor(source string, input *fixtures.Tensor) (*gpu.Kernel, error) {
	if err := input.Err(); err != nil {
		return nil, err
	}
	return library().Kernel(catalog.Key{Source: source, DType: input.DType})
}
