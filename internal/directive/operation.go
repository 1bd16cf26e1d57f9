package directive

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

const (
	refKey     = "ref"
	inPlaceKey = "inplace"
	accKey     = "acc"
	symbolsKey = "symbols"
)

var typedTensorPattern = regexp.MustCompile(`\b(\w+) ?: ?([\w.]+)`)

// fitting makes an operation into the one that a kernel computes: with the tensors that it takes, in their dtypes.
type fitting struct {
	op     fixtures.Operation
	fields []field
}

// fitOperation turns the statements, the keys ref and inplace, and what args says of the tensors, into an operation that op names.
func (r *reader) fitOperation(fields []field, own comment) ([]field, error) {
	f := &fitting{fields: fields}
	ref, inPlace := f.take(refKey), f.take(inPlaceKey)
	switch {
	case declarationInArgs.MatchString(f.value("args")):
		return nil, errors.New("args takes only the tensors' names; declare their shapes after it, as in args=x,y,n x[n] y[n]")
	case slices.ContainsFunc(f.fields, field.isStatement):
		if err := r.declare(f, own, ref, inPlace); err != nil {
			return nil, err
		}
		inPlace = ""
	case parseFunction(r.File, ref) != nil:
		return nil, fmt.Errorf("ref=%s needs the tensors' shapes; declare them, as in x[rows,cols] y[rows] outputs=y", ref)
	case ref != "" && f.value("op")+f.value(outputsKey) != "":
		return nil, errors.New("ref stands in place of op or outputs; give only one of them")
	case inPlace != "" && f.value(outputsKey) != "":
		return nil, errors.New("inplace goes with op or ref, not with outputs")
	case f.value(accKey) != "" && f.value(outputsKey) != "":
		return nil, errors.New("acc goes with op or ref; with outputs, state a tolerance with tol")
	case ref != "":
		if err := f.define(ref); err != nil {
			return nil, fmt.Errorf("%s: %w", refKey, err)
		}
	case !f.find(r.in.Operations):
		// What is wrong with op is reported where that key is read.
		f.take(accKey)
		return f.fields, nil
	}
	if err := usable(f.op); err != nil {
		return nil, err
	}
	f.op.Operands = maps.Collect(maps.All(f.op.Operands))
	if err := f.readDTypes(); err != nil {
		return nil, fmt.Errorf("args: %w", err)
	}
	if err := f.overwrite(inPlace); err != nil {
		return nil, fmt.Errorf("%s: %w", inPlaceKey, err)
	}
	if err := r.accumulator(f.take(accKey)); err != nil {
		return nil, fmt.Errorf("%s: %w", accKey, err)
	}
	f.dropAbsent()
	f.varyScalars()
	f.narrow()
	r.in.Operations = []fixtures.Operation{f.op}
	f.take("op")
	return append(f.fields, field{key: "op", value: f.op.Name}), nil
}

// accumulator reads the key acc.
func (r *reader) accumulator(text string) error {
	if text == "" {
		return nil
	}
	switch dtype, _ := fixtures.ParseDType(text); dtype {
	case fixtures.Float16, fixtures.BFloat16:
		r.Accumulator = dtype
	case fixtures.Float32:
		r.NoShortSums = true
	default:
		return unknown("accumulator", text, []string{"float16", "bfloat16", "float32"})
	}
	return nil
}

func (f *fitting) value(key string) string {
	if i := slices.IndexFunc(f.fields, func(each field) bool { return each.key == key }); i >= 0 {
		return f.fields[i].value
	}
	return ""
}

func (f *fitting) take(key string) string {
	value := f.value(key)
	f.fields = slices.DeleteFunc(f.fields, func(each field) bool { return each.key == key })
	return value
}

// passed lists the names that the kernel is given, in args or symbols.
func (f *fitting) passed() []string {
	return wordPattern.FindAllString(f.value("args")+" "+f.value(symbolsKey), -1)
}

func (f *fitting) passes(name string) bool {
	return slices.ContainsFunc(f.passed(), func(word string) bool { return strings.EqualFold(word, name) })
}

