package check

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/directive"
)

// Observe sets Options.Progress for a case that has not started, and for the other cases of its directive.
func (c *Case) Observe(progress func(Progress)) { c.options.Progress = progress }

// Alone returns the options that list this case and no other. With a trigger, they run that one trial of it.
func (c *Case) Alone(trigger *result.Trigger) Options {
	options := c.options
	options.DTypes, options.SaveDir = []fixtures.DType{c.dtype}, ""
	settings := assignments(c.constants)
	if c.chosen && c.directive.Kernel != "" {
		settings = slices.Insert(settings, 0, "kernel="+c.directive.Kernel)
	}
	given := func(setting string) bool { return slices.Contains(c.options.Set, setting) }
	options.Set = slices.Concat(c.options.Set, slices.DeleteFunc(settings, given))
	c.dropIdle(&options)
	// A saved case is one trial already.
	if trigger != nil && len(options.Golden) == 0 {
		options.Set = append(options.Set, trigger.Set...)
		shape, _ := fixtures.ParseShape(trigger.Shape) // A search printed it.
		options.Shapes = []fixtures.Shape{shape}
		options.Inputs = []fixtures.Family{fixtures.Family(trigger.Input)}
		options.Layouts = []fixtures.Layout{fixtures.Layout(trigger.Layout)}
	}
	return options
}

// dropIdle removes the options that only the other files of a run use, since VerifyOptions would refuse them.
func (c *Case) dropIdle(options *Options) {
	e, err := newEffect(c.directive, c.text, c.options)
	if err != nil {
		return
	}
	options.Set = slices.DeleteFunc(options.Set, func(setting string) bool {
		return slices.ContainsFunc(e.Constants, func(k directive.Constant) bool {
			return k.IsSet && k.Name == nameOf(setting) && e.isIdle(k)
		})
	})
	switch {
	case options.Against != "" && !directive.IsCompiled(options.Against):
	case directive.IsCompiled(c.File):
		options.Defines, options.IncludePaths, options.Libraries, options.FastMath = nil, nil, nil, false
	default:
		isIdle := func(define string) bool { return slices.Contains(e.survey.IdleDefines, nameOf(define)) }
		options.Defines = slices.DeleteFunc(slices.Clone(options.Defines), isIdle)
	}
}

// nameOf is the NAME of NAME=VALUE.
func nameOf(setting string) string {
	name, _, _ := strings.Cut(setting, "=")
	return strings.TrimSpace(name)
}
