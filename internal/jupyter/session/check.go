package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/view"
)

type checkFlags struct {
	*front.Check
	overrides front.Overrides
	expect    []result.Kind
	// coverage shows which lines ran, in place of those at fault.
	coverage bool
}

func bindCheck(set *pflag.FlagSet) action { return new(checkFlags).bind(set) }

func bindCoverage(set *pflag.FlagSet) action { return (&checkFlags{coverage: true}).bind(set) }

func (f *checkFlags) bind(set *pflag.FlagSet) action {
	front.List(set, &f.expect, "expect", "pass only if faults of these `kinds` are found", directive.ParseKind, directive.Kinds()...)
	f.overrides = front.NewOverrides(set)
	f.Check = front.NewCheck(set)
	return f.execute
}

func (f *checkFlags) execute(r *execution, args []string) error {
	devices, err := r.prepare(f.overrides, &f.Options)
	if err := cmp.Or(err, f.ReadBaseline()); err != nil {
		return err
	}
	subjects, err := r.subjects(args, f.Options)
	if err != nil {
		return err
	}
	first := len(r.cases)
	for _, s := range subjects {
		checks := run.Checks{Devices: devices, Replay: replay, Progress: r.progress(s)}
		cases, err := translate(checks.Run(r.ctx, s.Kernels), s)
		if err != nil {
			return err
		}
		f.conclude(r, s, cases)
	}
	return r.finish(r.cases[first:], f.Reports, f.Options.Seed, subjects...)
}

// conclude shows a kernel's results, and records them.
func (f *checkFlags) conclude(r *execution, s *subject, cases []result.Case) {
	recorded := cases
	if f.expect != nil {
		recorded = []result.Case{expectation(s.name, f.expect, cases)}
	}
	r.cases = append(r.cases, recorded...)
	if !anyJudged(cases) {
		return
	}
	headline := tally(s.name, cases)
	asked, others := cases, []result.Case(nil)
	if f.expect != nil {
		headline = view.Verdict(recorded[0].Status, cmp.Or(recorded[0].Reason, recorded[0].Name+", as expected"))
		if recorded[0].Status == result.Pass {
			asked, others = splitByKind(cases, f.expect)
		}
	}
	source := listings(view.Source, asked, s)
	if f.coverage {
		source = listings(view.Coverage, cases, s)
	}
	r.show(headline, view.Grid(cases), view.Findings(asked), source, view.Folded("Other findings", view.Findings(others)),
		worthOfPass(cases), view.LeftOut(s.LeftOut))
	r.printOutput(cases)
}

// splitByKind returns the cases twice: with only their findings of some kinds, and with only the rest.
func splitByKind(cases []result.Case, kinds []result.Kind) (with, without []result.Case) {
	with, without = slices.Clone(cases), slices.Clone(cases)
	for i, c := range cases {
		with[i].Findings, without[i].Findings = nil, nil
		for _, f := range c.Findings {
			if slices.Contains(kinds, f.Kind) {
				with[i].Findings = append(with[i].Findings, f)
			} else {
				without[i].Findings = append(without[i].Findings, f)
			}
		}
	}
	return with, without
}

// worthOfPass says what a search that found no fault has tried.
func worthOfPass(cases []result.Case) view.View {
	if (&result.Report{Cases: cases}).Verdict() != result.Pass {
		return view.View{}
	}
	var text strings.Builder
	_ = view.CheckConsole{}.Kernel(&text, cases) // A strings.Builder cannot fail.
	return view.Stack(view.AllErrors(cases), view.Folded("What was tried, and what was not", view.Text(strings.TrimSpace(text.String()))))
}

// expectation stands for the cases of a kernel that is meant to be wrong. It passes if each of the kinds was found.
func expectation(kernel string, kinds []result.Kind, cases []result.Case) result.Case {
	c := result.Case{
		Name: fmt.Sprintf("%s shows %s", kernel, spellKinds(kinds)), Status: result.Pass,
		Device: cases[0].Device, Kernel: cases[0].Kernel, File: cases[0].File, Line: cases[0].Line,
	}
	var found []result.Kind
	for _, one := range cases {
		c.Seconds += one.Seconds
		for _, f := range one.Findings {
			if !slices.Contains(found, f.Kind) {
				found = append(found, f.Kind)
			}
		}
	}
	missing := slices.DeleteFunc(slices.Clone(kinds), func(kind result.Kind) bool { return slices.Contains(found, kind) })
	switch why := reasons(cases, result.Error); {
	case len(missing) == 0:
	case why != nil:
		c.Status, c.Reason = result.Error, strings.Join(why, "\n")
	default:
		c.Status = result.Fail
		c.Reason = fmt.Sprintf("expected %s in %s, but found %s", spellKinds(missing), kernel, cmp.Or(spellKinds(found), "no fault"))
	}
	return c
}

func spellKinds(kinds []result.Kind) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(kinds), "[]"), " ", " and ")
}
