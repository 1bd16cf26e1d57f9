// Package formula reads the expression of an elementwise operation, such as a*b+tanh(c), and evaluates it with its error.
package formula

import "github.com/kspec-go/kspec/internal/numeric/estimate"

// Formula is a parsed expression.
type Formula struct {
	// Output is the name before =, or y.
	Output string
	// Tensors are the inputs, in the order in which they first appear.
	Tensors []Tensor
	// Reads are the elements that one result is computed from.
	Reads []Read
	// Scalars are those of the given names that the expression uses.
	Scalars []string

	root *node
}

// Access says how a tensor lines up with an output of rows x cols.
type Access uint8

// The ways to subscript a tensor.
const (
	Whole       Access = iota // x
	Sliced                    // x[cols:2*cols]
	Interleaved               // x[1::2]
	PerRow                    // x[row]
	PerColumn                 // x[col]
	Single                    // x[0]
)

// Tensor is an input.
type Tensor struct {
	Name   string
	Access Access
	// Parts is how many times as wide as the output a Sliced or Interleaved tensor is. It is 1 for the others.
	Parts int
}

// Read is a part of one of a formula's Tensors.
type Read struct{ Tensor, Part int }

// Values are what a formula is evaluated on: one for each of its Reads, and one for each of its Scalars.
// It also holds scratch space, so each goroutine needs its own.
type Values struct {
	Arithmetic     *estimate.Arithmetic
	Reads, Scalars []float64

	stack []estimate.Estimate
}

// Eval returns the exact result, and its error before it is converted to the output's type.
func (f *Formula) Eval(v *Values) estimate.Estimate { return v.Arithmetic.Finish(f.root.eval(v)) }

// HasGate reports whether the formula calls gelu or silu.
func (f *Formula) HasGate() bool { return f.root.gated }

type node struct {
	operands []*node
	compute  func(v *Values, operands []estimate.Estimate) estimate.Estimate
	// rounds is true where the result is a new number, which a kernel may store.
	rounds bool
	// gated is true if this node, or one below it, is a gate.
	gated bool
	// chain is + or * for a sum or a product, which takes in others of its kind so that their order is free.
	chain byte
	// number is set for a literal.
	number *float64
	// steps counts the nodes that an evaluation visits.
	steps int
}

func (n *node) eval(v *Values) estimate.Estimate {
	base := len(v.stack)
	for _, operand := range n.operands {
		e := operand.eval(v)
		if operand.rounds {
			e = v.Arithmetic.Keep(e)
		}
		v.stack = append(v.stack, e)
	}
	result := n.compute(v, v.stack[base:])
	v.stack = v.stack[:base]
	return result
}
