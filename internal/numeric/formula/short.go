package formula

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	allRowsPattern     = regexp.MustCompile(`^(?::|\.\.\.),`)
	slicedPattern      = regexp.MustCompile(`^(?:0?|(?:([1-9])\*)?(cols)):(?:(?:([1-9])\*)?(cols))?$`)
	interleavedPattern = regexp.MustCompile(`^(\d?)::([2-9])$`)

	broadcasts = map[string]Access{"row": PerRow, "col": PerColumn, "0": Single}
)

// Short is an elementwise expression. Its Formula has the sizes rows and cols, and one output.
type Short struct {
	*Formula
	// Output is the name before =, or y.
	Output string
	// Uses describes each of the Formula's inputs. They are in the order in which they first appear.
	Uses []Use
}

// Access says how a tensor lines up with an output of rows x cols.
type Access uint8

// The ways to subscript a tensor.
const (
	Whole       Access = iota // x
	Sliced                    // x[cols:2*cols]
	Interleaved               // x[1::2]
	PerRow                    // x[row]
	PerColumn                 // x[col]
	Single                    // x[0]
)

// Use is how a Short reads an input.
type Use struct {
	Name   string
	Access Access
	// Parts is how many times as wide as the output a Sliced or Interleaved tensor is. It is 1 for the others.
	Parts int
}

// ParseShort reads an elementwise expression. A name among scalars is a number that is given later, and any other
// is a tensor.
func ParseShort(text string, scalars []string) (*Short, error) {
	s := &Short{Output: "y"}
	if err := caught(func() { s.read(text, scalars) }); err != nil {
		return nil, fmt.Errorf("bad formula %q: %s", text, err.Message)
	}
	return s, nil
}

func (s *Short) read(text string, scalars []string) {
	p := newParser(text)
	if len(p.tokens) > 2 && p.tokens[1].text == "=" && namePattern.MatchString(p.peek()) {
		s.Output = p.next().text
		p.next()
	}
	p.tensor = func(name token) *expr {
		if _, isConstant := namedNumber(name.text); isConstant || slices.Contains(scalars, name.text) {
			return &expr{kind: nameExpr, text: name.text}
		}
		return s.element(p, name)
	}
	body := p.whole()
	if len(s.Uses) == 0 {
		p.here().fail("it names no tensor")
	}
	var all []*statement
	for _, use := range s.Uses {
		all = append(all, &statement{name: token{text: use.Name}, subscripts: longForm(use.lengths())})
	}
	// The output may have an input's name, or a scalar's.
	result := token{text: "the result"}
	all = append(all, &statement{name: result, subscripts: longForm("_r<_rows,_c<_cols"), assigns: "=", body: body})
	s.Formula = resolve(all, Context{Scalars: scalars, FirstSizes: []string{"_rows", "_cols"}})
}

func longForm(list string) []*expr { return newParser(list + "]").list("]") }

func (u Use) lengths() string {
	wide := fmt.Sprintf("_rows,%d*_cols", u.Parts)
	return [...]string{"_rows,_cols", wide, wide, "_rows", "_cols", "1"}[u.Access]
}

func (u Use) subscripts(part int) string {
	sliced, interleaved := fmt.Sprintf("_r,%d*_cols+_c", part), fmt.Sprintf("_r,%d*_c+%d", u.Parts, part)
	return [...]string{"_r,_c", sliced, interleaved, "_r", "_c", "0"}[u.Access]
}

func (s *Short) element(p *parser, name token) *expr {
	use, part := Use{Name: name.text, Parts: 1}, 0
	if p.accept("[") {
		subscript, ok := "", false
		for p.peek() != "]" && p.peek() != "" {
			subscript += p.next().text
		}
		p.expect("]")
		if use.Access, part, use.Parts, ok = readSubscript(subscript); !ok {
			name.at.fail("cannot read %s[%s]: use [row], [col], [0], a slice of cols columns such as [:cols] or "+
				"[cols:2*cols], or every n-th column as in [1::2]; for more, declare the tensors' shapes", name.text, subscript)
		}
	}
	i := slices.IndexFunc(s.Uses, func(other Use) bool { return other.Name == name.text })
	if i < 0 {
		i, s.Uses = len(s.Uses), append(s.Uses, use)
	}
	known := &s.Uses[i]
	if known.Access != use.Access || use.Access == Interleaved && known.Parts != use.Parts {
		name.at.fail("%s has subscripts of different kinds", name.text)
	}
	known.Parts = max(known.Parts, use.Parts)
	return &expr{kind: subscriptExpr, text: name.text, operands: longForm(use.subscripts(part))}
}

// readSubscript returns which part a subscript takes, and the fewest that the tensor can have.
func readSubscript(text string) (access Access, part, parts int, ok bool) {
	text = allRowsPattern.ReplaceAllString(strings.ToLower(text), "")
	if access, found := broadcasts[text]; found {
		return access, 0, 1, true
	}
	if match := interleavedPattern.FindStringSubmatch(text); match != nil {
		part, parts = digit(match[1]), digit(match[2])
		return Interleaved, part, parts, part < parts
	}
	match := slicedPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, 0, 0, false
	}
	if match[2] != "" {
		part = digit(cmp.Or(match[1], "1"))
	}
	return Sliced, part, part + 1, match[4] == "" || digit(cmp.Or(match[3], "1")) == part+1
}

// digit is 0 for the empty text.
func digit(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
