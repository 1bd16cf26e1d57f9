package formula

import (
	"slices"
	"strings"
)

// reductions are the functions that run over an index, other than max and min.
var reductions = []string{"sum", "mean", "logsumexp", "softmax", "cumsum"}

func (i *index) expr() *expr {
	return &expr{kind: indexExpr, text: i.name, at: i.at, indices: []*index{i}, free: 1 << i.slot}
}

func (r *resolver) indexNamed(name string) *index {
	for _, i := range slices.Backward(r.scope) {
		if i.name == name {
			return i
		}
	}
	return nil
}

// binder splits i, i<n or i<=n. The name is nil if e is none of those.
func binder(e *expr) (name, length *expr) {
	switch {
	case e.kind == nameExpr:
		return e, nil
	case e.is("<") && e.operands[0].kind == nameExpr:
		return e.operands[0], e.operands[1]
	case e.is("<=") && e.operands[0].kind == nameExpr:
		return e.operands[0], successor(e.operands[1])
	}
	return nil, nil
}

// bind brings an index into scope. Its length may be nil.
func (r *resolver) bind(name, length *expr) *index {
	if len(r.indices) == mostNames {
		name.at.fail("a formula has at most %d indices in all its steps", mostNames)
	}
	i := &index{name: name.text, at: name.at, slot: len(r.indices), length: length, stated: length != nil}
	r.indices, r.scope = append(r.indices, i), append(r.scope, i)
	return i
}

// bindTarget binds the indices left of a step's =. declared may be nil.
func (r *resolver) bindTarget(s *statement, declared *Tensor) (indices []*index) {
	subscripts := s.subscripts
	if declared != nil && subscripts == nil && declared.isSingle() {
		subscripts = slices.Repeat([]*expr{number(0, s.name.at)}, len(declared.lengths))
	}
	if declared != nil && len(subscripts) != len(declared.lengths) {
		s.name.at.fail("%v takes %d indices, not %d", declared.declaration(), len(declared.lengths), len(subscripts))
	}
	for axis, subscript := range subscripts {
		name, length := binder(subscript)
		switch {
		case subscript.kind == numberExpr && subscript.value == 0:
			name, length = subscript, number(1, subscript.at)
		case name == nil:
			subscript.at.fail("only indices stand left of the =, not %v; write a scatter as y[e] = sum(i, to[i]==e ? x[i] : 0)",
				subscript)
		case r.indexNamed(name.text) != nil:
			subscript.at.fail("%s is there twice; give each axis an index of its own", name.text)
		}
		if length != nil {
			length = r.length(length)
		}
		if declared != nil {
			if length != nil && length.String() != declared.lengths[axis].String() {
				subscript.at.fail("a step gives all of %v; write just an index here", declared.declaration())
			}
			length = declared.lengths[axis]
		}
		indices = append(indices, r.bind(name, length))
	}
	return indices
}

// runsAlong reports whether a subscript is an index with the length of that axis. One with no length yet takes it.
func runsAlong(subscript *expr, t *Tensor, axis int) bool {
	if subscript.kind != indexExpr {
		return false
	}
	i, length := subscript.indices[0], t.lengths[axis]
	if i.length == nil {
		i.length, i.axisOf = length, t.Name
	}
	same := i.length.isFixed() && i.length.String() == length.String()
	if !same && !i.stated {
		i.at.fail("%s runs to %v in %s, but to %v in %s; if that is meant, say how far here, as in %[1]s<%[2]v",
			i.name, i.length, i.axisOf, length, t.Name)
	}
	return same
}

func (r *resolver) lengthOf(i *index) *expr {
	if i.length == nil {
		// To guess one of the sizes could fail a right kernel.
		i.at.fail("nothing says how far %s runs; write %[1]s<LENGTH here, with a length in terms of the sizes [%s]",
			i.name, strings.Join(r.Sizes, ", "))
	}
	return i.length
}

// isReduction tells max(c, x[c]) from max(a, b).
func (r *resolver) isReduction(e *expr) bool {
	if e.text != "max" && e.text != "min" {
		return slices.Contains(reductions, e.text)
	}
	name, _ := binder(e.operands[0])
	if name == nil || len(e.operands) < 2 {
		return false
	}
	isName := func(e *expr) bool { return e.kind == nameExpr && e.text == name.text }
	subscripts := func(e *expr) bool { return e.kind == subscriptExpr && e.contains(isName) }
	body := e.operands[len(e.operands)-1]
	return body.contains(subscripts) && !slices.Contains(r.Context.Scalars, name.text)
}

func (r *resolver) reduction(e *expr) *expr {
	binders, body := e.operands[:len(e.operands)-1], e.operands[len(e.operands)-1]
	if len(binders) == 0 {
		e.at.fail("%s takes an index first, as in %[1]s(c, x[r,c]), and so needs declared shapes", e.text)
	}
	result := &expr{kind: reductionExpr, text: e.text, at: e.at, traits: Reduces}
	scope, inSubscript := r.scope, r.inSubscript
	r.inSubscript = false
	isScan := e.text == "softmax" || e.text == "cumsum"
	if isScan {
		result.indices = []*index{r.scanned(e)}
	} else {
		result.indices = r.bindAll(e.text, binders)
	}
	result.operands = []*expr{r.expr(body)}
	r.scope, r.inSubscript = scope, inSubscript
	gathered(result)
	for _, i := range result.indices {
		result.free |= r.lengthOf(i).free
		result.inputs |= i.length.inputs
	}
	for _, i := range result.indices {
		result.free &^= 1 << i.slot
		if isScan {
			result.free |= 1 << i.slot
		}
	}
	// A sum of sums may be added up as one.
	if inner := result.operands[0]; e.text == "sum" && inner.kind == reductionExpr && inner.text == "sum" {
		result.indices, result.operands = append(result.indices, inner.indices...), inner.operands
	}
	switch e.text {
	case "sum", "cumsum":
		result.traits |= Sums
	case "mean":
		result.traits, r.scalesSums = result.traits|Sums, true
	case "softmax", "logsumexp":
		result.traits |= Exponentiates | Normalises
	}
	return result
}

func (r *resolver) bindAll(function string, binders []*expr) (indices []*index) {
	for _, b := range binders {
		name, length := binder(b)
		if name == nil {
			b.at.fail("%s runs over an index, such as c or c<cols, and not over %v", function, b)
		}
		if length != nil {
			length = r.expr(length)
			needWhole(length)
		}
		indices = append(indices, r.bind(name, length))
	}
	return indices
}

// scanned is the index of a softmax or a cumsum, which has a result at each of its values.
func (r *resolver) scanned(e *expr) *index {
	first := e.operands[0]
	i := r.indexNamed(first.text)
	if first.kind != nameExpr || i == nil || len(e.operands) != 2 {
		first.at.fail("%s runs along an index of its result, as in y[r,c] = %[1]s(c, x[r,c])", e.text)
	}
	return i
}
