package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/golden"
	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/judge"
)

// listGolden returns, for each saved case, the cases of the source that have its dtype.
func listGolden(name, text string, options Options) (all []*Case, err error) {
	if len(options.Shapes)+len(options.Inputs) > 0 || options.Against != "" {
		return nil, errors.New("--golden gives the shapes, the inputs and the expected outputs, so it does not go with --shape, --input or --against")
	}
	saved, err := golden.Open(options.Golden)
	if err != nil {
		return nil, fmt.Errorf("--golden: %w", err)
	}
	for _, one := range saved {
		options.Golden, options.define = one.Paths, one.Define
		cases, err := ListSource(name, text, options)
		if err != nil && strings.Contains(err.Error(), "unknown name") {
			err = fmt.Errorf("%w (%s has %s)", err, one.Path(), one.Listing())
		}
		if err != nil {
			return nil, err
		}
		for _, c := range cases {
			if c.saved, err = one.Fit(c.directive.Op, c.directive.DTypes); err != nil && c.chosen {
				err = fmt.Errorf("%w; if the case is for another of the file's kernels, choose that with --set kernel=NAME", err)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.directive.Place(), err)
			}
			if c.saved.DType == c.dtype {
				c.Name, c.Axes["golden"] = fmt.Sprintf("%s golden=%s]", strings.TrimSuffix(c.Name, "]"), one.Path()), one.Path()
				all = append(all, c)
			}
		}
	}
	return all, nil
}

// goldenRun stands in for a search: it runs a saved case, in each layout that is asked for.
type goldenRun struct {
	*search
	// judges says, for each output, what it is compared with.
	judges []string
}

func (g *goldenRun) run(r *result.Case) {
	g.progress("compiling")
	g.rig.maxWork = thoroughEffort.maxWork
	trials, kernel, err := g.start()
	if errors.Is(err, errUnclaimed) {
		r.Status, r.Reason = result.Skip, err.Error()
		return
	}
	g.halt(err)
	for _, t := range trials {
		if g.progress("saved case"); !g.over() {
			g.commit(g.try(t))
		}
	}
	if len(g.tooSlow) > 0 {
		g.halt(fmt.Errorf("%s takes too long on this device; save a smaller case", g.c.saved.Path()))
	}
	g.conclude(r)
	if kernel != nil {
		r.Search, r.Compiler = g.summary(kernel), kernel.Compiler
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Details, f.Replay = append(f.Details, g.tensors()), r.Replay
		if f.Kind == result.Mismatch {
			f.Details = append(f.Details, g.judges...)
		}
	}
}

func (g *goldenRun) start() ([]trial, *variant, error) {
	for name, value := range g.Numbers {
		g.define(name, func(trial) int64 { return value })
	}
	trials, err := g.plan()
	if err != nil {
		return nil, nil, err
	}
	kernel, err := g.variant(trials[0])
	if err == nil {
		err = cmp.Or(g.checkPointers(kernel), g.load())
	}
	if err != nil {
		return nil, nil, err
	}
	return trials, kernel, nil
}

func (g *goldenRun) plan() (trials []trial, err error) {
	if g.only != nil {
		return []trial{*g.only}, nil
	}
	saved := g.c.saved
	sizes := saved.Sizes
	if g.Numbers != nil {
		sizes = golden.Fold(g.Op.ShapeOf(g.Op.Tensors()[0], nil), g.rank())
	}
	layouts := g.c.options.Layouts
	if len(layouts) == 0 {
		layouts = []fixtures.Layout{fixtures.Contiguous, fixtures.Layout(saved.Metadata[golden.LayoutKey])}
	}
	for _, p := range g.placements {
		if t := (trial{sizes: sizes, family: golden.Family, place: p}); !p.far && slices.Contains(layouts, p.layout) && g.claims(t) {
			trials = append(trials, t)
		}
	}
	if trials == nil && g.space.err == nil {
		return nil, fmt.Errorf("%w: shape %v in the layouts %v; %s", errUnclaimed, sizes, slices.DeleteFunc(slices.Clone(layouts), func(l fixtures.Layout) bool { return l == "" }), g.claim())
	}
	return trials, g.space.err
}

