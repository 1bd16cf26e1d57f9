package formula

import (
	"slices"
	"strings"
)

type kind uint8

const (
	// The parser makes these.
	numberExpr kind = iota
	nameExpr
	subscriptExpr
	callExpr
	operatorExpr

	// These stand for names and calls once they have been looked up.
	sizeExpr
	scalarExpr
	indexExpr
	constantExpr
	inputExpr
	stepExpr
	reductionExpr
)

// expr is a node of a formula's tree.
type expr struct {
	kind kind
	// text is the name, the number or the operator. The operator ?: is "?", and a minus sign is "neg".
	text     string
	at       position
	operands []*expr

	value float64
	// number is that of a size or a scalar.
	number int
	tensor *Tensor
	// indices has the one that the node names, or those that it runs over.
	indices []*index

	// free has a bit for each index that the node depends on, and inputs one for each tensor.
	free, inputs uint64
	traits       Traits
}

// index runs along an axis.
type index struct {
	name string
	at   position
	slot int
	// length is stated, or else is that of the first axis that the index alone subscripts.
	length *expr
	stated bool
	// axisOf names the tensor that gave the length.
	axisOf string
}

// isFixed reports whether the node depends on no index and no tensor.
func (e *expr) isFixed() bool { return e.free == 0 && e.inputs == 0 }

func (e *expr) is(texts ...string) bool {
	return (e.kind == operatorExpr || e.kind == callExpr) && slices.Contains(texts, e.text)
}

func (e *expr) isBitwise() bool { return e.is("&", "|", "<<", ">>") }

func (e *expr) contains(found func(*expr) bool) bool {
	return found(e) || slices.ContainsFunc(e.operands, func(operand *expr) bool { return operand.contains(found) })
}

func operator(text string, at position, operands ...*expr) *expr {
	return &expr{kind: operatorExpr, text: text, at: at, operands: operands}
}

// level is that of a binary operator, or -1.
func (e *expr) level() int {
	return slices.IndexFunc(levels, func(operators []string) bool { return e.is(operators...) })
}

func (e *expr) String() string {
	var parts []string
	for k, operand := range e.operands {
		text := operand.String()
		isClear := e.level() >= additive && (operand.level() > e.level() || k == 0 && operand.level() == e.level())
		if e.kind == operatorExpr && operand.kind == operatorExpr && !isClear {
			text = "(" + text + ")"
		}
		parts = append(parts, text)
	}
	switch {
	case len(parts) == 0 || e.kind == constantExpr:
		return e.text
	case e.kind == callExpr || e.kind == reductionExpr:
		return e.text + "(" + strings.Join(parts, ",") + ")"
	case e.kind != operatorExpr:
		return e.text + "[" + strings.Join(parts, ",") + "]"
	case e.text == "neg":
		return "-" + parts[0]
	case e.text == "?":
		return parts[0] + "?" + parts[1] + ":" + parts[2]
	}
	return strings.Join(parts, e.text)
}
