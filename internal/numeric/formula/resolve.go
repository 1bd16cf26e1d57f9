package formula

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
)

var arities = func() map[string]int {
	all := map[string]int{
		"max": 2, "min": 2, "fmax": 2, "fmin": 2, "pow": 2, "clamp": 3, "where": 3, "fma": 3, "cdiv": 2, "pow2ceil": 1,
	}
	for name := range estimate.Functions {
		all[name] = 1
	}
	return all
}()

// Functions lists the names that a formula can call, other than reductions.
func Functions() []string { return slices.Sorted(maps.Keys(arities)) }

func namedNumber(name string) (float64, bool) {
	numbers := map[string]float64{"pi": math.Pi, "inf": math.Inf(1), "infinity": math.Inf(1)}
	x, found := numbers[strings.TrimPrefix(strings.ToLower(name), "m_")]
	return x, found
}

// resolver looks up a formula's names.
type resolver struct {
	*Formula
	Context
	statements []*statement
	// scope has the indices that can be named, the innermost last.
	scope []*index
	// declaring makes an unknown name a size.
	declaring   bool
	inSubscript bool
	// expanding names the constants that are being read, and expanded has those that have been.
	expanding []string
	expanded  map[string]*expr
}

// gathered gives a node what its operands depend on.
func gathered(e *expr) *expr {
	for _, operand := range e.operands {
		e.free, e.inputs, e.traits = e.free|operand.free, e.inputs|operand.inputs, e.traits|operand.traits
	}
	return e
}

func (r *resolver) expr(e *expr) *expr {
	switch e.kind {
	case numberExpr:
		return e
	case nameExpr:
		return r.name(e)
	case subscriptExpr:
		return r.element(e)
	case callExpr:
		if r.isReduction(e) {
			return r.reduction(e)
		}
		return r.call(e)
	}
	return r.operator(e.text, e.at, r.exprs(e.operands)...)
}

func (r *resolver) exprs(all []*expr) (resolved []*expr) {
	for _, e := range all {
		resolved = append(resolved, r.expr(e))
	}
	return resolved
}

func (r *resolver) operator(text string, at position, operands ...*expr) *expr {
	e := gathered(operator(text, at, operands...))
	if e.is("*", "/") && e.traits&Sums != 0 {
		r.scalesSums = true
	}
	if e.isBitwise() {
		e.contains(markPacked)
	}
	if e.is("%") || e.isBitwise() {
		needWhole(e)
	}
	if e.is("?") {
		r.unmarkGuarded(e)
	}
	return e
}

// markPacked marks an input of integers with no range. It returns false, so that a walk goes on.
func markPacked(e *expr) bool {
	if e.kind == inputExpr && e.tensor.integer && !e.tensor.IsIndex() {
		e.tensor.Packed = true
	}
	return false
}

func needWhole(e *expr) {
	if !isWhole(e, anyScalar, true) {
		e.at.fail("%v needs whole numbers: indices, sizes and index tensors, or for bits a tensor such as w[n]:uint8", e)
	}
}

// length resolves an expression of sizes.
func (r *resolver) length(e *expr) *expr {
	scope := r.scope
	r.scope = nil
	length := r.expr(e)
	r.scope = scope
	if !length.isLength() {
		e.at.fail("%v is no length: use whole numbers, sizes and constants", e)
	}
	return length
}

func (r *resolver) name(e *expr) *expr {
	if i := r.indexNamed(e.text); i != nil {
		if !r.inSubscript && slices.Contains(r.Sizes, e.text) {
			e.at.fail("%s is both a size and an index here; give the index another name", e.text)
		}
		return i.expr()
	}
	if text, found := r.Constants[e.text]; found {
		return r.constant(e, text)
	}
	x, isNumber := namedNumber(e.text)
	switch {
	case r.tensor(e.text) != nil:
		return r.element(e)
	case r.declaring || slices.Contains(r.Sizes, e.text):
		return &expr{kind: sizeExpr, text: e.text, at: e.at, number: intern(&r.Sizes, e.text)}
	case slices.Contains(r.Context.Scalars, e.text):
		return &expr{kind: scalarExpr, text: e.text, at: e.at, number: intern(&r.Formula.Scalars, e.text)}
	case isNumber:
		return number(x, e.at)
	case r.inSubscript:
		e.at.fail("unknown index %s: put it left of the =, or run over it, as in sum(%[1]s, ...); "+
			"if it is a scalar, give it values, as in %[1]s=1,2", e.text)
	}
	r.checkOrder(e)
	e.at.fail("unknown name %s: give a scalar its value, as in %[1]s=0.5, or declare a tensor, as in %[1]s[rows]", e.text)
	return nil
}

