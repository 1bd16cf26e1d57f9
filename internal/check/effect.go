package check

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

// What the user asks for must take effect. A directive's own constant must reach its kernel. An option is for all the
// files of a run, and must reach one of their kernels.

// LeftOut names the kernels of the case's file that have no directive.
func (c *Case) LeftOut() []string { return c.directive.LeftOut }

// Files lists a file, its references, the libraries and every header of the user's that they may include. It needs no toolkit.
func Files(path string, options Options) []string {
	files := sourceFiles(path, options)
	text, _ := directive.ReadFile(path) // Listing the cases reports it.
	for _, f := range directive.FunctionsIn(directive.Input{File: path, Text: text, Set: options.Set}) {
		if f.IsPython() {
			files = append(files, f.File)
		} else {
			files = append(files, sourceFiles(f.File, options)...)
		}
	}
	return files
}

func sourceFiles(path string, options Options) []string {
	text, err := directive.ReadFile(path)
	if err != nil || directive.IsCompiled(path) {
		return []string{path}
	}
	paths, err := compile.Files(compile.Request{Name: path, Source: text, IncludePaths: options.IncludePaths, Libraries: options.Libraries})
	if err != nil {
		return []string{path}
	}
	return paths
}

// VerifyOptions returns an error if an option of a run has no effect on any of its cases. It compiles nothing.
func VerifyOptions(cases []*Case) error {
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *Case) bool { return c.subject == nil })
	if len(cases) == 0 {
		return nil
	}
	options := cases[0].options
	for _, dtype := range options.DTypes {
		if !slices.ContainsFunc(cases, func(c *Case) bool { return c.dtype == dtype }) {
			return fmt.Errorf("--dtype %v has no effect, since no kernel lists it in its dtypes", dtype)
		}
	}
	if err := compile.CheckIncludePaths(options.IncludePaths); err != nil {
		return fmt.Errorf("-I: %w", err)
	}
	cases = slices.CompactFunc(cases, func(a, b *Case) bool { return a.directive == b.directive })
	var effects []*effect
	for _, c := range cases {
		e, err := newEffect(c.directive, c.text, options)
		if err != nil {
			return nil //nolint:nilerr // The case is not judged, and says why.
		}
		effects = append(effects, e)
	}
	return errors.Join(verifyCompilerOptions(effects, options), verifySetConstants(effects))
}

func verifyCompilerOptions(effects []*effect, options Options) error {
	sources := slices.DeleteFunc(slices.Clone(effects), func(e *effect) bool { return directive.IsCompiled(e.File) })
	if options.Against != "" && !directive.IsCompiled(options.Against) {
		text := options.AgainstText
		if text == "" {
			text, _ = directive.ReadFile(options.Against) // The cases report a file that cannot be read.
		}
		old, err := newEffect(&directive.Directive{File: options.Against}, text, options)
		if err != nil {
			return nil //nolint:nilerr // As above.
		}
		sources = append(sources, old)
	}
	if len(sources) == 0 {
		if options.FastMath || len(options.Defines)+len(options.IncludePaths)+len(options.Libraries) > 0 {
			return errors.New("-I, -D, --link and --fast-math have no effect on PTX or a cubin, which is compiled already")
		}
		return nil
	}
	for _, name := range sources[0].survey.IdleDefines {
		if !slices.ContainsFunc(sources, func(e *effect) bool { return !slices.Contains(e.survey.IdleDefines, name) }) {
			return fmt.Errorf("-D %s has no effect, since no source or header mentions it%s", name, sources[0].advice(name))
		}
	}
	return nil
}

func verifySetConstants(effects []*effect) error {
	for _, e := range effects {
		for _, constant := range e.Constants {
			reaches := func(other *effect) bool {
				return slices.ContainsFunc(other.Constants, func(c directive.Constant) bool { return c.Name == constant.Name && !other.isIdle(c) })
			}
			if constant.IsSet && !slices.ContainsFunc(effects, reaches) {
				return fmt.Errorf("--set %w", e.idleError(constant))
			}
		}
	}
	return nil
}

// verifyConstants returns an error if a directive's kernel would not see the values of one of its constants.
func verifyConstants(d *directive.Directive, text string, options Options) error {
	if len(d.Constants) == 0 {
		return nil
	}
	e, err := newEffect(d, text, options)
	if err != nil {
		return nil //nolint:nilerr // It comes again when the case is compiled.
	}
	for _, c := range d.Constants {
		switch on := e.survey.Constants[c.Name]; {
		case on.HiddenAt != "":
			return fmt.Errorf("%s: %s has no effect on the kernel, which declares its own %[2]s at %s; "+
				"make that constexpr, or if it is a template's parameter, pass %[2]s to it", d.Place(), c.Name, on.HiddenAt)
		case on.IsAsked && !on.IsRead && (len(c.Values) != 1 || c.Values[0] == 0):
			return fmt.Errorf("%s: the value of %s has no effect, since the source only asks whether it is defined; test it with #if %[2]s", d.Place(), c.Name)
		case !c.IsSet && e.isIdle(c):
			return fmt.Errorf("%s: %w", d.Place(), e.idleError(c))
		}
	}
	return nil
}

// verifyBounds returns an error if a directive sets the bounds of values that nothing compares.
func verifyBounds(d *directive.Directive, options Options) error {
	const remedy = "has no effect, since the directive has only shapes; add steps or ref to compare the values"
	switch {
	case d.Op.References != nil || d.Op.Function != nil || d.Function != nil || options.define != nil:
	case d.Accumulator != 0:
		return fmt.Errorf("%s: acc %s", d.Place(), remedy)
	case len(d.Tolerances) > 0 && options.Against == "":
		return fmt.Errorf("%s: tol %s", d.Place(), remedy)
	}
	return nil
}

// effect is what a directive's constants and the options do to its kernel.
type effect struct {
	*directive.Directive
	survey *compile.Survey
}

func newEffect(d *directive.Directive, text string, options Options) (*effect, error) {
	if directive.IsCompiled(d.File) || len(d.Constants)+len(options.Defines) == 0 {
		return &effect{d, &compile.Survey{}}, nil
	}
	compiler := options.compiler()
	compiler.Kernel, compiler.Constants = d.Kernel, map[string]int64{}
	for _, c := range d.Constants {
		// A source may repeat a constant's only value, but no value of its own can stand for several.
		compiler.Constants[c.Name] = math.MinInt64
		if len(c.Values) == 1 {
			compiler.Constants[c.Name] = c.Values[0]
		}
	}
	request, err := launch.NewSource(d.File, text, false).Request(compiler)
	if err != nil {
		return nil, err
	}
	survey, err := compile.NewSurvey(request)
	return &effect{d, survey}, err
}

func (e *effect) isIdle(c directive.Constant) bool {
	on := e.survey.Constants[c.Name]
	return !c.InLaunch && !on.IsRead && !on.IsAsked
}

func (e *effect) idleError(c directive.Constant) error {
	return fmt.Errorf("%s has no effect, since neither the kernel nor its launch uses it%s", c.Name, e.advice(c.Name))
}

func (e *effect) advice(name string) string {
	others := slices.DeleteFunc(slices.Clone(e.survey.Names), func(other string) bool { return other == name })
	if nearest := directive.Nearest(name, others); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	if len(e.survey.Missing) > 0 {
		return fmt.Sprintf("; if %s does, give its folder with -I", strings.Join(e.survey.Missing, " or "))
	}
	return ""
}
