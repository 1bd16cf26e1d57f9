package compile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// platformMacro matches the macros that a compiler, a library or a build for another platform defines or reads.
var platformMacro = regexp.MustCompile(`^(?:NDEBUG|WIN32|WIN64)$|ROCM|(?:^|_)(?:HIP|MUSA)|` +
	`^_(?:WIN|MSC|OPENMP|GLIBCXX|GNU|CG_|CCCL|USE_MATH|FORTIFY)|^(?:CUB|CCCL|THRUST|TORCH|C10|AT|PYBIND11|Py)_|^CUDA(?:RT)?_(?:VERSION|API_|NO_|HAS_)|` +
	`^__(?i:cuda|nv|gnu|clang|intel|cplusplus|cpp_|has_|stdc|linux|unix|apple|mingw|qnx|x86|aarch|arm|avx|sse|powerpc|amd|gfx|sizeof)`)

// reach is the part of a program on which the kernels that were asked for may depend. It errs on the side of too much.
type reach struct {
	*trimmer
	used       []*part
	conditions []condition
	// names has every token of those, and of the macros that they expand.
	names map[string]bool
}

// condition is an #if in a file.
type condition struct {
	cxx.Conditional
	file *file
}

func (f *file) place(offset int) string { return fmt.Sprintf("%s:%d", f.name, f.line(offset)) }

func newReach(t *trimmer) *reach {
	r := &reach{trimmer: t, names: map[string]bool{}}
	var conditions []condition
	for _, f := range t.files {
		for _, c := range cxx.Conditionals(f.code) {
			conditions = append(conditions, condition{c, f})
		}
		if t.fragments[f.alias] {
			r.use(&part{Declaration: &cxx.Declaration{Span: cxx.Span{End: len(f.code)}}, file: f})
		}
	}
	parts := slices.DeleteFunc(slices.Clone(t.parts), func(p *part) bool { return p.state != kept || p.isKernel && !p.isTarget })
	for size := -1; size < len(r.used)+len(r.conditions); {
		size = len(r.used) + len(r.conditions)
		parts = slices.DeleteFunc(parts, func(p *part) bool { return r.needs(p) && r.use(p) })
		conditions = slices.DeleteFunc(conditions, func(c condition) bool { return r.isChosenBy(c) && r.test(c) })
	}
	return r
}

// needs takes what has no name, such as an operator or an enum, to be needed.
func (r *reach) needs(p *part) bool {
	return p.isTarget || p.Names == nil || slices.ContainsFunc(p.Names, func(name string) bool { return r.names[name] })
}

func (r *reach) use(p *part) bool {
	r.used = append(r.used, p)
	maps.Copy(r.names, r.macros.Mentions(p.text(p.Span)))
	return true
}

// isChosenBy reports whether a condition decides about code, a macro or a header that the kernels may depend on.
func (r *reach) isChosenBy(c condition) bool {
	overlaps := func(p *part) bool { return p.file == c.file && p.Start < c.End && c.Start < p.End }
	return slices.ContainsFunc(r.used, overlaps) || slices.ContainsFunc(c.Inside, func(d cxx.Directive) bool {
		return (d.Name == "define" || d.Name == "undef") && r.names[d.Macro()] || strings.Contains(d.Macro(), userAlias)
	})
}

func (r *reach) test(c condition) bool {
	r.conditions = append(r.conditions, c)
	for _, line := range c.Lines {
		maps.Copy(r.names, r.macros.Mentions(strings.Join(line.Tokens, " ")))
	}
	return true
}

// tested lists the macros whose values a condition reads, also through others, and those that it asks to be defined.
func (r *reach) tested(c condition) (read, asked []string) {
	for _, line := range c.Lines[:len(c.Lines)-1] {
		lineRead, lineAsked := line.Tested()
		expanded := slices.Sorted(maps.Keys(r.macros.Mentions(strings.Join(lineRead, " "))))
		read = append(read, identifierPattern.FindAllString(strings.Join(expanded, " "), -1)...)
		asked = append(asked, lineAsked...)
	}
	return slices.DeleteFunc(read, func(name string) bool { return name == "defined" || name == "true" || name == "false" }), asked
}
