package program

import "github.com/kspec-go/kspec/internal/emu/tensor"

// Matrix describes a step that a whole warp performs on matrices. Its operands are 32-bit registers, but for descriptors.
type Matrix struct {
	Action      MatrixAction
	Arrangement *tensor.Arrangement
	Product     tensor.Product
	Factors
	// Unfenced is the step, if any, that sets the sums of a MultiplyAsync after the last wgmma.fence.
	Unfenced *Step
	// Count is the groups that may stay pending, the registers that a thread is to have,
	// or the fewest commits since the Pending step.
	Count int
	// StartsWith is the registers that a thread has at first, for SetRegisters.
	StartsWith int
	// Pending is the wgmma whose registers a UseSums or a ReplaceFactor is about.
	Pending *Step
}

// Factors says how a MultiplyAsync has its factors.
type Factors struct{ AInRegisters, TransposesA, TransposesB bool }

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
	UseSums                            // comes before a step that may read the sums of a wgmma that was not waited for
	ReplaceFactor                      // <- what the step before wrote of the A of such a wgmma, or else Zero
	AgreeOnPlace                       // <- the pointer and the stride of a wmma load or store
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