// find looks up op, and takes softmax with a scale or a mask for scaled_softmax.
func (f *fitting) find(own []fixtures.Operation) bool {
	name := f.value("op")
	named := func(op fixtures.Operation) bool {
		_, err := choose("", name, []string{op.Name})
		return err == nil
	}
	if i := slices.IndexFunc(own, named); i >= 0 {
		f.op = own[i]
		return true
	}
	if strings.EqualFold(name, "softmax") && (f.passes("mask") || f.passes("scale") || f.value("scale") != "") {
		name = "scaled_softmax"
	}
	var err error
	if f.op, err = fixtures.ParseOperation(name); err != nil {
		return false
	}
	if slices.Equal(f.op.Inputs, []string{"a"}) && f.passes("x") && !f.passes("a") {
		f.op.Inputs = []string{"x"}
	}
	// A kernel that is given a factor of 1, or the usual scale, could ignore it.
	for i, scalar := range slices.Sorted(maps.Keys(f.op.Scalars)) {
		if (f.op.Scalars[scalar] == 1 || scalar == "scale") && f.passes(scalar) {
			f.op.Scalars[scalar] = []float64{0.3, 0.7}[i%2]
		}
	}
	return true
}

// scalars has the keys that are neither kspec's nor constants. Their values are read later.
func (f *fitting) scalars() map[string]float64 {
	scalars := map[string]float64{}
	for _, each := range f.fields {
		if !slices.Contains(Keys(), each.key) && !constantPattern.MatchString(each.key) {
			scalars[each.key] = 0
		}
	}
	return scalars
}

// define reads a formula, in which a name that is also a key is a scalar.
func (f *fitting) define(formula string) (err error) {
	if f.op, err = fixtures.Elementwise(formula, f.scalars()); err != nil {
		return err
	}
	for _, name := range f.op.Tensors() {
		if slices.Contains([]string{"n", "rows", "cols", "itemsize", "sms", "null"}, name) {
			return fmt.Errorf("%s cannot stand in a formula, which has only tensors, scalars and numbers", name)
		}
	}
	if f.passes("rows") || f.passes("cols") {
		f.op.Sizes = []string{"rows", "cols"}
	}
	return nil
}

