package trial

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/judge"
)

const (
	// ClaimedBytes is the memory of the GPU that a kernel must be able to fill.
	ClaimedBytes = 80 << 30
	// OverflowElements is the length of a storage from which a fault is an index-overflow.
	OverflowElements = 1 << 31
)

// ErrUnclaimed is wrapped where the user asks only for what the kernel does not claim. It makes the case a skip.
var ErrUnclaimed = judge.Skip(errors.New("the kernel does not claim what was asked for"))

// learnWidths narrows the claim to what the kernel's parameters can hold.
func (s *Space) learnWidths(widths []int) {
	s.narrow = map[*directive.Expr]int64{}
	for i, arg := range directive.Leaves(s.Args) {
		if arg.Kind == directive.IntegerArg && widths[i] < 8 && len(s.InputsOf(arg.Expr)) > 0 {
			s.narrow[arg.Expr] = int64(1)<<(8*widths[i]-1) - 1
		}
	}
}

// Claims reports whether the kernel must get the trial right.
func (s *Space) Claims(t Trial) bool {
	if slices.Min(t.Sizes) < 1 || s.Bytes(t.Sizes) > ClaimedBytes || !s.hasTensors(t.Sizes) {
		return false
	}
	for e, most := range s.narrow {
		if value, err := e.Eval(s.Env(t)); err == nil && value > most {
			return false
		}
	}
	return s.Holds(s.Where, t) && s.claimsOffset(t) && (!t.Place.Far || s.claimsFar(t))
}

// Claim says in words which sizes are claimed.
func (s *Space) Claim() string {
	if s.Where == nil {
		return fmt.Sprintf("sizes start at 1, and must fit its parameters and %d GiB", ClaimedBytes>>30)
	}
	return "it has where=" + s.Where.String()
}

// Holds evaluates a part of where. If that fails, it does not hold, and WhereErr says why.
func (s *Space) Holds(condition *directive.Expr, t Trial) bool {
	if condition == nil {
		return true
	}
	value, err := condition.Eval(s.Env(t))
	if err != nil {
		located := fmt.Errorf("%s: where, at shape %v: %w", s.Place(), t.Sizes, err)
		s.whereErr.CompareAndSwap(nil, &located)
	}
	return value != 0
}

// WhereErr is the first error in evaluating where.
func (s *Space) WhereErr() error {
	if err := s.whereErr.Load(); err != nil {
		return *err
	}
	return nil
}

// claimsOffset reads a where that keeps rows aligned as a claim that the first row is aligned too.
func (s *Space) claimsOffset(t Trial) bool {
	if t.Place.Layout != fixtures.Offset {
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

// claimsFar admits a small view of a huge storage only if where admits a tensor that fills the storage.
func (s *Space) claimsFar(t Trial) bool {
	const mostFarElements = 1 << 10
	if s.Elements(t.Sizes) > mostFarElements {
		return false
	}
	extent, whole := s.Extent(t), slices.Clone(t.Sizes)
	whole[0] = RoundUp(CeilDiv(extent, s.Elements(t.Sizes))*whole[0], 1<<10)
	return extent > farStrides[0] && s.Holds(s.Where, Trial{Sizes: whole, Place: Contiguous})
}

// TensorAxes has the axes of each tensor that can be the largest.
func (s *Space) TensorAxes() (all [][]int) {
	within := func(some, others []int) bool {
		return !slices.ContainsFunc(some, func(axis int) bool { return !slices.Contains(others, axis) })
	}
	for _, o := range s.operands {
		axes := s.AxesOf(o.name)
		if len(axes) > 0 && !slices.ContainsFunc(all, func(others []int) bool { return within(axes, others) }) {
			all = append(slices.DeleteFunc(all, func(others []int) bool { return within(others, axes) }), axes)
		}
	}
	return all
}
