package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

// What a kernel claims unless it says otherwise.
const (
	maxSize     = 1 << 30
	maxElements = 1 << 33
	// overflowElements is the count from which a fault is an index-overflow.
	overflowElements = 1 << 31
)

// trial is one launch of a search.
type trial struct {
	sizes  fixtures.Shape
	family fixtures.Family
	place  *placement
	// sampled runs only some blocks, and repeated runs the launch again to see whether its results vary.
	sampled, repeated bool
}

func (t trial) String() string { return fmt.Sprintf("%v %s %s", t.sizes, t.family, t.place.layout) }

// space is the trials that a case claims, and how each is launched.
type space struct {
	*directive.Directive
	operands []*operand
	// placements are those that the kernel can tell apart.
	placements []*placement
	values     map[string]func(trial) (int64, error)
	swept      map[string]int64
	// narrow has the arguments that depend on the sizes and have fewer than 64 bits, with their greatest values.
	narrow map[*directive.Expr]int64
	// err is the first error in evaluating where. Only the goroutine that plans sets it.
	err error
}

func newSpace(c *Case, info device.Info) *space {
	s := &space{Directive: c.directive, values: map[string]func(trial) (int64, error){}, swept: c.constants}
	fixed := map[string]int64{"itemsize": int64(c.dtype.Size()), "sms": int64(info.SMs)}
	maps.Copy(fixed, c.constants)
	for name, value := range fixed {
		s.define(name, func(trial) int64 { return value })
	}
	for _, constant := range s.Constants {
		if constant.Expr != nil {
			s.values[constant.Name] = func(t trial) (int64, error) { return constant.Expr.Eval(s.env(t)) }
		}
	}
	for axis, name := range s.Op.Sizes {
		s.define(name, func(t trial) int64 { return int64(t.sizes[axis]) })
	}
	for position, name := range s.Op.Tensors() {
		s.addOperand(&operand{
			name: name, position: position, dtype: cmp.Or(s.Op.Operands[name].DType, c.dtype),
			input: slices.Contains(s.Op.Inputs, name), output: slices.Contains(s.Op.Outputs, name),
		})
	}
	s.placements = s.distinctPlacements()
	return s
}

// define gives expressions a name whose value can always be had.
func (s *space) define(name string, value func(trial) int64) {
	s.values[name] = func(t trial) (int64, error) { return value(t), nil } //nolint:unparam // Computed constants share the type, and can fail.
}

func (s *space) rank() int { return len(s.Op.Sizes) }

// shape has one size for the last axis, and another for all the others.
func (s *space) shape(outer, last int) fixtures.Shape {
	return append(slices.Repeat(fixtures.Shape{outer}, s.rank()-1), last)
}

func (s *space) addOperand(o *operand) {
	var given []string
	for _, e := range s.Exprs() {
		given = append(given, e.Names()...)
	}
	for axis := range s.Op.ShapeOf(o.name, s.shape(1, 1)) {
		o.takes = append(o.takes, slices.Contains(given, directive.Stride(o.name, axis)))
		s.define(directive.Stride(o.name, axis), func(t trial) int64 { return int64(s.view(t, o).strides[axis]) })
	}
	s.define(directive.Offset(o.name), func(t trial) int64 { return int64(s.view(t, o).offset) })
	s.operands = append(s.operands, o)
}

func (s *space) view(t trial, o *operand) view {
	return t.place.place(o, s.Op.ShapeOf(o.name, t.sizes))
}

func (s *space) distinctPlacements() (kept []*placement) {
	seen := map[string]bool{}
	for _, p := range placements {
		var key string
		for _, o := range s.operands {
			key += fmt.Sprint(s.view(trial{sizes: s.shape(3, 21), place: p}, o))
		}
		if !seen[key] {
			seen[key], kept = true, append(kept, p)
		}
	}
	return kept
}

func (s *space) env(t trial) directive.Env {
	return func(name string) (int64, error) { return s.values[name](t) }
}

// varies reports whether an expression depends on the trial.
func (s *space) varies(e *directive.Expr) bool { return len(s.inputsOf(e)) > 0 }

