package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/judge"
)

// predecessor returns the case of Options.Against that c replaces: of the same operation and dtype, and as like it as any.
func (c *Case) predecessor() (*Case, error) {
	path, options := c.options.Against, c.options
	options.DTypes = []fixtures.DType{c.dtype}
	text, err := directive.ReadFile(path)
	if err != nil {
		return nil, err
	}
	options.Set = nil
	cases, err := ListSource(path, text, options)
	if errors.Is(err, ErrNoDirective) {
		d := *c.directive
		d.File, d.Line = path, 0
		return &Case{File: path, subject: &subject{directive: &d, text: text, options: options}, dtype: c.dtype, constants: c.constants}, nil
	}
	if err != nil {
		return nil, err
	}
	cases = slices.DeleteFunc(cases, func(old *Case) bool { return old.directive.Op.Name != c.directive.Op.Name })
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no %s kernel in %v to compare with", path, c.directive.Op.Name, c.dtype)
	}
	return slices.MaxFunc(cases, func(a, b *Case) int { return c.likeness(a) - c.likeness(b) }), nil
}

func (c *Case) likeness(old *Case) (score int) {
	if old.directive.Kernel == c.directive.Kernel {
		score += 2
	}
	if maps.Equal(old.constants, c.constants) {
		score++
	}
	return score
}

// oldOutputs runs the old kernel on the same inputs. It returns nil where that kernel has no answer: the reference then judges.
func (r *rig) oldOutputs(v *verdict, inputs []*fixtures.Tensor) (map[string]*fixtures.Tensor, error) {
	if r.old == nil {
		return nil, nil
	}
	old := &verdict{trial: trial{sizes: v.sizes, family: v.family, place: v.place}}
	// Asking may note an error, so each trial asks a copy.
	if claims := *r.old.space; !claims.claims(old.trial) || !slices.Contains(r.old.Families, v.family) {
		return nil, nil
	}
	var err error
	if old.kernel, err = r.old.variant(old.trial); err != nil {
		return nil, err
	}
	tensors, finished, err := r.old.runOn(old, inputs)
	if v.cost += old.cost; !finished {
		if errors.Is(err, device.ErrTimeout) {
			err = nil
		}
		return nil, err
	}
	return tensors, nil
}

func (r *rig) compareWithOld(v *verdict, name string, old *fixtures.Tensor) error {
	rule := judge.BitForBit()
	if tolerance, ok := r.Tolerances.Lookup(r.Op.Name, old.DType); ok {
		rule = judge.Within(tolerance)
	}
	c, err := judge.CompareTensors(v.tensors[name], old, rule)
	if err != nil {
		return err
	}
	before := len(v.findings)
	v.againstOld = true
	if r.record(v, name, c); !c.OK() {
		f := &v.findings[before]
		f.Message = fmt.Sprintf("against %s, %s", r.old.File, strings.Replace(f.Message, "outside bit-for-bit equality", "different", 1))
		f.Details = append(f.Details, "if the rewrite may round differently, give a tolerance with tol=")
	}
	return nil
}
