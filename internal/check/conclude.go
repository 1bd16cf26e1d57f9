package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/text/shell"
)

// conclude fills in a result. A fault outranks an error, and a search that compared nothing is no pass.
func (s *search) conclude(r *result.Case) {
	if s.planner != nil && s.first != nil {
		r.Search, r.Compiler = s.summary(), s.first.Compiler
	}
	r.Accuracy, r.Printed = s.accuracy, s.printed
	if s.failure != nil {
		r.Printed = s.failure.printed
		r.Findings = s.explain(s.failure, nil)
	}
	for _, v := range s.warnings {
		r.Findings = s.explain(v, r.Findings)
	}
	if s.failure != nil && (s.failure.has(result.Race) || s.failure.has(result.WarpLockstep)) {
		// The same race may have been harmless on an earlier trial.
		r.Findings = slices.DeleteFunc(r.Findings, func(f result.Finding) bool { return f.Kind == result.SameValueRace && f.Warning })
	}
	switch {
	case s.failure != nil:
		r.Status = result.Fail
	case s.err != nil:
		r.Status, r.Reason = result.Error, s.err.Error()
	case s.compared() == 0:
		r.Status, r.Reason = result.Error, "no output was compared with a reference, so nothing was judged"
	default:
		r.Status = result.Pass
	}
}

// explain adds a trial's findings of kinds that are not yet listed, each with the way to see it again.
func (s *search) explain(v *verdict, listed []result.Finding) []result.Finding {
	trigger := &result.Trigger{DType: s.c.dtype.String(), Shape: v.sizes.String(), Input: string(v.family), Layout: string(v.place.layout)}
	details := []string{s.describe(v.trial)}
	if v == s.failure && s.c.options.SaveDir != "" {
		var err error
		if trigger.Saved, err = s.save(v.trial); err != nil {
			details = append(details, "not saved: "+err.Error())
		} else {
			details = append(details, "saved: "+trigger.Saved)
		}
	}
	for _, warning := range []bool{false, true} {
		for _, f := range v.findings {
			if f.Warning == warning && !slices.ContainsFunc(listed, func(other result.Finding) bool { return other.Kind == f.Kind }) {
				f.Trigger, f.Details, f.Replay = trigger, slices.Concat(f.Details, details), s.c.replay(s.dev.Info().ID, trigger)
				listed = append(listed, f)
			}
		}
	}
	return listed
}

func (s *search) describe(t trial) string {
	text := fmt.Sprintf("found at: %v %v, input %s, %s", s.c.dtype, t.sizes, t.family, t.place.layout)
	for _, o := range s.operands {
		if v := s.view(t, o); t.place != contiguous {
			text += fmt.Sprintf("; %s has strides (%s)", o.name, join(v.strides))
			if v.offset != 0 {
				text += fmt.Sprintf(" and offset %d", v.offset)
			}
		}
	}
	if config, err := s.config(t); err == nil {
		text += fmt.Sprintf("; grid %v, block %v", config.Grid, config.Block)
	}
	return text
}

// replay is a shell command that runs the case alone, or one trial of it.
func (c *Case) replay(dev string, trigger *result.Trigger) string {
	words := []string{"kspec", "check", c.File, "--device", dev, "--dtype", c.dtype.String()}
	if strings.HasPrefix(c.File, "-") {
		words[2] = "./" + c.File
	}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	options := c.options
	if trigger != nil {
		words = append(words, "--shape", trigger.Shape, "--input", trigger.Input, "--layout", trigger.Layout)
	} else {
		add("--shape", texts(options.Shapes)...)
		add("--input", texts(options.Inputs)...)
		add("--layout", texts(options.Layouts)...)
	}
	add("--seed", fmt.Sprint(options.Seed))
	add("--set", options.Set...)
	if c.chosen && c.directive.Kernel != "" {
		add("--set", "kernel="+c.directive.Kernel)
	}
	add("--set", without(assignments(c.constants), options.Set)...)
	add("--against", options.Against)
	add("--golden", options.Golden...)
	add("-I", options.IncludePaths...)
	add("-D", options.Defines...)
	add("--arch", options.Arch)
	if options.FastMath {
		words = append(words, "--fast-math")
	}
	if options.Thorough {
		words = append(words, "--thorough")
	}
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	return strings.Join(words, " ")
}
