package trial

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

// Space is the trials that a case claims, and how each is launched. Goroutines may share it.
type Space struct {
	*directive.Directive
	DType fixtures.DType
	// Swept has the case's value of each swept constant.
	Swept map[string]int64
	// Placements are those that the kernel can tell apart.
	Placements []*Placement

	operands []*operand
	values   map[string]func(Trial) (int64, error)
	// narrow has the arguments that depend on the sizes and have fewer than 64 bits, with their greatest values.
	narrow   map[*directive.Expr]int64
	whereErr atomic.Pointer[error]
}

func newSpace(subject *Subject, sms int) *Space {
	s := &Space{
		Directive: subject.Directive, DType: subject.DType, Swept: subject.Constants,
		values: map[string]func(Trial) (int64, error){},
	}
	fixed := map[string]int64{"itemsize": int64(s.DType.Size()), "sms": int64(sms)}
	maps.Copy(fixed, s.Swept)
	var err error
	if s.Directive, err = s.For(fixed); err != nil {
		s.whereErr.Store(&err)
	}
	for name, value := range fixed {
		s.define(name, func(Trial) int64 { return value })
	}
	for _, constant := range s.Constants {
		if constant.Expr != nil {
			s.values[constant.Name] = func(t Trial) (int64, error) { return constant.Expr.Eval(s.Env(t)) }
		}
	}
	for axis, name := range s.Op.Sizes {
		s.define(name, func(t Trial) int64 { return int64(t.Sizes[axis]) })
	}
	for position, name := range s.Op.Tensors() {
		s.addOperand(&operand{
			name: name, position: position, dtype: s.DTypeOf(name),
			input: slices.Contains(s.Op.Inputs, name), output: slices.Contains(s.Op.Outputs, name),
		})
	}
	for name, value := range s.Numbers {
		s.define(name, func(Trial) int64 { return value })
	}
	s.Placements = s.distinctPlacements()
	return s
}

// define gives expressions a name whose value can always be had.
func (s *Space) define(name string, value func(Trial) int64) {
	s.values[name] = func(t Trial) (int64, error) { return value(t), nil } //nolint:unparam // Computed constants can fail.
}

// Rank is the number of sizes.
func (s *Space) Rank() int { return len(s.Op.Sizes) }

// Uniform returns sizes that are all the same.
func (s *Space) Uniform(size int) fixtures.Shape {
	return slices.Repeat(fixtures.Shape{size}, s.Rank())
}

// DTypeOf is the dtype of one of the operation's tensors.
func (s *Space) DTypeOf(tensor string) fixtures.DType {
	return cmp.Or(s.Op.Operands[tensor].DType, s.DType)
}

// ScalarsOf has the value of every scalar in a trial.
func (s *Space) ScalarsOf(t Trial) map[string]float64 {
	if t.Scalars == nil {
		return s.Scalars
	}
	all := maps.Clone(s.Scalars)
	maps.Copy(all, t.Scalars)
	return all
}

// parameters has what an operation's references and computed inputs are given: the scalars, and the sizes by name.
func (s *Space) parameters(t Trial) map[string]float64 {
	all := map[string]float64{}
	for axis, size := range t.Sizes {
		all[s.Op.Sizes[axis]] = float64(size)
	}
	maps.Copy(all, s.ScalarsOf(t))
	return all
}

func (s *Space) addOperand(o *operand) {
	var given []string
	for _, e := range s.Exprs() {
		given = append(given, e.Names()...)
	}
	for axis := range s.Op.ShapeOf(o.name, s.Uniform(1)) {
		o.takes = append(o.takes, slices.Contains(given, directive.Stride(o.name, axis)))
		s.define(directive.Stride(o.name, axis), func(t Trial) int64 { return int64(s.view(t, o).strides[axis]) })
	}
	s.define(directive.Offset(o.name), func(t Trial) int64 { return int64(s.view(t, o).offset) })
	s.operands = append(s.operands, o)
}

func (s *Space) view(t Trial, o *operand) view {
	return t.Place.place(o, s.Op.ShapeOf(o.name, t.Sizes))
}

func (s *Space) distinctPlacements() (kept []*Placement) {
	sizes, seen := With(s.Uniform(3), s.Rank()-1, 21), map[string]bool{}
	for _, p := range placements {
		var key string
		for _, o := range s.operands {
			key += fmt.Sprint(s.view(Trial{Sizes: sizes, Place: p}, o))
		}
		if !seen[key] {
			seen[key], kept = true, append(kept, p)
		}
	}
	return kept
}

// Env gives the directive's expressions the values of a trial.
func (s *Space) Env(t Trial) directive.Env {
	return func(name string) (int64, error) { return s.values[name](t) }
}

