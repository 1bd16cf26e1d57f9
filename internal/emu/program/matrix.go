package program

import "github.com/kspec-go/kspec/internal/emu/tensor"

// Matrix describes a step that a whole warp performs on matrices. Its operands are 32-bit registers, but for descriptors.
type Matrix struct {
	Action      MatrixAction
	Arrangement *tensor.Arrangement
	Product     tensor.Product
	// These are for MultiplyAsync. Unfenced is the step, if any, that sets its sums after the last wgmma.fence.
	AInRegisters, TransposesA, TransposesB bool
	Unfenced                               *Step
	// Count is the groups that may stay pending, or the registers that a thread is to have.
	Count int
	// StartsWith is the registers that a thread has at first, for SetRegisters.
	StartsWith int
	// Pending is the wgmma whose sums a Touch is about to use.
	Pending *Step
}

// MatrixAction says what a matrix step does. The comments give its destinations and sources.
type MatrixAction uint8

// The actions.
const (
	Rearrange      MatrixAction = iota // registers <- registers
	Multiply                           // sums <- sums, A, B
	MultiplyAsync                      // sums <- descriptor of B, descriptor of A, whether to add the sums, sums, A
	FenceSums                          //
	CommitMultiply                     //
	WaitMultiply                       //
	Touch                              // comes before a step that may use sums that were not waited for
	SetRegisters                       //
)

// The first sources of MultiplyAsync.
const (
	DescriptorOfB = iota
	DescriptorOfA
	AddsSums
	FirstSum
)

func (s *Step) does(action MatrixAction) bool { return s.Matrix != nil && s.Matrix.Action == action }
