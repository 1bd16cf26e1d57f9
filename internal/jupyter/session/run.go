package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/run"
	"github.com/kspec-go/kspec/internal/view"
)

// oneCase picks the case of %run and %ptx.
type oneCase struct {
	overrides front.Overrides
	options   check.Options
	// device is the first of the list, which under auto is the emulator: it cannot be hung, and it sees the most.
	device device.Device
}

func bindOneCase(set *pflag.FlagSet) *oneCase {
	o := &oneCase{overrides: front.NewOverrides(set)}
	front.Kernel(set, &o.options)
	return o
}

// picked is the one case of a kernel.
type picked struct {
	*check.Case
	subject *subject
}

// pick takes, of each kernel, the last dtype, which by default is float32, with the first value of each constant.
func (o *oneCase) pick(r *execution, args []string) (picks []picked, err error) {
	if max(len(o.options.DTypes), len(o.options.Shapes), len(o.options.Inputs), len(o.options.Layouts)) > 1 {
		return nil, errors.New("this magic takes one case, so give one dtype, shape, input and layout; %check takes several")
	}
	devices, err := r.prepare(o.overrides, &o.options)
	if err != nil {
		return nil, err
	}
	subjects, err := r.subjects(args, o.options)
	if err = cmp.Or(err, devices.Err(), together(subjects).Err()); err != nil {
		return nil, err
	}
	o.device = devices.Open[0]
	for _, s := range subjects {
		for _, kernel := range s.Kernels {
			dtype := kernel.Cases[len(kernel.Cases)-1].Axes["dtype"]
			first := slices.IndexFunc(kernel.Cases, func(c *check.Case) bool { return c.Axes["dtype"] == dtype })
			picks = append(picks, picked{kernel.Cases[first], s})
		}
	}
	return picks, nil
}

func bindRun(set *pflag.FlagSet) action {
	o := bindOneCase(set)
	front.List(set, &o.options.Inputs, "input", "the `family` of the input, as in large", fixtures.ParseFamily, fixtures.Families()...)
	front.List(set, &o.options.Layouts, "layout", "the `layout` of the tensors, as in transposed", fixtures.ParseLayout, fixtures.Layouts()...)
	return o.launch
}

// launch keeps the tensors of the first kernel that fails, or else of the first.
func (o *oneCase) launch(r *execution, args []string) error {
	r.latest = nil
	picks, err := o.pick(r, args)
	if err != nil {
		return err
	}
	first := len(r.cases)
	for _, p := range picks {
		launched, err := o.launchOne(r, p)
		if err != nil {
			return err
		}
		if r.latest == nil || launched.Result.Status == result.Fail && r.latest.Result.Status != result.Fail {
			r.latest = launched
		}
	}
	if len(r.latest.Names) > 0 && anyJudged(r.cases[first:]) {
		r.show(view.Note(fmt.Sprintf("%%show displays the tensors of %s: %s", r.latest.Result.Kernel, strings.Join(r.latest.Names, ", "))))
	}
	return r.finish(r.cases[first:], new(front.Reports), o.options.Seed)
}

func (o *oneCase) launchOne(r *execution, p picked) (*check.Launched, error) {
	launched, err := run.Await(r.ctx, func() (*check.Launched, error) { return p.Launch(r.ctx, o.device) })
	if err != nil {
		return nil, p.subject.explain(err)
	}
	run.Replay(replay).Sign(p.Case, &launched.Result)
	cases, err := translate([]result.Case{launched.Result}, p.subject)
	if err != nil {
		return nil, err
	}
	launched.Result, r.cases = cases[0], append(r.cases, cases...)
	r.printOutput(cases)
	if one := cases[0]; anyJudged(cases) {
		r.show(view.Verdict(one.Status, fmt.Sprintf("%s on %s: %s", one.Name, one.Device, launched.Trial)),
			view.Findings(cases), listings(view.Source, cases, p.subject))
	}
	return launched, nil
}

func bindShow(*pflag.FlagSet) action {
	return func(r *execution, names []string) error {
		if r.latest == nil {
			return errors.New("there are no tensors to show; %run makes them")
		}
		if len(names) == 0 {
			names = r.latest.Names
		}
		var views []view.View
		for _, name := range names {
			if r.latest.Tensors[name] == nil {
				return fmt.Errorf("the latest %%run has no tensor %q; it has %s", name, strings.Join(r.latest.Names, ", "))
			}
			views = append(views, view.Tensor(name, r.latest.Tensors[name]))
		}
		r.answer(view.Stack(views...))
		return nil
	}
}

func bindPTX(set *pflag.FlagSet) action {
	o := bindOneCase(set)
	return func(r *execution, args []string) error {
		picks, err := o.pick(r, args)
		if err != nil {
			return err
		}
		var views []view.View
		for _, p := range picks {
			text, err := p.PTX(r.ctx, o.device)
			if err != nil {
				return p.subject.explain(err)
			}
			views = append(views, view.Text(withoutLineTables(text)))
		}
		r.answer(view.Stack(slices.Compact(views)...))
		return nil
	}
}

// withoutLineTables drops what only maps PTX to the joined text of the cells, whose lines the user never sees.
func withoutLineTables(ptx string) string {
	ptx, _, _ = strings.Cut(ptx, "\t.section\t.debug")
	var kept strings.Builder
	for line := range strings.Lines(ptx) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != ".loc" && fields[0] != ".file" {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
