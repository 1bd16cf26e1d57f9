package check

import (
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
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
	// A saved case is one trial already.
	if trigger != nil && len(options.Golden) == 0 {
		shape, _ := fixtures.ParseShape(trigger.Shape) // A search printed it.
		options.Shapes = []fixtures.Shape{shape}
		options.Inputs = []fixtures.Family{fixtures.Family(trigger.Input)}
		options.Layouts = []fixtures.Layout{fixtures.Layout(trigger.Layout)}
	}
	return options
}
