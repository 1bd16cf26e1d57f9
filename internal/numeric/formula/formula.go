// Package formula reads formulae over named axes, such as y[r] = sum(c, x[r,c]*w[c]), and evaluates any of their
// elements with its error. An elementwise expression such as a*b+tanh(c) is the short form of one.
//
// Text becomes a tree (parse.go, statement.go, short.go), whose names are then looked up (resolve.go, index.go).
// Bind turns that into functions for given sizes and tensors (compile.go, whole.go, reduce.go), which run on a
// machine that remembers what is needed again (machine.go).
package formula

import (
	"fmt"
	"slices"
)

// Formula is a set of tensors, and the steps that give some of them.
type Formula struct {
	// Sizes and Scalars are the names that it uses, in the order in which they first appear.
	Sizes, Scalars []string
	// Tensors has the declared ones, then those that only a step names.
	Tensors []*Tensor
	// Inputs has those that start with values. Each computed one follows all that it needs.
	Inputs, Outputs []*Tensor

	indices []*index
	// scalesSums says that a sum is multiplied. A kernel may then multiply its terms, which spoils an exact sum.
	scalesSums bool
}

// Tensor is an input, an output or an intermediate.
type Tensor struct {
	// DType is empty unless it is declared.
	Name, DType string
	// Least, Sorted and Distinct describe the values of an index tensor.
	Least            int
	Sorted, Distinct bool
	// Positive marks an input whose root or logarithm is taken, and Packed one whose bits are taken apart.
	Positive, Packed bool
	// Source computes an input, and Result gives an output or an intermediate. Either may be nil.
	Source, Result *Step

	at      position
	number  int
	lengths []*expr
	limit   *expr
	integer bool
	// read says that a step uses the values that it starts with.
	read bool
}

// Step gives every element of a tensor.
type Step struct {
	tensor  *Tensor
	indices []*index
	body    *expr
	// whole says that the body has only whole numbers.
	whole bool
}

// Traits say what an expression contains, also through the steps that it reads.
type Traits uint8

// The traits.
const (
	Reduces Traits = 1 << iota
	Sums
	Exponentiates
	// Normalises is for softmax and logsumexp.
	Normalises
	// Gates is for gelu and silu.
	Gates
	// MayStray is for a subscript that could leave its axis.
	MayStray
)

// Has reports whether the step has one of the traits.
func (s *Step) Has(traits Traits) bool { return s.body.traits&traits != 0 }

// Reads reports whether the step depends on the values that an input starts with.
func (s *Step) Reads(t *Tensor) bool { return s.body.inputs&(1<<t.number) != 0 }

// Tensor is the one that the step gives.
func (s *Step) Tensor() *Tensor { return s.tensor }

// Shape has the tensor's lengths at those sizes. One that is negative, or divides by zero, is 0.
func (t *Tensor) Shape(sizes []int) []int {
	if len(t.lengths) == 0 {
		return []int{1}
	}
	shape := make([]int, len(t.lengths))
	for axis, length := range t.lengths {
		shape[axis] = lengthAt(length, sizes)
	}
	return shape
}

// Lengths has the text of each length, as a factor of a product.
func (t *Tensor) Lengths() (texts []string) {
	for _, length := range t.lengths {
		text := length.String()
		if length.kind == operatorExpr {
			text = "(" + text + ")"
		}
		texts = append(texts, text)
	}
	return texts
}

// IsIndex reports whether the tensor was declared with a range.
func (t *Tensor) IsIndex() bool { return t.limit != nil }

// Limit is the number that the values of an index tensor stay below.
func (t *Tensor) Limit(sizes []int) int { return lengthAt(t.limit, sizes) }

// SizeOf is the number of the size that is an axis's whole length, or -1.
func (t *Tensor) SizeOf(axis int) int {
	if axis < len(t.lengths) && t.lengths[axis].kind == sizeExpr {
		return t.lengths[axis].number
	}
	return -1
}

func (f *Formula) tensor(name string) *Tensor {
	if i := slices.IndexFunc(f.Tensors, func(t *Tensor) bool { return t.Name == name }); i >= 0 {
		return f.Tensors[i]
	}
	return nil
}

// Error is a mistake in a formula. Its line and column count from 1, and are 0 if it has no one place.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

type position struct{ line, column int }

func (p position) errorf(format string, args ...any) *Error {
	return &Error{p.line, p.column, fmt.Sprintf(format, args...)}
}

// fail ends the reading of a formula. caught turns it into an error.
func (p position) fail(format string, args ...any) { panic(p.errorf(format, args...)) }

func caught(read func()) (err *Error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			var isMistake bool
			if err, isMistake = thrown.(*Error); !isMistake {
				panic(thrown)
			}
		}
	}()
	read()
	return nil
}
