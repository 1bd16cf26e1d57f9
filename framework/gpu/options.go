package gpu

import (
	"fmt"
	"time"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// Option configures a launch. Options may stand anywhere among its arguments.
type Option struct {
	apply func(*launch.Config, Constants) error
	// readsConstants is true if a constant may be there for this option alone.
	readsConstants bool
}

// Grid sets the number of blocks in x and, if given, y and z. Every launch needs Grid or GridOf.
func Grid(extents ...int) Option {
	return Option{apply: func(c *launch.Config, _ Constants) error { return setExtents(&c.Grid, "Grid", extents) }}
}

// GridOf computes the grid from the kernel's compile-time constants.
func GridOf(grid func(Constants) []int) Option {
	return Option{readsConstants: true, apply: func(c *launch.Config, constants Constants) error {
		return setExtents(&c.Grid, "Grid", grid(constants))
	}}
}

// Block sets the threads of a block in x and, if given, y and z. A launch needs it unless the PTX requires one size.
func Block(extents ...int) Option {
	return Option{apply: func(c *launch.Config, _ Constants) error { return setExtents(&c.Block, "Block", extents) }}
}

// Cluster sets the blocks of a cluster in x and, if given, y and z. The default is the kernel's own, or none.
func Cluster(extents ...int) Option {
	return Option{apply: func(c *launch.Config, _ Constants) error { return setExtents(&c.Cluster, "Cluster", extents) }}
}

// Shared sets the bytes of dynamic shared memory. More than 48 KiB needs no further step.
func Shared(bytes int) Option {
	return setting(func(c *launch.Config) { c.Shared = int64(bytes) })
}

// Cooperative makes all blocks resident at once, so that they can use grid-wide barriers.
func Cooperative() Option {
	return setting(func(c *launch.Config) { c.Cooperative = true })
}

// Timeout replaces the default limit of one minute, after which the launch ends, and is not judged.
func Timeout(limit time.Duration) Option {
	return setting(func(c *launch.Config) { c.Timeout = limit })
}

// CeilDiv is n/size rounded up: the number of blocks that cover n elements.
func CeilDiv(n, size int) int { return (n + size - 1) / size }

func setting(set func(*launch.Config)) Option {
	return Option{apply: func(c *launch.Config, _ Constants) error {
		set(c)
		return nil
	}}
}

// setExtents leaves extents that the hardware refuses to the device, which makes a bad-launch finding of them.
func setExtents(dim *device.Dim3, option string, extents []int) error {
	if len(extents) < 1 || len(extents) > len(dim) {
		return fmt.Errorf("%s takes one to three extents, but got %d", option, len(extents))
	}
	*dim = device.Dim3{1, 1, 1}
	for i, n := range extents {
		dim[i] = int64(n)
	}
	return nil
}
