package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/directive"
)

// declarer drafts the directive of a kernel that computes no known operation: its tensors' shapes, under their own names.
type declarer struct {
	*Draft
	kernel cxx.Kernel
	params []*param
	host   hostLaunch
	reader *shapeReader
	// shapes has the lengths of each tensor.
	shapes map[string][]string
}

func (d *Draft) declare(code string, k cxx.Kernel, params []*param, isGeneric bool) {
	c := &declarer{Draft: d, kernel: k, params: params, reader: &shapeReader{body: k.Body}, shapes: map[string][]string{}}
	for i, p := range params {
		p.arg = cmp.Or(p.name, fmt.Sprint("arg", i+1))
		if p.kind == integer && !isStride(p.name) {
			c.reader.sizes = append(c.reader.sizes, p.arg)
		}
	}
	c.host = findLaunch(code, k, params, fixtures.Operation{Sizes: c.reader.sizes})
	c.reader.grid = rowsOfGrid
	if c.host.grid != "" {
		c.reader.grid = cxx.SplitList(strings.Trim(c.host.grid, "[]"))[0]
	}
	for i, p := range params {
		if p.isPointer() {
			c.shapes[p.arg] = c.shape(i)
		}
	}
	dtype := c.commonDType(isGeneric)
	c.addArgumentsByName()
	c.addLaunch(fixtures.Operation{Sizes: c.launchSizes()}, k, params, c.host)
	if !isGeneric {
		c.add("dtypes", dtype, "")
	}
	c.addScalars()
	c.addOutputs()
	c.addDeclarations(dtype)
}

// shape prefers what the kernel's subscripts say, since an allocation has no order of axes.
func (c *declarer) shape(position int) []string {
	if shape := c.reader.shape(c.params[position].arg); shape != nil {
		return shape
	}
	if count := c.host.allocated[position]; count != "" {
		return factors(count)
	}
	return []string{unknown}
}

// isSize reports whether some tensor's shape has a name.
func (c *declarer) isSize(word string) bool {
	for _, shape := range c.shapes {
		if slices.Contains(name.FindAllString(strings.Join(shape, ","), -1), word) {
			return true
		}
	}
	return false
}

// launchSizes are those of an operation that has the same grid: the elements, or else the rows and any columns.
func (c *declarer) launchSizes() []string {
	if threads := c.reader.threads(); threads != "" {
		return []string{threads}
	}
	if c.isSize(rowsOfGrid) {
		return []string{rowsOfGrid, ""}
	}
	if rows := c.reader.bound("blockIdx.x"); rows != nil {
		return []string{strings.Join(rows, "*"), ""}
	}
	return []string{unknown, "", ""}
}

func (c *declarer) addArgumentsByName() {
	isWhole := !slices.ContainsFunc(c.params, func(p *param) bool { return slices.Contains(c.shapes[p.arg], unknown) })
	var args, open []string
	for _, p := range c.params {
		switch {
		case p.kind == structure:
			args, open = append(args, "{"+unknown+"}"), append(open, p.arg)
		case p.kind == float && !canBeScalar(p.arg):
			value, _ := c.valueOf(p)
			args, open = append(args, value), append(open, p.arg)
		case p.kind == integer && isStride(p.name):
			args = append(args, c.stride(p, args))
		case p.kind == integer && isWhole && !c.isSize(p.arg):
			args, open = append(args, cmp.Or(c.host.numbers[p.arg], unknown)), append(open, p.arg)
		default:
			args = append(args, p.arg)
		}
	}
	guess := ""
	if open != nil {
		guess = "no shape has " + strings.Join(open, ", ")
	}
	c.add("args", cmp.Or(strings.Join(args, ","), unknown), guess)
}

// stride is the outermost one, not yet among args, of the tensor whose name has most in common with a parameter's.
func (c *declarer) stride(p *param, args []string) string {
	tensors := slices.DeleteFunc(slices.Clone(c.params), func(tensor *param) bool { return !tensor.isPointer() || !mentions(p, tensor) })
	if len(tensors) == 0 {
		return unknown
	}
	likeness := func(tensor *param) (score int) {
		for _, word := range words(tensor.name) {
			if hasWord(p.name, word) {
				score += 2
			} else {
				score--
			}
		}
		return score
	}
	tensor := slices.MaxFunc(tensors, func(a, b *param) int { return likeness(a) - likeness(b) }).arg
	shape, axis := c.shapes[tensor], 0
	for slices.Contains(args, directive.Stride(tensor, axis)) {
		axis++
	}
	if axis >= len(shape) && !slices.Contains(shape, unknown) {
		return unknown
	}
	return directive.Stride(tensor, axis)
}

