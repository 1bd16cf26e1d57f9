package directive

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

// declaredName is what messages call the operation that a directive's statements define.
const declaredName = "the formula"

// blankLength is what `kspec init` writes for a length or a range that it does not know.
var blankLength = regexp.MustCompile(`[\[,<:] ?\? ?(?:[\],]|$)`)

// declare makes the operation of a directive's statements, and takes them out of its fields.
func (r *reader) declare(f *fitting, own comment, ref, inPlace string) (err error) {
	statements := f.takeStatements()
	switch r.Function = parseFunction(r.File, ref); {
	case f.value("op") != "":
		return fmt.Errorf("op has shapes of its own, so it does not go with %s; give only one of the two", statements[0].value)
	case ref != "" && r.Function == nil:
		return errors.New("beside declarations, ref is FILE:NAME; write a formula as a step, as in y[i]=2*x[i]")
	}
	d := &fixtures.Definition{Name: declaredName, Passed: f.passed(), Scalars: f.scalars(), Constants: f.constants()}
	if d.Outputs, d.Updated, err = outputs(f.take(outputsKey), inPlace); err != nil {
		return err
	}
	for _, s := range statements {
		if s.isDeclaration() && blankLength.MatchString(s.value) {
			return own.locate(s, errors.New("fill in each ?"))
		}
		d.Text += s.value + "\n"
	}
	if d.Outputs == nil && !slices.ContainsFunc(statements, field.isStep) {
		return errors.New("the key outputs is missing; name the tensors that the kernel writes, as in outputs=y")
	}
	f.op, err = d.Operation()
	if mistake, ok := errors.AsType[*fixtures.DefinitionError](err); ok && mistake.Line >= 1 && mistake.Line <= len(statements) {
		return own.locate(statements[mistake.Line-1], errors.New(mistake.Message))
	}
	if err != nil {
		return err
	}
	r.definition = d
	if r.Function != nil && f.op.References != nil {
		return errors.New("both ref and the steps say what the outputs are; give only one of the two")
	}
	return (&review{fitting: f, own: own, statements: statements, hasFunction: r.Function != nil}).run()
}

// takeStatements also takes a step with no brackets, such as total=sum(i,x[i]), which looks like a key.
func (f *fitting) takeStatements() (statements []field) {
	var words []string
	for _, each := range f.fields {
		words = append(words, wordPattern.FindAllString(each.value, -1)...)
	}
	f.fields = slices.DeleteFunc(f.fields, func(each field) bool {
		_, noNumber := list(each.value, parseFloat)
		isComputed := !constantPattern.MatchString(each.key) || strings.Contains(each.value, "[")
		if !each.isStatement() && !isKey(each.key) && noNumber != nil && isComputed && slices.Contains(words, each.key) {
			each = field{each.key + stepMark, each.key + " = " + each.value, each.set}
		}
		if each.isStatement() {
			statements = append(statements, each)
		}
		return each.isStatement()
	})
	return statements
}

// constants has the text of each constant. Where its value depends on the case, any one stands in.
func (f *fitting) constants() map[string]string {
	texts := map[string]string{"itemsize": "4", "sms": "1"}
	for _, each := range f.fields {
		values, err := splitList(each.value)
		if err != nil || !constantPattern.MatchString(each.key) {
			continue
		}
		texts[each.key] = values[0]
		// A number may be written with operators that a length lacks, as 1<<10 is.
		if e, err := parseExpr(values[0], func(string) (string, error) { return "", errors.ErrUnsupported }); err == nil {
			number, _ := e.Eval(nil) // Its error comes again where the constant is read.
			texts[each.key] = strconv.FormatInt(number, 10)
		}
	}
	return texts
}

// outputs reads the keys outputs and inplace. A tensor that is updated is an output too.
func outputs(written, inPlace string) (all, updated []string, err error) {
	if written != "" {
		if all, err = splitList(written); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", outputsKey, err)
		}
	}
	if inPlace != "" {
		if updated, err = splitList(inPlace); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", inPlaceKey, err)
		}
	}
	return distinct(append(all, updated...)), distinct(updated), nil
}

// locate names a statement in an error, and gives the error its line.
func (c comment) locate(s field, err error) error {
	if s.set {
		return fmt.Errorf("--set %s: %w", s.value, err)
	}
	return &lineError{c.lineOf(s), fmt.Errorf("%s: %w", s.value, err)}
}

// For returns the directive of one case on one device, whose statements may use the values that are fixed there.
func (d *Directive) For(fixed map[string]int64) (*Directive, error) {
	if d.definition == nil {
		return d, nil
	}
	definition := *d.definition
	definition.Constants = maps.Clone(definition.Constants)
	for name, value := range fixed {
		definition.Constants[name] = strconv.FormatInt(value, 10)
	}
	op, err := definition.Operation()
	if err != nil {
		return d, fmt.Errorf("%s: %w", d.Place(), err)
	}
	op.Operands, op.OtherValues = maps.Collect(maps.All(op.Operands)), d.Op.OtherValues
	for name, stated := range d.Op.Operands {
		operand := op.Operands[name]
		operand.DType = stated.DType
		op.Operands[name] = operand
	}
	bound := *d
	bound.Op = op
	return &bound, nil
}