func (r *resolver) checkOrder(e *expr) {
	if slices.ContainsFunc(r.statements, func(s *statement) bool { return s.name.text == e.text }) {
		e.at.fail("%s is read before its step is done; move that step up, or declare %[1]s to update it in place", e.text)
	}
}

func (r *resolver) constant(e *expr, text string) *expr {
	if known := r.expanded[e.text]; known != nil {
		return known
	}
	if slices.Contains(r.expanding, e.text) {
		e.at.fail("the constant %s depends on itself", e.text)
	}
	r.expanding = append(r.expanding, e.text)
	var value *expr
	if err := caught(func() { value = r.length(newParser(text).whole()) }); err != nil {
		e.at.fail("in %s=%s: %s", e.text, text, err.Message)
	}
	r.expanding = r.expanding[:len(r.expanding)-1]
	if r.expanded == nil {
		r.expanded = map[string]*expr{}
	}
	r.expanded[e.text] = &expr{kind: constantExpr, text: e.text, at: e.at, operands: []*expr{value}}
	return r.expanded[e.text]
}

// element resolves a tensor with its subscripts. After its step, a name stands for that step's result.
func (r *resolver) element(e *expr) *expr {
	t := r.tensor(e.text)
	if t == nil {
		r.checkOrder(e)
		e.at.fail("%s is not declared: give it its lengths, as in %[1]s[rows,cols]", e.text)
	}
	element := &expr{kind: inputExpr, text: e.text, at: e.at, tensor: t, inputs: 1 << t.number}
	if t.Result != nil {
		element.kind, element.inputs, element.traits = stepExpr, t.Result.body.inputs, t.Result.body.traits
	} else {
		t.read = true
	}
	subscripts := e.operands
	if subscripts == nil && t.isSingle() {
		subscripts = slices.Repeat([]*expr{number(0, e.at)}, len(t.lengths))
	}
	if len(subscripts) != len(t.lengths) {
		e.at.fail("%v takes %d subscripts, not %d", t.declaration(), len(t.lengths), len(subscripts))
	}
	outer := r.inSubscript
	r.inSubscript = true
	element.operands = r.exprs(subscripts)
	r.inSubscript = outer
	for axis, subscript := range element.operands {
		if !runsAlong(subscript, t, axis) {
			element.traits |= MayStray
		}
	}
	return gathered(element)
}

func (t *Tensor) isSingle() bool {
	return !slices.ContainsFunc(t.lengths, func(length *expr) bool { return length.text != "1" })
}

func (t *Tensor) declaration() *expr {
	return &expr{kind: subscriptExpr, text: t.Name, operands: t.lengths}
}

// functionNamed also takes C's fabs, expf, fmaxf and __expf.
func functionNamed(name string) (string, bool) {
	bare := strings.TrimLeft(strings.ToLower(name), "_")
	short := strings.TrimSuffix(bare, "f")
	for _, spelling := range []string{bare, short, strings.TrimPrefix(short, "f")} {
		if _, found := arities[spelling]; found {
			return spelling, true
		}
	}
	return "", false
}

func (r *resolver) call(e *expr) *expr {
	name, found := functionNamed(e.text)
	switch {
	case !found && r.tensor(e.text) != nil:
		e.at.fail("%s is a tensor, so its subscripts go in square brackets", e.text)
	case !found:
		e.at.fail("unknown function %q: use one of %s", e.text, strings.Join(slices.Concat(Functions(), reductions), ", "))
	case len(e.operands) != arities[name]:
		e.at.fail("%s takes %d operands, not %d", e.text, arities[name], len(e.operands))
	}
	x := r.exprs(e.operands)
	call := func(name string, operands ...*expr) *expr {
		return gathered(&expr{kind: callExpr, text: name, at: e.at, operands: operands})
	}
	result := call(name, x...)
	switch name {
	case "where":
		return r.operator("?", e.at, x...)
	case "fma":
		return r.operator("+", e.at, r.operator("*", e.at, x[0], x[1]), x[2])
	case "clamp":
		return call("min", call("max", x[0], x[1]), x[2])
	case "cdiv", "pow2ceil":
		needWhole(result)
	case "exp", "exp2":
		result.traits |= Exponentiates
	case "log", "log2", "log1p", "sqrt", "rsqrt":
		markPositive(x[0], map[*Tensor]bool{})
	case "pow":
		if !isSmallPower(result) {
			markPositive(x[0], map[*Tensor]bool{})
		}
	}
	if f := estimate.Functions[name]; f != nil && f.IsGate() {
		result.traits |= Gates
	}
	return result
}