// canBeScalar is false for a name that a directive would read as one of its keys, or as a constant.
func canBeScalar(name string) bool {
	return !slices.Contains(directive.Keys(), strings.ToLower(name)) && name != strings.ToUpper(name)
}

// valueOf is that of a float parameter, with the reason for it.
func (c *declarer) valueOf(p *param) (value, reason string) {
	switch number := c.host.numbers[p.arg]; {
	case number != "":
		return number, c.host.place
	case called("eps")(p):
		return "1e-5", "a usual value"
	}
	return "0.5", "any value"
}

func (c *declarer) addScalars() {
	for _, p := range c.params {
		if p.kind == float && canBeScalar(p.arg) {
			value, reason := c.valueOf(p)
			c.add(p.arg, value, reason)
		}
	}
}

// addOutputs takes a pointer that is not const for an output, unless the body plainly only reads it.
func (c *declarer) addOutputs() {
	var written, updated []string
	for _, p := range c.params {
		uses := c.reader.uses(p.arg)
		mayWrite := slices.ContainsFunc(uses, func(u use) bool { return u.isWrite || u.index == "" })
		// What the kernel reads only after it has written it needs no first value.
		first := slices.IndexFunc(uses, func(u use) bool { return u.isWrite })
		switch {
		case p.kind != pointer || !mayWrite:
		case slices.ContainsFunc(uses[:first+1], func(u use) bool { return u.isRead }) || c.readsWhileWriting(p.arg):
			updated = append(updated, p.arg)
		default:
			written = append(written, p.arg)
		}
	}
	if written == nil && updated == nil {
		written = []string{unknown}
	}
	c.add("outputs", strings.Join(written, ","), "the pointers that the kernel writes through")
	c.add("inplace", strings.Join(updated, ","), "the kernel reads what it writes over")
}

func (c *declarer) readsWhileWriting(pointer string) bool {
	subscripted := `\b` + quote(pointer) + `\s*\[`
	first := regexp.MustCompile(subscripted + `[^;]*;`).FindString(c.kernel.Body)
	return regexp.MustCompile(`\]\s*=[^=].*` + subscripted).MatchString(first)
}

// dtypeOf is that of a pointer's tensor: T, a dtype's name, or the mark of the unknown.
func (c *declarer) dtypeOf(position int) string {
	element := elementOf(c.kernel.Params[position])
	isGeneric := element == "T" || slices.ContainsFunc(c.kernel.Template, func(p cxx.Param) bool { return p.Name == element })
	if isGeneric {
		return "T"
	}
	if dtype, err := fixtures.ParseDType(element); err == nil {
		return dtype.String()
	}
	return cmp.Or(dtypes[element], unknown)
}

// commonDType is that of the first tensor of floats, which the others need not repeat.
func (c *declarer) commonDType(isGeneric bool) string {
	if isGeneric {
		return "T"
	}
	for i, p := range c.params {
		if dtype := c.dtypeOf(i); p.isPointer() && strings.Contains(dtype, "float") {
			return dtype
		}
	}
	return "float32"
}

func (c *declarer) addDeclarations(common string) {
	var declarations []string
	for i, p := range c.params {
		if !p.isPointer() {
			continue
		}
		text := fmt.Sprintf("%s[%s]", p.arg, strings.Join(c.shapes[p.arg], ","))
		dtype := c.dtypeOf(i)
		if dtype != common {
			text += ":" + dtype
		}
		// Wide integers that are only read are mostly indices, and any value would then be out of bounds.
		if p.kind == readOnlyPointer && (dtype == "int32" || dtype == "int64") {
			text += "<" + unknown
		}
		declarations = append(declarations, text)
	}
	c.add(shapesField, strings.Join(declarations, " "), "from the subscripts and the host's allocations; add steps or ref to compare values too")
}
