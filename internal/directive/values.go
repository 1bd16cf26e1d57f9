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

// reader fills in one directive.
type reader struct {
	*Directive
	in   Input
	code string
	// names are those that expressions may use.
	names []string
}

// blankArgument is what `kspec init` writes for a template argument that it does not know.
var blankArgument = regexp.MustCompile(`[<,] ?\? ?[>,]`)

var examples = [][2]string{{"op", "softmax"}, {"args", "x,y,rows,cols"}, {"grid", "rows"}, {"block", "256"}}

func (r *reader) read(own comment, set []field) error {
	fields, err := splitFields(own.text)
	if err != nil {
		return err
	}
	if fields, err = merge(append(fields, set...)); err != nil {
		return err
	}
	written := slices.Clone(fields)
	if fields, err = r.fitOperation(fields, own); err != nil {
		return err
	}
	if fields, err = r.savedOperation(fields); err != nil {
		return err
	}
	// The operation decides which names there are, so it goes first.
	op := slices.IndexFunc(fields, func(f field) bool { return f.key == "op" })
	if op < 0 {
		return missingOp(fields)
	}
	fields[0], fields[op] = fields[op], fields[0]
	for _, f := range fields {
		if constantPattern.MatchString(f.key) {
			r.names = append(r.names, f.key)
		}
	}
	for _, f := range fields {
		if err := r.field(f); err != nil {
			return err
		}
	}
	for _, example := range examples {
		if !slices.ContainsFunc(fields, func(f field) bool { return f.key == example[0] && f.value != "" }) {
			return fmt.Errorf("the key %s is missing, as in %[1]s=%s", example[0], example[1])
		}
	}
	for i, c := range r.Constants {
		r.Constants[i].IsSet = !slices.Contains(keysIn(own.text), c.Name)
		r.Constants[i].InLaunch = slices.ContainsFunc(written, func(f field) bool {
			return f.key != "kernel" && slices.Contains(wordPattern.FindAllString(f.value, -1), c.Name)
		})
	}
	return r.finish(written)
}

func missingOp(fields []field) error {
	for _, f := range fields {
		if !constantPattern.MatchString(f.key) && distance(f.key, "op") <= 1 || strings.EqualFold(f.key, "operation") {
			return fmt.Errorf("unknown key %q; did you mean op?", f.key)
		}
	}
	return errors.New("the key op is missing, as in op=softmax; or declare the tensors, as in x[rows,cols] y[rows] outputs=y")
}

func (r *reader) field(f field) error {
	_, isScalar := r.Scalars[f.key]
	if !isScalar && !slices.Contains(Keys(), f.key) && !constantPattern.MatchString(f.key) {
		return r.unknownKey(f)
	}
	err := r.value(f.key, f.value)
	switch {
	case err == nil:
		return nil
	case f.set:
		return fmt.Errorf("--set %s: %w", f.key, err)
	}
	return fmt.Errorf("%s: %w", f.key, err)
}

func (r *reader) unknownKey(f field) error {
	known := slices.Concat(Keys(), slices.Sorted(maps.Keys(r.Scalars)), r.constantNames())
	if integersPattern.MatchString(f.value) && !slices.ContainsFunc(known, func(key string) bool { return isSlip(f.key, key) }) {
		return fmt.Errorf("unknown key %q; a constant is written in capitals, as in %s=%s", f.key, strings.ToUpper(f.key), f.value)
	}
	return unknown("key", f.key, known)
}

func (r *reader) constantNames() []string {
	return slices.DeleteFunc(slices.Clone(r.names), func(name string) bool { return !constantPattern.MatchString(name) })
}

func (r *reader) value(key, text string) (err error) {
	if text == "" {
		return errors.New("the value is missing")
	}
	switch key {
	case "op":
		err = r.operation(text)
	case "args":
		r.Args, err = list(text, r.arg)
	case symbolsKey:
		r.Symbols, err = list(text, r.symbol)
	case "grid":
		r.Grid, err = r.extents(text)
	case "block":
		r.Block, err = r.extents(text)
	case "cluster":
		r.Cluster, err = r.extents(text)
	case "shared":
		r.Shared, err = r.expr(text)
	case "where":
		r.Where, err = r.expr(text)
	case "dtypes":
		r.DTypes, err = list(text, r.dtype)
	case "kernel":
		if r.Kernel = text; blankArgument.MatchString(text) {
			err = fmt.Errorf("fill in each ? of %s", text)
		}
	case "inputs":
		err = r.inputs(text)
	case "range":
		err = r.valueRange(text)
	case "tol":
		r.Tolerances, err = tolerances(text)
	case "allow":
		r.Allow, err = list(text, ParseKind)
	case "deny":
		r.Deny, err = list(text, ParseKind)
	default:
		if constantPattern.MatchString(key) {
			return r.constant(key, text)
		}
		err = r.scalar(key, text)
	}
	return err
}