// inputsOf lists the sizes, strides and offsets that an expression depends on, also through constants.
func (s *space) inputsOf(e *directive.Expr) (names []string) {
	for _, name := range e.Names() {
		if i := slices.IndexFunc(s.Constants, func(c directive.Constant) bool { return c.Name == name }); i >= 0 {
			names = append(names, s.inputsOf(s.Constants[i].Expr)...)
		} else if slices.Contains(s.Op.Sizes, name) || strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// learnWidths narrows the claim to what the kernel's parameters can hold.
func (s *space) learnWidths(widths []int) {
	s.narrow = map[*directive.Expr]int64{}
	for i, arg := range directive.Leaves(s.Args) {
		if arg.Kind == directive.IntegerArg && widths[i] < 8 && s.varies(arg.Expr) {
			s.narrow[arg.Expr] = min(maxSize, int64(1)<<(8*widths[i]-1)-1)
		}
	}
}

// elements is the length of the largest tensor, or more than any kernel claims.
func (s *space) elements(sizes fixtures.Shape) int {
	most := 1.0
	for _, o := range s.operands {
		n := 1.0
		for _, length := range s.Op.ShapeOf(o.name, sizes) {
			n *= float64(length)
		}
		most = max(most, n)
	}
	return int(min(most, 2*maxElements))
}

// extent is the number of elements in the largest storage.
func (s *space) extent(t trial) (most int) {
	for _, o := range s.operands {
		most = max(most, s.view(t, o).extent())
	}
	return most
}

func (s *space) longest() int {
	if s.rank() == 1 {
		return maxElements
	}
	return maxSize
}

// claims reports whether the kernel must get the trial right.
func (s *space) claims(t trial) bool {
	if slices.Min(t.sizes) < 1 || slices.Max(t.sizes) > s.longest() || s.elements(t.sizes) > maxElements {
		return false
	}
	for e, most := range s.narrow {
		if value, err := e.Eval(s.env(t)); err == nil && value > most {
			return false
		}
	}
	return s.holds(s.Where, t) && s.claimsOffset(t) && (!t.place.far || s.claimsFar(t))
}

func (s *space) holds(condition *directive.Expr, t trial) bool {
	if condition == nil {
		return true
	}
	value, err := condition.Eval(s.env(t))
	if err != nil && s.err == nil {
		s.err = fmt.Errorf("%s: where, at shape %v: %w", s.Place(), t.sizes, err)
	}
	return value != 0
}

// claimsOffset reads a where that keeps rows aligned as a claim that the first row is aligned too.
func (s *space) claimsOffset(t trial) bool {
	if t.place.layout != fixtures.Offset {
		return true
	}
	for _, condition := range s.Where.Conjuncts() {
		if condition.Divisors() == nil && !strings.Contains(condition.String(), "&") {
			continue
		}
		value, _ := condition.Eval(func(name string) (int64, error) {
			value, err := s.values[name](t)
			if tensor, isPitch := strings.CutSuffix(name, ".stride0"); isPitch {
				offset, _ := s.values[directive.Offset(tensor)](t)
				value += offset
			}
			return value, err
		})
		if value == 0 {
			return false
		}
	}
	return true
}

// claimsFar admits a small view of a huge storage only if the kernel claims a tensor that fills the storage.
func (s *space) claimsFar(t trial) bool {
	const mostFarElements = 1 << 10
	if s.elements(t.sizes) > mostFarElements {
		return false
	}
	extent, whole := s.extent(t), slices.Clone(t.sizes)
	whole[0] = roundUp(ceilDiv(extent, s.elements(t.sizes))*whole[0], 1<<10)
	return extent > farStrides[0] && s.claims(trial{sizes: whole, place: contiguous})
}

// constants has the value of every compile-time constant.
func (s *space) constants(t trial) (map[string]int64, error) {
	values := maps.Clone(s.swept)
	for _, c := range s.Constants {
		var err error
		if values[c.Name], err = s.values[c.Name](t); err != nil {
			return nil, s.failed(t, err)
		}
	}
	return values, nil
}

func (s *space) config(t trial) (launch.Config, error) {
	config := launch.Config{Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{1, 1, 1}}
	env := s.env(t)
	var first error
	eval := func(e *directive.Expr) int64 {
		value, err := e.Eval(env)
		first = cmp.Or(first, err)
		return value
	}
	for i, e := range s.Grid {
		config.Grid[i] = eval(e)
	}
	for i, e := range s.Block {
		config.Block[i] = eval(e)
	}
	if s.Shared != nil {
		config.Shared = eval(s.Shared)
	}
	return config, s.failed(t, first)
}

func (s *space) failed(t trial, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: at shape %v: %w", s.Place(), t.sizes, err)
}