// usable checks an operation that a user may have written.
func usable(op fixtures.Operation) error {
	if len(op.Outputs) == 0 || len(op.Sizes) == 0 || len(op.DTypes) == 0 || len(op.Families) == 0 {
		return fmt.Errorf("the operation %s needs Outputs, Sizes, DTypes and Families", op.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(op.Operands)) {
		if !slices.Contains(op.Tensors(), name) {
			return fmt.Errorf("the operation %s: Operands: %w", op.Name, unknown("tensor", name, op.Tensors()))
		}
		if size := op.Operands[name].Indexes; size != "" && !slices.Contains(op.Sizes, size) {
			return fmt.Errorf("the operation %s: %s: %w", op.Name, name, unknown("size", size, op.Sizes))
		}
	}
	return nil
}

// readDTypes takes each tensor:dtype out of args.
func (f *fitting) readDTypes() (err error) {
	i, given := slices.IndexFunc(f.fields, func(each field) bool { return each.key == "args" }), map[string]fixtures.DType{}
	if i < 0 {
		return nil
	}
	f.fields[i].value = typedTensorPattern.ReplaceAllStringFunc(f.fields[i].value, func(text string) string {
		match := typedTensorPattern.FindStringSubmatch(text)
		name, operand := match[1], f.op.Operands[match[1]]
		if !slices.Contains(f.op.Tensors(), name) || err != nil {
			return text
		}
		if operand.DType = 0; match[2] != "T" {
			operand.DType, err = fixtures.ParseDType(match[2])
		}
		if before, twice := given[name]; twice && err == nil && before != operand.DType {
			err = fmt.Errorf("%s is given two dtypes", name)
		}
		f.op.Operands[name], given[name] = operand, operand.DType
		return name
	})
	return err
}

// overwrite puts each listed input in the place of an output, in order. The output's name is then another name for it.
func (f *fitting) overwrite(list string) error {
	if list == "" {
		return nil
	}
	inputs, err := splitList(list)
	if err != nil {
		return err
	}
	if len(inputs) > len(f.op.Outputs) {
		return fmt.Errorf("%d tensors are given, but the outputs are %s", len(inputs), strings.Join(f.op.Outputs, ", "))
	}
	var sizes fixtures.Shape
	for axis := range f.op.Sizes {
		sizes = append(sizes, 256<<axis)
	}
	f.op.Outputs = slices.Clone(f.op.Outputs)
	for i, input := range inputs {
		output := f.op.Outputs[i]
		switch {
		case !slices.Contains(f.op.Inputs, input):
			return unknown("input", input, f.op.Inputs)
		case !slices.Equal(f.op.ShapeOf(input, sizes), f.op.ShapeOf(output, sizes)):
			return fmt.Errorf("%s has another shape than the output %s", input, output)
		case input != output && slices.Contains(f.op.Outputs, input):
			return fmt.Errorf("%s cannot hold two outputs", input)
		}
		f.op.Outputs[i] = input
		f.rename(output, input)
		operand := f.op.Operands[input]
		operand.Optional = false
		f.op.Operands[input] = operand
	}
	return nil
}

func (f *fitting) rename(old, name string) {
	pattern := regexp.MustCompile(`\b` + regexp.QuoteMeta(old) + `\b`)
	for i, each := range f.fields {
		if each.key != "kernel" && each.key != "op" {
			f.fields[i].value = pattern.ReplaceAllLiteralString(each.value, name)
		}
	}
}

// dropAbsent leaves out the optional tensors that args lacks.
func (f *fitting) dropAbsent() {
	whole := f.op
	absent := func(name string) bool { return whole.Operands[name].Optional && !f.passes(name) }
	inputs, outputs := slices.DeleteFunc(slices.Clone(whole.Inputs), absent), slices.DeleteFunc(slices.Clone(whole.Outputs), absent)
	if len(inputs)+len(outputs) == len(whole.Inputs)+len(whole.Outputs) || len(outputs) == 0 {
		return
	}
	f.op.Inputs, f.op.Outputs = inputs, outputs
	withGaps := func(given []*fixtures.Tensor) []*fixtures.Tensor {
		all := make([]*fixtures.Tensor, len(whole.Inputs))
		for i, t := range given {
			all[slices.Index(whole.Inputs, inputs[i])] = t
		}
		return all
	}
	for name, operand := range f.op.Operands {
		if compute := operand.Compute; compute != nil {
			operand.Compute = func(dtype fixtures.DType, earlier []*fixtures.Tensor, scalars map[string]float64) *fixtures.Tensor {
				return compute(dtype, withGaps(earlier), scalars)
			}
			f.op.Operands[name] = operand
		}
	}
	if whole.References == nil {
		return
	}
	f.op.References = func(given []*fixtures.Tensor, scalars map[string]float64) (kept []*fixtures.Reference) {
		for i, reference := range whole.References(withGaps(given), scalars) {
			if i >= len(whole.Outputs) || slices.Contains(outputs, whole.Outputs[i]) {
				kept = append(kept, reference)
			}
		}
		return kept
	}
}

// varyScalars leaves other values only to the scalars that args passes and no key states.
func (f *fitting) varyScalars() {
	others := map[string][]float64{}
	for name, standard := range f.op.Scalars {
		values, given := f.op.OtherValues[name]
		if !given {
			values = []float64{0, 1, -1.5}
		}
		values = slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return value == standard })
		if len(values) > 0 && f.passes(name) && f.value(name) == "" {
			others[name] = values
		}
	}
	f.op.OtherValues = others
}

// narrow adds the operation's own condition to where.
func (f *fitting) narrow() {
	if f.op.Where == "" {
		return
	}
	where := f.op.Where
	if own := f.take("where"); own != "" {
		where = operandOfAnd(where) + "&&" + operandOfAnd(own)
	}
	f.fields = append(f.fields, field{key: "where", value: where})
}

func operandOfAnd(condition string) string {
	if strings.Contains(condition, "||") || strings.Contains(condition, "?") {
		return "(" + condition + ")"
	}
	return condition
}