// load gives the search the saved inputs, and an operation whose references are the saved outputs.
func (g *goldenRun) load() error {
	data, err := g.c.saved.Load(g.Scalars)
	if err != nil {
		return err
	}
	d := *g.Directive
	d.Scalars, d.Families = data.Scalars, []fixtures.Family{golden.Family}
	g.Directive, g.given = &d, data.Inputs
	references := make([]*fixtures.Reference, len(data.Outputs))
	if g.Op.References != nil && g.judgesValues(g.c.saved.Sizes) {
		if references, err = g.referencesFor(g.c.saved.Sizes, data.Inputs); err != nil {
			return err
		}
	}
	for i, name := range g.Op.Outputs {
		if references[i], err = g.reference(name, data.Outputs[i], references[i]); err != nil {
			return err
		}
	}
	d.Op.Longest = 0
	d.Op.References = func([]*fixtures.Tensor, map[string]float64) []*fixtures.Reference { return references }
	return nil
}

// reference chooses what judges an output. A saved one has rounding errors of its own, which must not count against
// the kernel: where it is just another honest result of the operation, the exact result stands for it.
func (g *goldenRun) reference(name string, saved *fixtures.Tensor, exact *fixtures.Reference) (*fixtures.Reference, error) {
	say := func(format string, args ...any) {
		g.judges = append(g.judges, name+" against "+fmt.Sprintf(format, args...))
	}
	if saved == nil && exact == nil {
		return nil, fmt.Errorf("%s has no %s, and %s has no reference at this size", g.c.saved.Path(), name, g.Op.Name)
	}
	if saved == nil {
		say("the exact %s, since the file has no expected %s", g.Op.Name, name)
		return exact, nil
	}
	if _, hasTolerance := g.Tolerances.Lookup(g.Op.Name, saved.DType); exact == nil || hasTolerance {
		say("the saved values")
		return fixtures.Values(saved), nil
	}
	c, err := judge.Compare(saved, exact, judge.Rule{})
	switch {
	case err != nil:
		return nil, err
	case c.OK():
		say("the exact %s, which the saved values agree with", g.Op.Name)
		return exact, nil
	}
	say("the saved values, though they are themselves outside the default bound for %s", g.Op.Name)
	return fixtures.Values(saved), nil
}

var qualifiers = regexp.MustCompile(`\b(?:const|volatile|restrict|__restrict(?:__)?|unsigned)\b|\*`)

// checkPointers refuses a tensor of NumPy's float64 or int64, say, where the kernel plainly takes another width.
func (g *goldenRun) checkPointers(k *variant) error {
	for i, param := range g.parameters(k) {
		if g.Numbers == nil || i >= len(g.Args) || g.Args[i].Kind != directive.TensorArg {
			continue
		}
		name := g.Args[i].Name
		has := g.Op.Operands[name].DType
		takes, err := fixtures.ParseDType(qualifiers.ReplaceAllString(param.Type, ""))
		// Bytes are often packed into words, and words passed as bytes.
		if err == nil && takes != has && takes.IsFloat() == has.IsFloat() && min(takes.Size(), has.Size()) > 1 {
			return fmt.Errorf("%s: %s is %v, but parameter %d of the kernel is %s; save it as %v", g.c.saved.Path(), name, has, i+1, param.Type, takes)
		}
	}
	return nil
}

// parameters come from the kernel's symbol, or from the source if that is a plain C name.
func (g *goldenRun) parameters(k *variant) []cxx.Param {
	if signature, ok := cxx.Demangle(k.Entry.Name); ok || directive.IsPTX(g.File) {
		return signature.Params
	}
	named := slices.DeleteFunc(cxx.Kernels(cxx.WithoutComments(g.c.text), nil), func(other cxx.Kernel) bool { return other.Name != k.Entry.Name })
	if len(named) != 1 {
		return nil
	}
	return named[0].Params
}

func (g *goldenRun) tensors() string {
	var list []string
	for _, o := range g.operands {
		list = append(list, fmt.Sprintf("%s %v %v", o.name, o.dtype, g.Op.ShapeOf(o.name, g.c.saved.Sizes)))
	}
	for _, name := range slices.Sorted(maps.Keys(g.Scalars)) {
		list = append(list, fmt.Sprintf("%s=%g", name, g.Scalars[name]))
	}
	return g.c.saved.Path() + ": " + join(list)
}

func (g *goldenRun) summary(kernel *variant) *result.Search {
	g.planner = &planner{first: kernel}
	summary := &result.Search{
		Trials: g.trials, Elements: g.compared(), Entry: kernel.Entry.Name, Lines: g.lines(),
		NotTried: []string{"any other shapes and values than those saved"},
	}
	if g.trials > 0 {
		summary.Tried = slices.Concat([]string{g.tensors()}, g.judges, []string{"layouts: " + join(g.triedLayouts())})
	}
	return summary
}
