package trial

import (
	"fmt"
	"math"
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

// growth is about the length of a tensor: a factor, times a power of each size.
type growth struct {
	factor int
	powers []int
}

func (s *Space) growthOf(tensor string) growth {
	const base = 1 << 10
	g := growth{powers: make([]int, s.Rank())}
	shape := s.Op.ShapeOf(tensor, s.Uniform(base))
	for axis := range g.powers {
		for k, length := range s.Op.ShapeOf(tensor, With(s.Uniform(base), axis, 64*base)) {
			if length > shape[k] {
				g.powers[axis]++
			}
		}
	}
	// A length that falls short of its sizes, as k/8 does, is often divided only after the product is taken.
	factor := 1.0
	for _, length := range shape {
		factor *= float64(length)
	}
	for _, power := range g.powers {
		factor /= math.Pow(base, float64(power))
	}
	g.factor = max(int(math.Round(factor)), 1)
	return g
}

func (g growth) isWithin(other growth) bool {
	for axis, power := range g.powers {
		if power > other.powers[axis] {
			return false
		}
	}
	return g.factor <= other.factor
}

// Shorter is the condition that leaves out tensors of that many elements or more.
func (s *Space) Shorter(elements int) string {
	var largest []growth
	for _, o := range s.operands {
		if g := s.growthOf(o.name); slices.Max(g.powers) > 0 && !slices.ContainsFunc(largest, g.isWithin) {
			largest = append(slices.DeleteFunc(largest, func(other growth) bool { return other.isWithin(g) }), g)
		}
	}
	var conditions []string
	for _, g := range largest {
		var factors []string
		if g.factor > 1 {
			factors = append(factors, fmt.Sprint(g.factor))
		}
		for axis, power := range g.powers {
			factors = append(factors, slices.Repeat([]string{s.Op.Sizes[axis]}, power)...)
		}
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
