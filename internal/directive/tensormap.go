package directive

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

// TensorMap is how an argument such as tensormap(a,box=[128,64],swizzle=128) tiles its tensor.
type TensorMap struct {
	// Shape and Strides are nil for the tensor's own, and Swizzle for none.
	Box, Shape, Strides []*Expr
	Swizzle             *Expr
	FillNaN             bool
}

// tensorMapAlignment is the bytes that a map's address and strides must be multiples of.
const tensorMapAlignment = 16

var (
	tensorMapPattern = regexp.MustCompile(`(?i)^tensor_?map ?\((.*)\)$`)
	tensorMapKeys    = []string{"box", "swizzle", "shape", "strides", "fill"}
	errTensorMapForm = errors.New("a tensor map needs a tensor and its box, as in tensormap(a,box=[128,64],swizzle=128)")
)

// Exprs takes a nil map.
func (m *TensorMap) Exprs() []*Expr {
	if m == nil {
		return nil
	}
	return append(slices.Concat(m.Box, m.Shape, m.Strides), m.Swizzle)
}

func (r *reader) tensorMap(text string) (Arg, error) {
	items, err := splitList(text)
	if err != nil {
		return Arg{}, errTensorMapForm
	}
	arg, err := r.arg(items[0])
	if err != nil || arg.Kind != TensorArg || arg.Map != nil {
		return Arg{}, fmt.Errorf("tensormap: %w", unknown("tensor", items[0], r.Op.Tensors()))
	}
	arg.Map = &TensorMap{}
	var given []string
	for _, item := range items[1:] {
		key, value, isPair := strings.Cut(item, "=")
		key = strings.ToLower(strings.TrimSpace(key))
		switch {
		case !isPair:
			return Arg{}, errTensorMapForm
		case slices.Contains(given, key):
			return Arg{}, fmt.Errorf("the tensor map of %s has %s twice", arg.Name, key)
		}
		given = append(given, key)
		if err := r.tensorMapKey(arg.Map, key, strings.TrimSpace(value)); err != nil {
			return Arg{}, fmt.Errorf("the tensor map of %s: %w", arg.Name, err)
		}
	}
	if arg.Map.Box == nil {
		return Arg{}, errTensorMapForm
	}
	return arg, nil
}

func (r *reader) tensorMapKey(m *TensorMap, key, value string) (err error) {
	switch key {
	case "box":
		m.Box, err = list(value, r.expr)
	case "shape":
		m.Shape, err = list(value, r.expr)
	case "strides":
		m.Strides, err = list(value, r.expr)
	case "swizzle":
		m.Swizzle, err = r.expr(value)
	case "fill":
		value, err = choose("fill", value, []string{"0", "nan"})
		m.FillNaN = value == "nan"
	default:
		err = unknown("key", key, tensorMapKeys)
	}
	return err
}

// claimAlignedMaps adds to where what the driver asks of each tensor map. No host could launch the kernel otherwise.
func (r *reader) claimAlignedMaps() (err error) {
	var conditions []string
	for _, arg := range Leaves(r.Args) {
		if arg.Map != nil {
			conditions = append(conditions, r.alignmentOf(arg)...)
		}
	}
	if conditions == nil {
		return nil
	}
	for _, own := range slices.Backward(r.Where.Conjuncts()) {
		conditions = slices.Insert(conditions, 0, operandOfAnd(own.String()))
	}
	r.Where, err = r.expr(strings.Join(distinct(conditions), "&&"))
	return err
}

func (r *reader) alignmentOf(arg Arg) (conditions []string) {
	var multiples []string
	add := func(e *Expr) {
		switch {
		case e.name != "":
			multiples = append(multiples, e.name)
		case e.Names() != nil:
			multiples = append(multiples, "("+e.String()+")")
		}
	}
	strides, placed := r.stridesOf(arg.Name)
	switch m := arg.Map; {
	case m.Strides != nil:
		for _, stride := range m.Strides[:len(m.Strides)-1] {
			add(stride)
		}
	case len(m.Shape) > 1:
		add(m.Shape[len(m.Shape)-1])
	case m.Shape != nil || len(strides) < 2:
	case placed:
		multiples = slices.Clip(strides[:len(strides)-1])
		conditions = append(conditions, strides[len(strides)-1]+"==1")
	default:
		multiples = append(multiples, r.rowLength(arg.Name))
	}
	if placed {
		multiples = append(multiples, Offset(arg.Name))
	}
	for _, multiple := range multiples {
		conditions = append(conditions, fmt.Sprintf("%s%%%s==0", multiple, r.alignedElements(arg.Name)))
	}
	return conditions
}

// stridesOf names a tensor's strides, and reports whether the launch uses any, so that the search varies them.
func (r *reader) stridesOf(tensor string) (strides []string, areUsed bool) {
	for axis := range r.Op.ShapeOf(tensor, slices.Repeat(fixtures.Shape{1}, len(r.Op.Sizes))) {
		stride := Stride(tensor, axis)
		strides = append(strides, stride)
		areUsed = areUsed || slices.ContainsFunc(r.Exprs(), func(e *Expr) bool { return slices.Contains(e.Names(), stride) })
	}
	return strides, areUsed
}

// rowLength names the length of a contiguous tensor's last axis: by a size, if it is one.
func (r *reader) rowLength(tensor string) string {
	var sizes fixtures.Shape
	for axis := range r.Op.Sizes {
		sizes = append(sizes, 1021+2*axis)
	}
	shape := r.Op.ShapeOf(tensor, sizes)
	if axis := slices.Index(sizes, shape.Cols()); axis >= 0 {
		return r.Op.Sizes[axis]
	}
	return Stride(tensor, len(shape)-2)
}

// alignedElements is an expression for how many of a tensor's elements make up the alignment.
func (r *reader) alignedElements(tensor string) string {
	dtypes := r.DTypes
	if own := r.Op.Operands[tensor].DType; own != 0 {
		dtypes = []fixtures.DType{own}
	}
	if len(dtypes) == 0 || slices.ContainsFunc(dtypes, func(d fixtures.DType) bool { return d.Size() != dtypes[0].Size() }) {
		return fmt.Sprintf("(%d/itemsize)", tensorMapAlignment)
	}
	return fmt.Sprint(tensorMapAlignment / dtypes[0].Size())
}