// scalar reads a value, which others to try may follow.
func (r *reader) scalar(name, text string) error {
	values, err := list(text, parseFloat)
	if err != nil {
		return err
	}
	values = distinct(values)
	if r.Scalars[name] = values[0]; len(values) > 1 {
		r.Op.OtherValues[name] = values[1:]
	}
	return nil
}

func list[T any](text string, read func(string) (T, error)) ([]T, error) {
	items, err := splitList(text)
	values := make([]T, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		values[i], err = read(items[i])
	}
	return values, err
}

func (r *reader) operation(text string) error {
	operations := append(slices.Clone(r.in.Operations), fixtures.Operations()...)
	var names []string
	for _, op := range operations {
		names = append(names, op.Name)
	}
	name, err := choose("operation", text, names)
	if err != nil {
		return err
	}
	r.Op = operations[slices.Index(names, name)]
	r.Families, r.Scalars = r.Op.Families, maps.Clone(r.Op.Scalars)
	r.names = slices.Concat(r.Op.Sizes, []string{"itemsize", "sms"}, r.names)
	ones := slices.Repeat(fixtures.Shape{1}, len(r.Op.Sizes))
	for _, tensor := range r.Op.Tensors() {
		for axis := range r.Op.ShapeOf(tensor, ones) {
			r.names = append(r.names, Stride(tensor, axis))
		}
		r.names = append(r.names, Offset(tensor))
	}
	return nil
}

func (r *reader) expr(text string) (*Expr, error) {
	return parseExpr(text, func(name string) (string, error) {
		if slices.Contains(r.names, name) {
			return name, nil
		}
		// A name in capitals is more likely a constant that was left out than a size.
		if lower := strings.ToLower(name); slices.Contains(r.names, lower) && !constantPattern.MatchString(name) {
			return lower, nil
		}
		err := unknown("name", name, slices.Concat(r.names, r.Op.Tensors()))
		switch {
		case slices.Contains(r.Op.Tensors(), name):
			err = fmt.Errorf("%s is a tensor, not a number", name)
		case r.definition != nil && !strings.Contains(name, "."):
			err = fmt.Errorf("%w (a tensor needs a declaration, a size a place in one, and a scalar or a constant a value)", err)
		case constantPattern.MatchString(name):
			err = fmt.Errorf("%w (a constant needs a value, as in %s=128)", err, name)
		}
		return "", err
	})
}

func (r *reader) extents(text string) ([]*Expr, error) {
	extents, err := list(text, r.expr)
	if err == nil && len(extents) > 3 {
		err = fmt.Errorf("%d dimensions are given; the most is 3", len(extents))
	}
	return extents, err
}

func (r *reader) constant(name, text string) error {
	exprs, err := list(text, r.expr)
	if err != nil {
		return err
	}
	c := Constant{Name: name}
	if len(exprs) == 1 && exprs[0].Names() != nil {
		c.Expr, exprs = exprs[0], nil
	}
	for _, e := range exprs {
		value, err := e.Eval(func(name string) (int64, error) {
			return 0, fmt.Errorf("values to sweep must be numbers, but %s uses %s", e, name)
		})
		if err != nil {
			return err
		}
		c.Values = append(c.Values, value)
	}
	c.Values = distinct(c.Values)
	r.Constants = append(r.Constants, c)
	return nil
}

func distinct[T comparable](items []T) (kept []T) {
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (r *reader) dtype(text string) (fixtures.DType, error) {
	dtype, err := fixtures.ParseDType(text)
	var names []string
	for _, d := range r.Op.DTypes {
		names = append(names, d.String())
	}
	switch {
	case err != nil:
		return 0, unknown("dtype", text, names)
	case !slices.Contains(r.Op.DTypes, dtype):
		return 0, fmt.Errorf("%s takes %s, not %v", r.Op.Name, strings.Join(names, ", "), dtype)
	}
	return dtype, nil
}

func (r *reader) valueRange(text string) error {
	ends, err := list(text, parseFloat)
	if err == nil && (len(ends) != 2 || !(ends[0] <= ends[1])) {
		err = fmt.Errorf("%q is not [lo,hi] with lo at most hi", text)
	}
	if err == nil {
		r.Range = (*[2]float64)(ends)
	}
	return err
}

// parseFloat also takes C's suffix.
func parseFloat(text string) (float64, error) {
	for _, spelling := range []string{text, strings.TrimRight(text, "fF")} {
		if value, err := strconv.ParseFloat(spelling, 64); err == nil {
			return value, nil
		}
	}
	return 0, fmt.Errorf("%q is not a number", text)
}

func tolerances(text string) (fixtures.Tolerances, error) {
	table, err := fixtures.ParseTolerances(strings.Trim(text, "[]()"))
	if err != nil && namePattern.MatchString(text) {
		err = unknown("table", text, []string{"default", "torch", "numpy", "cutile"})
	}
	return table, err
}
