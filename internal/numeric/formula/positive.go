package formula

import "slices"

// markPositive marks the inputs that would make e negative if they were.
func markPositive(e *expr, seen map[*Tensor]bool) {
	switch {
	case e.kind == inputExpr:
		e.tensor.Positive = true
	case e.kind == stepExpr && !seen[e.tensor]:
		seen[e.tensor] = true
		markPositive(e.tensor.Result.body, seen)
	case e.is("*", "/"):
		factors := factorsOf(e)
		for _, f := range factors {
			isSquared := slices.ContainsFunc(factors, func(other operand) bool {
				return other.expr != f.expr && other.String() == f.String()
			})
			if !isSquared && f.times%2 == 1 {
				markPositive(f.expr, seen)
			}
		}
	case e.is("+"), e.kind == reductionExpr && e.text != "softmax":
		for _, operand := range e.operands {
			markPositive(operand, seen)
		}
	}
}

// unmarkGuarded lets x be negative in such as x>0 ? log(x) : 0, where the other branch must be tried too.
func (r *resolver) unmarkGuarded(choice *expr) {
	for _, t := range r.Tensors {
		bit := uint64(1) << t.number
		needsIt := func(e *expr) bool { return e.is("log", "log2", "log1p", "sqrt", "rsqrt", "pow") && e.inputs&bit != 0 }
		if choice.operands[0].inputs&bit != 0 && (choice.operands[1].contains(needsIt) || choice.operands[2].contains(needsIt)) {
			t.Positive = false
		}
	}
}
