package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

// predecessor returns the kernel of Options.Against that c replaces, ready for the same inputs.
func (c *Case) predecessor() (*trial.Subject, error) {
	path, text := c.options.Against, c.options.AgainstText
	var err error
	if text == "" {
		if text, err = directive.ReadFile(path); err != nil {
			return nil, err
		}
	}
	old, err := c.likest(path, text)
	unknown, _ := errors.AsType[*directive.UnknownError](err)
	if errors.Is(err, directive.ErrNone) || unknown != nil && unknown.What == "kernel" {
		old, err = c.borrowedBy(path, text), nil
	}
	if err != nil {
		return nil, err
	}
	d := *old.Directive
	if !slices.Equal(d.Op.Inputs, c.directive.Op.Inputs) || !slices.Equal(d.Op.Outputs, c.directive.Op.Outputs) {
		return nil, fmt.Errorf("%s: its tensors are %s, so it cannot be compared with a kernel of %s",
			d.Place(), trial.Join(d.Op.Tensors()), trial.Join(c.directive.Op.Tensors()))
	}
	d.Range, d.Scalars = c.directive.Range, c.directive.Scalars
	old.Directive = &d
	return old, nil
}

// likest finds, by a file's own directives, the case of c's operation and dtype that is most like c.
func (c *Case) likest(path, text string) (*trial.Subject, error) {
	options, name := c.options, c.options.AgainstKernel
	options.DTypes, options.Set = []fixtures.DType{c.dtype}, nil
	if name != "" {
		options.Set = []string{"kernel=" + name}
	}
	cases, err := ListSource(path, text, options)
	if err != nil {
		return nil, err
	}
	cases = slices.DeleteFunc(cases, func(old *Case) bool { return old.directive.Op.Name != c.directive.Op.Name })
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no %s kernel in %v to compare with", path, c.directive.Op.Name, c.dtype)
	}
	best := slices.MaxFunc(cases, func(a, b *Case) int { return c.likeness(a) - c.likeness(b) })
	isRival := func(other *Case) bool { return other.Kernel != best.Kernel && c.likeness(other) == c.likeness(best) }
	if i := slices.IndexFunc(cases, isRival); i >= 0 {
		return nil, fmt.Errorf("both %s and %s could be the kernel to compare with; give the one that is meant a file of its own, or this kernel's name",
			best.Kernel, cases[i].Kernel)
	}
	return best.trialSubject(), nil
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

// borrowedBy launches the kernel of a file without a directive as c is launched.
func (c *Case) borrowedBy(path, text string) *trial.Subject {
	d, old := *c.directive, c.trialSubject()
	d.File, d.Line, d.Kernel = path, 0, cmp.Or(c.options.AgainstKernel, d.Kernel)
	old.Directive, old.Source = &d, launch.NewSource(path, text, directive.IsCompiled(path))
	return old
}
