package framework

import (
	"context"
	"errors"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/launch/devices"
)

// Case is one point of a matrix on one device.
//
// It notes how each launch on its Device ends, whoever makes it. A fault fails the case unless HaveFinding expects it;
// any other error leaves the case not judged.
type Case struct {
	Point
	Device *gpu.Device
	// Seed is KSPEC_SEED, or 1.
	Seed uint64

	ctx     context.Context
	tensors int
}

// Context ends when the spec is interrupted or times out.
func (c *Case) Context() context.Context { return c.ctx }

// Emulated reports whether the device is the emulator, which finds faults that a GPU does not show.
func (c *Case) Emulated() bool { return c.Device.Info().ID == devices.Emulator }

// MakeTensor makes the case's next tensor, in its dtype, shape, input family and layout. Its data depends on those,
// the seed and how many tensors the case has made before, so every kernel and device gets the same.
func (c *Case) MakeTensor(options ...fixtures.Option) *fixtures.Tensor {
	if c.DType == 0 || c.Shape == nil {
		err := errors.New("MakeTensor needs the axes Shapes and DTypes; add them to the matrix, or use MakeTensorOf")
		fail(unjudged(err).Error(), 1)
	}
	return c.MakeTensorOf(c.DType, c.Shape, options...)
}

// MakeTensorOf is MakeTensor for another dtype and shape than the case's.
func (c *Case) MakeTensorOf(dtype fixtures.DType, shape fixtures.Shape, options ...fixtures.Option) *fixtures.Tensor {
	own := []fixtures.Option{fixtures.Seed(c.Seed), fixtures.Position(c.tensors), fixtures.From(c.Input), fixtures.InLayout(c.Layout)}
	c.tensors++
	return fixtures.MakeTensor(dtype, shape, append(own, options...)...)
}

// Empty makes a contiguous output.
func (c *Case) Empty(dtype fixtures.DType, shape ...int) *fixtures.Tensor {
	return fixtures.Empty(dtype, shape...)
}

// EmptyLike makes a contiguous output with the dtype and shape of t.
func (c *Case) EmptyLike(t *fixtures.Tensor) *fixtures.Tensor { return fixtures.EmptyLike(t) }

// Launch is gpu.Device.Launch, with T, TILE and the other constants of the case wherever the kernel does not set them.
func (c *Case) Launch(k *gpu.Kernel, args ...any) error {
	return c.Device.Launch(c.ctx, k, c.withDefaults(args)...)
}

// Call is gpu.Device.Call, with T and the constants as for Launch.
func (c *Case) Call(k *gpu.Kernel, args ...any) (*fixtures.Tensor, error) {
	return c.Device.Call(c.ctx, k, c.withDefaults(args)...)
}

func (c *Case) withDefaults(args []any) []any {
	return append(slices.Clip(args), launch.Defaults{Element: c.DType, Constants: c.constants()})
}

// Grid is gpu.Grid. That package has the other options of a launch.
func Grid(extents ...int) gpu.Option { return gpu.Grid(extents...) }

// Block is gpu.Block.
func Block(extents ...int) gpu.Option { return gpu.Block(extents...) }

// CeilDiv is gpu.CeilDiv.
func CeilDiv(n, size int) int { return gpu.CeilDiv(n, size) }
