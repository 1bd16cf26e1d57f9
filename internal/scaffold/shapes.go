package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// rowsOfGrid is the size that stands for the blocks of a kernel which is not told how many there are.
const rowsOfGrid = "blocks"

// shapeReader works out the shapes of a kernel's tensors from how its body indexes them.
type shapeReader struct {
	body  string
	sizes []string
	// grid is the extent of blockIdx.x: the host's, or else rowsOfGrid.
	grid string
}

var (
	name       = regexp.MustCompile(`[A-Za-z_][\w.]*`)
	declared   = regexp.MustCompile(`(\w+)\s*=([^;,]*)`)
	advance    = regexp.MustCompile(`^\+=([^;]*);`)
	assignment = regexp.MustCompile(`^\s*([-+*/|&^]?)=[^=]`)
)

// use is one place where a body names a pointer.
type use struct {
	// index is empty unless a subscript follows.
	index           string
	isWrite, isRead bool
}

func (r *shapeReader) uses(pointer string) (uses []use) {
	const atomic, subscript = `(atomic\w+\s*\(\s*&?\s*)?`, `(?:\[((?:[^\[\]]|\[[^\[\]]*\])*)\])?`
	pattern := regexp.MustCompile(atomic + `\b` + quote(pointer) + `\b\s*` + subscript)
	// A pointer is often moved to its row first.
	offset := ""
	for _, at := range pattern.FindAllStringSubmatchIndex(r.body, -1) {
		if strings.HasSuffix(r.body[:at[0]], ".") {
			continue
		}
		if step := advance.FindStringSubmatch(r.body[at[1]:]); step != nil && at[4] < 0 && uses == nil {
			offset += simplify(step[1]) + "+"
			continue
		}
		u := use{isWrite: at[2] >= 0, isRead: at[2] >= 0}
		if at[4] >= 0 {
			store := assignment.FindStringSubmatch(r.body[at[1]:])
			u.index = offset + simplify(r.body[at[4]:at[5]])
			u.isWrite, u.isRead = u.isWrite || store != nil, store == nil || store[1] != ""
		}
		uses = append(uses, u)
	}
	return uses
}

// shape has the lengths on which all of a pointer's subscripts agree, or nil.
func (r *shapeReader) shape(pointer string) (shape []string) {
	for _, u := range r.uses(pointer) {
		own := r.lengths(u.index, 0)
		if own == nil || shape != nil && !slices.Equal(own, shape) {
			return nil
		}
		shape = own
	}
	return shape
}

// lengths reads an index such as i, row*cols+c, (b*heads+h)*dim+d or b*heads*dim+h*dim+d.
func (r *shapeReader) lengths(index string, depth int) []string {
	const deepest = 8
	index = withoutParentheses(index)
	switch {
	case depth > deepest || index == "":
		return nil
	case index == "0":
		return []string{"1"}
	case name.FindString(index) != index:
		return r.lengthsOfSum(index, depth)
	}
	if bound := r.bound(index); bound != nil {
		return bound
	}
	if index == "blockIdx.x" {
		return []string{r.grid}
	}
	return r.lengths(r.definition(index), depth+1)
}

func (r *shapeReader) lengthsOfSum(index string, depth int) []string {
	outer, inner := cutLast(index, '+')
	if _, divisor := cutLast(index, '%'); outer == "" && slices.Contains(r.sizes, divisor) {
		return []string{divisor}
	}
	last := r.lengths(inner, depth+1)
	if len(last) != 1 {
		return nil
	}
	row := divided(cmp.Or(r.definition(outer), outer), last[0])
	if row == "" {
		return nil
	}
	if before := r.lengths(row, depth+1); before != nil {
		return append(before, last...)
	}
	return []string{unknown, last[0]}
}

// divided takes a factor out of each term of a sum. It returns "" if one lacks it.
func divided(sum, factor string) string {
	if before, last := cutLast(withoutParentheses(sum), '+'); before != "" {
		left, right := divided(before, factor), divided(last, factor)
		if left == "" || right == "" {
			return ""
		}
		return left + "+" + right
	}
	all := factors(sum)
	at := slices.Index(all, factor)
	if at < 0 {
		return ""
	}
	return strings.Join(slices.Delete(all, at, at+1), "*")
}

// bound has the sizes with whose product a variable is compared, or nil.
func (r *shapeReader) bound(index string) []string {
	pattern := regexp.MustCompile(`[(;&|=]\s*` + quote(index) + `\s*(?:<|>=)([\w\s*]+)[);&|?]`)
	for _, match := range pattern.FindAllStringSubmatch(r.body, -1) {
		limit := simplify(match[1])
		if !slices.Contains(r.sizes, limit) {
			limit = cmp.Or(r.definition(limit), limit)
		}
		sizes := factors(limit)
		if !slices.ContainsFunc(sizes, func(size string) bool { return !slices.Contains(r.sizes, size) }) {
			return sizes
		}
	}
	return nil
}

// threads is the number of threads that have work, where each takes one index from all the grid's.
func (r *shapeReader) threads() string {
	for _, match := range declared.FindAllStringSubmatch(r.body, -1) {
		if bound := r.bound(match[1]); bound != nil && flatIndex.MatchString(match[2]) {
			return strings.Join(bound, "*")
		}
	}
	return ""
}

// definition is the value of a variable that is given only one, or "".
func (r *shapeReader) definition(variable string) string {
	if name.FindString(variable) != variable || variable == "" {
		return ""
	}
	pattern := regexp.MustCompile(`\b` + quote(variable) + `\s*(?:\+\+|[-+*]?=([^=;][^;]*);)`)
	if matches := pattern.FindAllStringSubmatch(r.body, -1); len(matches) == 1 {
		return simplify(append(cxx.SplitList(matches[0][1]), "")[0])
	}
	return ""
}

// cutLast cuts an expression at the last such operator outside brackets. Without one, both parts are empty.
func cutLast(expression string, operator byte) (before, after string) {
	depth := 0
	for at := len(expression) - 1; at >= 0; at-- {
		switch c := expression[at]; {
		case c == ')' || c == ']':
			depth++
		case c == '(' || c == '[':
			depth--
		case c == operator && depth == 0:
			return expression[:at], expression[at+1:]
		}
	}
	return "", ""
}

func withoutParentheses(expression string) string {
	depth := 0
	for at := range len(expression) {
		depth += strings.Count(expression[at:at+1], "(") - strings.Count(expression[at:at+1], ")")
		if depth == 0 && at > 0 && at == len(expression)-1 && expression[at] == ')' {
			return withoutParentheses(expression[1:at])
		}
		if depth <= 0 {
			break
		}
	}
	return expression
}

// factors cuts a product into its factors.
func factors(product string) []string {
	product = withoutParentheses(product)
	before, last := cutLast(product, '*')
	for _, operator := range []byte("+-/") {
		if other, _ := cutLast(product, operator); other != "" {
			return []string{product}
		}
	}
	if before == "" {
		return []string{product}
	}
	return append(factors(before), factors(last)...)
}
