package formula

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/numeric/estimate"
)

var (
	allRowsPattern     = regexp.MustCompile(`^(?::|\.\.\.),`)
	slicedPattern      = regexp.MustCompile(`^(?:0?|(?:([1-9])\*)?(cols)):(?:(?:([1-9])\*)?(cols))?$`)
	interleavedPattern = regexp.MustCompile(`^(\d?)::([2-9])$`)

	broadcasts = map[string]Access{"row": PerRow, "col": PerColumn, "0": Single}
)

func (p *parser) tensor(name string) *node {
	t, part := Tensor{Name: name, Parts: 1}, 0
	if strings.HasPrefix(p.peek(), "[") {
		subscript, ok := p.next(), false
		if t.Access, part, t.Parts, ok = readSubscript(subscript); !ok {
			return p.fail(fmt.Errorf("cannot read %s%s: use [row], [col], [0], a slice of cols columns such as [:cols] or [cols:2*cols], or every n-th column as in [1::2]",
				name, subscript))
		}
	}
	i := slices.IndexFunc(p.Tensors, func(other Tensor) bool { return other.Name == name })
	if i < 0 {
		i, p.Tensors = len(p.Tensors), append(p.Tensors, t)
	}
	known := &p.Tensors[i]
	if known.Access != t.Access || t.Access == Interleaved && known.Parts != t.Parts {
		return p.fail(fmt.Errorf("%s has subscripts of different kinds", name))
	}
	known.Parts = max(known.Parts, t.Parts)
	read := intern(&p.Reads, Read{i, part})
	return newNode(func(v *Values, _ estimates) estimate.Estimate { return v.Arithmetic.Input(v.Reads[read]) })
}

// readSubscript returns which part a subscript takes, and the fewest that the tensor can have.
func readSubscript(text string) (access Access, part, parts int, ok bool) {
	text = allRowsPattern.ReplaceAllString(strings.Trim(strings.Join(strings.Fields(strings.ToLower(text)), ""), "[]"), "")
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
