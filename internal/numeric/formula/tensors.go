package formula

import (
	"cmp"
	"slices"
)

// mostNames is the number of tensors, and of indices, that a set of bits holds.
const mostNames = 64

const mostAxes = 8

// Context is what a formula's names may stand for.
type Context struct {
	Scalars []string
	// FirstSizes come before those that the declarations name.
	FirstSizes []string
	// Constants has the text of an integer expression for each name.
	Constants map[string]string
	// Passed names the tensors that the kernel takes. If it is nil, the last step is the only output.
	Passed []string
	// Outputs names declared tensors that the kernel writes, and Updated those of them that start with values.
	Outputs, Updated []string
	// IsInteger checks the name of a dtype.
	IsInteger func(dtype string) (bool, error)
}

// Parse reads declarations and steps. Its error is an *Error.
func Parse(text string, context Context) (f *Formula, err error) {
	if mistake := caught(func() { f = resolve(newParser(text).statements(), context) }); mistake != nil {
		return nil, mistake
	}
	return f, nil
}

func resolve(all []*statement, context Context) *Formula {
	r := &resolver{Formula: &Formula{Sizes: slices.Clone(context.FirstSizes)}, Context: context, statements: all}
	for _, s := range all {
		if s.body == nil {
			r.declare(s)
		}
	}
	if len(r.Tensors) == 0 {
		position{}.fail("no tensor is declared: give each input its lengths, as in x[rows,cols]")
	}
	var computed []*Tensor
	var last *Tensor
	for _, s := range all {
		switch s.assigns {
		case ":=":
			computed = append(computed, r.assign(s))
		case "=", "+=":
			last = r.assign(s)
		}
	}
	r.chooseOutputs(last)
	for _, t := range r.Tensors {
		written := t.Result != nil || slices.Contains(r.Formula.Outputs, t)
		isDrawn := t.Source == nil && (!written || t.read || slices.Contains(r.Updated, t.Name))
		if isDrawn {
			r.Inputs = append(r.Inputs, t)
		} else if t.IsIndex() {
			t.at.fail("a range says which values kspec draws, but %s is computed; give it just the dtype %s", t.Name, t.DType)
		}
	}
	r.Inputs = append(r.Inputs, computed...)
	return r.Formula
}

func (r *resolver) newTensor(name token) *Tensor {
	switch {
	case len(r.Tensors) == mostNames:
		name.at.fail("a formula has at most %d tensors and steps", mostNames)
	case slices.Contains(r.Sizes, name.text):
		name.at.fail("%s is a size, so a tensor needs another name", name.text)
	}
	t := &Tensor{Name: name.text, at: name.at, number: len(r.Tensors)}
	r.Tensors = append(r.Tensors, t)
	return t
}

func (r *resolver) declare(s *statement) {
	if r.tensor(s.name.text) != nil {
		s.name.at.fail("%s is declared twice; if this is a step, its = is missing", s.name.text)
	}
	t := r.newTensor(s.name)
	r.checkRank(s)
	r.declaring = true
	for _, length := range s.subscripts {
		t.lengths = append(t.lengths, r.length(length))
	}
	r.describe(t, s)
	r.declaring = false
}

func (r *resolver) checkRank(s *statement) {
	if len(s.subscripts) > mostAxes {
		s.name.at.fail("%s has %d axes; the most is %d", s.name.text, len(s.subscripts), mostAxes)
	}
}

// describe gives a tensor the dtype and the range that a statement has.
func (r *resolver) describe(t *Tensor, s *statement) {
	if s.dtype.text == "" {
		return
	}
	if t.DType != "" && t.DType != s.dtype.text {
		s.dtype.at.fail("%s is given two dtypes", t.Name)
	}
	var err error
	if t.integer, err = r.IsInteger(s.dtype.text); err != nil {
		s.dtype.at.fail("%v", err)
	}
	t.DType = s.dtype.text
	if s.limit == nil {
		return
	}
	if !t.integer {
		s.dtype.at.fail("only integers have a range; write %s[...]:int32<%v", t.Name, s.limit)
	}
	t.Least, t.limit = s.least, r.length(s.limit)
	t.Sorted, t.Distinct = slices.Contains(s.orders, "sorted"), slices.Contains(s.orders, "distinct")
}

func (r *resolver) assign(s *statement) *Tensor {
	t := r.tensor(s.name.text)
	switch {
	case t == nil:
	case t.Result != nil || t.Source != nil && s.assigns == ":=":
		s.name.at.fail("%s is assigned twice; give each step a name of its own", t.Name)
	case t.read && s.assigns == ":=":
		s.name.at.fail("%s is read before it is computed; move this step up", t.Name)
	}
	r.checkRank(s)
	step := &Step{indices: r.bindTarget(s, t)}
	step.body = r.expr(s.body)
	r.scope = nil
	if t == nil {
		t = r.newTensor(s.name)
		for _, i := range step.indices {
			t.lengths = append(t.lengths, r.lengthOf(i))
		}
	}
	if t.read && s.assigns == ":=" {
		s.name.at.fail("%s is computed from itself; to update it in place, write = for :=", t.Name)
	}
	r.describe(t, s)
	step.tensor = t
	if s.assigns == "+=" {
		t.read = true
		old := &expr{kind: inputExpr, text: t.Name, tensor: t, inputs: 1 << t.number}
		for _, i := range step.indices {
			old.operands = append(old.operands, i.expr())
		}
		step.body = gathered(operator("+", s.name.at, gathered(old), step.body))
	}
	step.whole = isWhole(step.body, noScalar, false)
	if s.assigns == ":=" {
		t.Source = step
	} else {
		t.Result = step
	}
	return t
}

func (r *resolver) chooseOutputs(last *Tensor) {
	outputs := &r.Formula.Outputs
	for _, name := range r.Context.Outputs {
		t := r.tensor(name)
		if t == nil {
			position{}.fail("the output %s is not declared: give it its lengths, as in %[1]s[rows,cols]", name)
		}
		intern(outputs, t)
	}
	for _, t := range r.Tensors {
		isLast := t == last && r.Passed == nil && r.Context.Outputs == nil
		if t.Result != nil && (isLast || slices.Contains(r.Passed, t.Name)) {
			intern(outputs, t)
		}
	}
	if len(*outputs) == 0 {
		cmp.Or(last, r.Tensors[0]).at.fail("nothing is an output: pass a step's tensor in args, or list outputs")
	}
	assigned := slices.ContainsFunc(*outputs, func(t *Tensor) bool { return t.Result != nil })
	for _, t := range *outputs {
		if t.Result == nil && assigned {
			t.at.fail("no step gives the output %s; give one for every output or for none, or pass scratch(BYTES) in its place", t.Name)
		}
	}
}

// intern returns an item's index in a list, which gains it if need be.
func intern[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}
