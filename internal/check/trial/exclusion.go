package trial

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/directive"
)

// These write the conditions that take extreme sizes out of a kernel's claim.

// WhereAlso is the key that adds a condition to the directive's where.
func (s *Space) WhereAlso(added string) string {
	key := "where=" + added
	for _, condition := range s.Where.Conjuncts() {
		text := strings.ReplaceAll(condition.String(), " ", "")
		if strings.Contains(text, "||") || strings.Contains(text, "?") {
			text = "(" + text + ")"
		}
		key += "&&" + text
	}
	return key
}

// factorsOf has the factors of a tensor's length. Where the operation does not write them out, its sizes stand for them.
func (s *Space) factorsOf(tensor string) (factors []string) {
	if lengths := s.Op.Operands[tensor].Lengths; lengths != nil {
		return slices.DeleteFunc(slices.Clone(lengths), func(length string) bool { return length == "1" })
	}
	for _, axis := range s.AxesOf(tensor) {
		factors = append(factors, s.Op.Sizes[axis])
	}
	return factors
}

// divides reports whether a product has all the factors of another.
func divides(some, others []string) bool {
	others = slices.Clone(others)
	for _, factor := range some {
		at := slices.Index(others, factor)
		if at < 0 {
			return false
		}
		others = slices.Delete(others, at, at+1)
	}
	return true
}

// Shorter is the condition that leaves out tensors of that many elements or more.
func (s *Space) Shorter(elements int) string {
	var largest [][]string
	for _, o := range s.operands {
		factors := s.factorsOf(o.name)
		if len(s.AxesOf(o.name)) > 0 && !slices.ContainsFunc(largest, func(others []string) bool { return divides(factors, others) }) {
			largest = append(slices.DeleteFunc(largest, func(others []string) bool { return divides(others, factors) }), factors)
		}
	}
	var conditions []string
	for _, factors := range largest {
		conditions = append(conditions, fmt.Sprintf("%s<%d", strings.Join(factors, "*"), elements))
	}
	return strings.Join(conditions, "&&")
}

// LaunchLimit is the condition that keeps a refused trial's grid, block or shared memory within the hardware's limit.
// It is empty unless the part at fault depends on several sizes, so that no bound on one of them would do.
func (r *Runner) LaunchLimit(t Trial) string {
	s := r.Space
	config, err := s.Config(t)
	if err != nil {
		return ""
	}
	l := &device.Launch{
		Module: r.First.Module, Entry: r.First.Entry, Grid: config.Grid, Block: config.Block, Cluster: config.Cluster, Shared: config.Shared,
	}
	parts, values := slices.Concat(s.Grid, s.Block), []*int64{}
	for i := range s.Grid {
		values = append(values, &l.Grid[i])
	}
	for i := range s.Block {
		values = append(values, &l.Block[i])
	}
	if s.Shared != nil {
		parts, values = append(parts, s.Shared), append(values, &l.Shared)
	}
	for i, part := range parts {
		refused := *values[i]
		most := sort.Search(int(refused), func(below int) bool { *values[i] = int64(below) + 1; return device.Refusal(r.limits, l) != nil })
		if *values[i] = refused; most > 0 && int64(most) < refused && len(s.InputsOf(part)) > 1 {
			return fmt.Sprintf("%s<%d", operandOfComparison(part), most+1)
		}
	}
	return ""
}

func operandOfComparison(e *directive.Expr) string {
	text := strings.ReplaceAll(e.String(), " ", "")
	if strings.ContainsAny(text, "?<>=&|^") {
		return "(" + text + ")"
	}
	return text
}
