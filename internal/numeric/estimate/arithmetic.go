package estimate

import (
	"math"

	"github.com/kspec-go/kspec/internal/numeric/floats"
)

// Formats are those that a kernel may compute in. All but Working may be nil.
type Formats struct {
	Working *floats.Format
	// Stored is the 16-bit format of intermediates, and Accumulator that of running sums.
	Stored, Accumulator *floats.Format
	// Narrow is the 16-bit format that the result is meant for, and Output the result's own.
	Narrow, Output *floats.Format
	TensorCores    TensorCores
}

// Arithmetic is how a kernel may compute.
type Arithmetic struct {
	// Unit and Floor are the relative and absolute errors of one operation.
	Unit, Floor float64
	// Stored and StoredFloor are those of keeping an intermediate in a 16-bit type, or 0.
	Stored, StoredFloor float64
	// Summed is the relative error of an addition to a running sum, and Accumulator that sum's format.
	Summed      float64
	Accumulator *floats.Format
	// Approximate is the relative error of a cheap function that is meant for a 16-bit result: at most half a ULP.
	// It is 0 where Stored already leaves that room.
	Approximate float64
	// Stable leaves no room for the unstable forms that honest kernels also use.
	Stable      bool
	TensorCores TensorCores

	// approximateTanh is the relative error of tanh.approx, which is honest for a 16-bit result only.
	approximateTanh float64
	// operandsBelow is the size under which a factor costs more as an operand of tensor cores.
	operandsBelow float64
	// limit is the greatest intermediate.
	limit float64
	// quantises is true for an FP8 output, whose steps are so coarse that the side of a tie matters.
	quantises       bool
	working, stored *floats.Format
}

// New describes arithmetic in those formats.
func New(f Formats) *Arithmetic {
	a := &Arithmetic{Unit: f.Working.Epsilon / 2, Floor: f.Working.MinNormal, working: f.Working, stored: f.Working}
	if f.Working == &floats.Double {
		// The estimates are themselves computed in float64, and can be off by as much as the kernel.
		a.Unit *= 2
	}
	if f.Stored != nil {
		a.Stored, a.StoredFloor, a.stored = f.Stored.Epsilon/2, f.Stored.MinStep/2, f.Stored
	}
	a.Summed, a.Accumulator = a.Unit, f.Working
	if f.Accumulator != nil {
		a.Summed, a.Accumulator = f.Accumulator.Epsilon/2, f.Accumulator
	}
	if f.Narrow != nil {
		a.approximateTanh = 0x1p-11
	}
	if f.Narrow != nil && f.Stored == nil {
		a.Approximate = f.Narrow.Epsilon / 4
	}
	a.TensorCores, a.operandsBelow = f.TensorCores, f.TensorCores.Subnormal()
	if f.TensorCores.Operands != nil {
		a.operandsBelow = math.Inf(1)
	}
	a.limit = a.stored.Max
	a.quantises = f.Output != nil && f.Output.Epsilon > floats.BFloat.Epsilon
	return a
}

// Ideal has the range of the working format, and no rounding. What it cannot compute, no kernel is held to.
func (a *Arithmetic) Ideal() *Arithmetic {
	// The margin is for intermediates that only rounding carries over the edge.
	return &Arithmetic{Floor: a.Floor, Accumulator: a.working, limit: a.working.Max / 2, working: a.working, stored: a.working}
}

// InWorkingRange holds a kernel to every intermediate that the working format has room for, however it stores them.
func (a *Arithmetic) InWorkingRange() *Arithmetic {
	wide := *a
	wide.limit = max(a.limit, a.working.Max/2)
	return &wide
}

// Carried is the share that each term of a sum can cost a value that the sum starts from.
func (a *Arithmetic) Carried() float64 { return a.Summed + a.TensorCores.ShortUnit()/shortestBlock }