// InputsOf lists the sizes, strides and offsets that an expression depends on, also through constants.
func (s *Space) InputsOf(e *directive.Expr) (names []string) {
	for _, name := range e.Names() {
		if i := slices.IndexFunc(s.Constants, func(c directive.Constant) bool { return c.Name == name }); i >= 0 {
			names = append(names, s.InputsOf(s.Constants[i].Expr)...)
		} else if slices.Contains(s.Op.Sizes, name) || strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// AxesOf lists the sizes on which a tensor's length depends.
func (s *Space) AxesOf(tensor string) (axes []int) {
	sizes := s.Uniform(256)
	for axis := range sizes {
		if !slices.Equal(s.Op.ShapeOf(tensor, sizes), s.Op.ShapeOf(tensor, With(sizes, axis, 512))) {
			axes = append(axes, axis)
		}
	}
	return axes
}

// beyondCounting is more elements than any GPU holds, and few enough that sums of such counts do not overflow.
const beyondCounting = 1 << 50

// Length is the number of elements of a tensor.
func (s *Space) Length(tensor string, sizes fixtures.Shape) int {
	return Volume(s.Op.ShapeOf(tensor, sizes))
}

// Volume is the product of sizes. It does not overflow.
func Volume(sizes fixtures.Shape) int {
	n := 1.0
	for _, size := range sizes {
		n *= float64(size)
	}
	return int(min(n, beyondCounting))
}

// Elements is the length of the largest tensor.
func (s *Space) Elements(sizes fixtures.Shape) (most int) {
	for _, o := range s.operands {
		most = max(most, s.Length(o.name, sizes))
	}
	return most
}

// Bytes is the size of all the tensors, where they are contiguous.
func (s *Space) Bytes(sizes fixtures.Shape) (bytes int) {
	for _, o := range s.operands {
		bytes += s.Length(o.name, sizes) * o.dtype.Size()
	}
	return bytes
}

// Extent is the number of elements in the largest storage.
func (s *Space) Extent(t Trial) (most int) {
	for _, o := range s.operands {
		most = max(most, s.view(t, o).extent())
	}
	return most
}

// hasTensorsOf reports whether another kernel can run on the same inputs, and has outputs of the same names.
func (s *Space) hasTensorsOf(other *Space) bool {
	sizes := s.Uniform(0)
	for axis := range sizes {
		sizes[axis] = 1024 * (axis + 1)
	}
	isAlike := func(a, b string) bool { return slices.Equal(s.Op.ShapeOf(a, sizes), other.Op.ShapeOf(b, sizes)) }
	return s.Rank() == other.Rank() && slices.Equal(s.Op.Outputs, other.Op.Outputs) &&
		slices.EqualFunc(s.Op.Tensors(), other.Op.Tensors(), isAlike)
}

// HasReference is false for a directive that has only shapes.
func (s *Space) HasReference() bool { return s.Op.References != nil || s.callsFunction() }

// JudgesValues reports whether the operation has a reference at those sizes.
func (s *Space) JudgesValues(sizes fixtures.Shape) bool {
	return s.HasReference() && !s.outgrowsFunction(sizes) && (s.Op.Longest == 0 || sizes[s.LongestAxis()] <= s.Op.Longest)
}

// constants has the value of every compile-time constant.
func (s *Space) constants(t Trial) (map[string]int64, error) {
	values := maps.Clone(s.Swept)
	for _, c := range s.Constants {
		var err error
		if values[c.Name], err = s.values[c.Name](t); err != nil {
			return nil, s.failed(t, err)
		}
	}
	return values, nil
}

// Config is the trial's grid, block, cluster and shared memory.
func (s *Space) Config(t Trial) (launch.Config, error) {
	config := launch.Config{Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{1, 1, 1}}
	env := s.Env(t)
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
	if s.Cluster != nil {
		config.Cluster = device.Dim3{1, 1, 1}
	}
	for i, e := range s.Cluster {
		config.Cluster[i] = eval(e)
	}
	if s.Shared != nil {
		config.Shared = eval(s.Shared)
	}
	return config, s.failed(t, first)
}

// Describe says in words what a trial launches.
func (s *Space) Describe(t Trial) string {
	parts := []string{s.DType.String()}
	// The sizes of an operation that a saved case defines stand for nothing: its tensors have their own shapes.
	if s.Numbers == nil {
		for axis, name := range s.Op.Sizes {
			parts = append(parts, fmt.Sprintf("%s=%d", name, t.Sizes[axis]))
		}
	}
	parts = append(append(parts, t.Settings()...), string(t.Family)+" input")
	if t.Place.Layout != fixtures.Contiguous {
		parts = append(parts, string(t.Place.Layout)+" layout")
	}
	text := strings.Join(parts, ", ")
	for _, o := range s.operands {
		if v := s.view(t, o); t.Place != Contiguous {
			text += fmt.Sprintf("; %s has strides (%s)", o.name, Join(v.strides))
			if v.offset != 0 {
				text += fmt.Sprintf(" and offset %d", v.offset)
			}
		}
	}
	if config, err := s.Config(t); err == nil {
		text += fmt.Sprintf("; grid %s, block %s", config.Grid.Extents(), config.Block.Extents())
	}
	return text
}

// Join lists items with commas.
func Join[T any](items []T) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, fmt.Sprint(item))
	}
	return strings.Join(texts, ", ")
}

func (s *Space) failed(t Trial, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: at shape %v: %w", s.Place(), t.Sizes, err)
}
