package session

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/jupyter/gospec"
	"github.com/kspec-go/kspec/internal/view"
)

var specLine = regexp.MustCompile(`(?i)^((?:\s|//.*\n|/\*(?:[^*]|\*+[^*/])*\*+/)*)(%%?spec\b.*)`)

// cutSpec takes the magic from a cell of Go, whose lines keep their numbers.
func cutSpec(code string) (line, body string, isSpec bool) {
	match := specLine.FindStringSubmatch(code)
	if match == nil {
		return "", "", false
	}
	return match[2], match[1] + code[len(match[0]):], true
}

type specFlags struct {
	overrides front.Overrides
	reports   *front.Reports
	labels    string
}

func bindSpec(set *pflag.FlagSet) action {
	f := &specFlags{overrides: front.NewOverrides(set)}
	set.StringVar(&f.labels, "label-filter", "", "run only the cases that match Ginkgo's `filter`, as in 'dtype:float16 && tile:4'")
	front.Offer[string](set, "label-filter")
	f.reports = front.NewReports(set, front.Results)
	return f.execute
}

func (f *specFlags) execute(r *execution, _ []string) error {
	folder, err := r.temporaryFolder()
	if err != nil {
		return err
	}
	settings, err := f.overrides.Settings(r.defaults.Getenv)
	if err != nil {
		return err
	}
	spec := gospec.Spec{
		Name: r.cell.Name, Code: r.cell.Code, Kernels: map[string]gospec.Kernel{}, Stage: r.out.Progress,
		Env:  []string{"KSPEC_WORKER=" + cuda.FindWorker()},
		Args: []string{"-ginkgo.label-filter=" + f.labels},
	}
	for _, name := range []string{front.DeviceVariable, front.SeedVariable} {
		spec.Env = append(spec.Env, name+"="+settings.Getenv(name))
	}
	var subjects []*subject
	for _, name := range r.book.Kernels() {
		s, err := r.subject(name)
		if err != nil {
			return err
		}
		subjects, spec.Kernels[name] = append(subjects, s), gospec.Kernel{File: s.unit.File, Text: s.unit.Text, Named: s.chosen}
	}
	report, printed, err := spec.Run(r.ctx, folder)
	if err != nil {
		return err
	}
	cases, err := translate(report.Cases, subjects...)
	if err != nil {
		return err
	}
	for _, s := range subjects {
		printed = s.unit.Translate(printed)
	}
	slices.SortStableFunc(cases, func(a, b result.Case) int { return a.Line - b.Line })
	r.cases = append(r.cases, cases...)
	r.show(tally("the spec", cases), view.Grid(cases), r.troubles(cases), view.Folded("What Ginkgo printed", view.Text(printed)))
	r.printOutput(cases)
	return r.finish(cases, f.reports, settings.Seed)
}

// troubles shows what is wrong in each spec, so that two specs with the same fault are both named.
func (r *execution) troubles(cases []result.Case) view.View {
	const inFull = 10
	var shown, folded []view.View
	for _, spec := range view.GroupBy(cases, view.TitleOf) {
		report := r.Report(spec.Items)
		front.AttachSources(report, ".")
		for _, problem := range view.ProblemsOf(report) {
			c := problem.Cases[0]
			if title := fmt.Sprintf("%s:%d: %s", c.File, c.Line, problem.Extent()); len(shown) < inFull {
				shown = append(shown, view.Titled(title, problem.View(report)))
			} else {
				folded = append(folded, view.Folded(title, problem.View(report)))
			}
		}
	}
	return view.Stack(append(shown, folded...)...)
}
