package compile

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

// Survey says what becomes of a request's constants and macros. It is made by reading the source, with no compiler.
type Survey struct {
	// Constants has an entry for each of the request's.
	Constants map[string]Effect
	// IdleDefines are the names of -D that none of the user's files mentions, and that no library is known to read.
	IdleDefines []string
	// Missing has the user's headers that were not found.
	Missing []string
	// Names has the words that the kernels depend on, for suggestions.
	Names []string
}

// Effect is what a constant does to the kernels that were asked for.
type Effect struct {
	// IsRead is true if they may depend on its value, and IsAsked if they may depend on whether it is defined.
	IsRead, IsAsked bool
	// HiddenAt is the place of a declaration that gives them another value under its name, if there is one.
	HiddenAt string
}

// NewSurvey reads a request's source and headers. Where it cannot tell, it says that a name takes effect.
func NewSurvey(request Request) (*Survey, error) {
	kit, _ := toolkit.Find() // Without one, its headers count as missing.
	p, err := newProgram(request, kit)
	if err != nil {
		return nil, err
	}
	r := newReach(newTrimmer(p))
	s := &Survey{Constants: map[string]Effect{}}
	isBlind := p.untracked || !slices.ContainsFunc(r.used, func(p *part) bool { return p.isTarget })
	r.blankDeadBranches(request.Constants)
	for name, value := range request.Constants {
		if s.Constants[name] = r.effect(name, literal(value), strings.Join(request.Kernels, " ")); isBlind {
			s.Constants[name] = Effect{IsRead: true}
		}
	}
	mentioned := strings.Join(slices.AppendSeq(slices.Clone(request.Kernels), maps.Values(p.defines)), " ")
	for _, text := range p.originals {
		mentioned += " " + cxx.WithoutComments(text)
	}
	words := cxx.Macros{}.Mentions(mentioned)
	for name := range p.defines {
		if !words[name] && !p.untracked && !platformMacro.MatchString(name) {
			s.IdleDefines = append(s.IdleDefines, name)
		}
	}
	for name := range r.names {
		if identifierPattern.FindString(name) == name && !cxx.IsKeyword(name) {
			s.Names = append(s.Names, name)
		}
	}
	slices.Sort(s.Names)
	s.Missing = slices.DeleteFunc(p.stubs, isLibraryHeader)
	return s, nil
}

// blankDeadBranches removes the code under an #ifdef or #if of one macro that nothing defines.
func (r *reach) blankDeadBranches(constants map[string]int64) {
	for _, c := range r.conditions {
		first := c.Lines[0]
		name := strings.Trim(strings.TrimPrefix(strings.Join(first.Tokens, ""), "defined"), "()")
		_, isGiven := constants[name]
		if isGiven || r.macros[name] != nil || identifierPattern.FindString(name) != name || platformMacro.MatchString(name) || name == "true" {
			continue
		}
		dead := cxx.Span{Start: first.End, End: c.Lines[1].Start}
		if first.Name == "ifndef" {
			dead = cxx.Span{Start: c.Lines[1].End, End: c.End}
		}
		code := []byte(c.file.code)
		cxx.Blank(code, c.file.code, dead)
		c.file.code = string(code)
	}
}

// effect follows a constant through the kernels, which are named as given.
func (r *reach) effect(name, value, kernels string) (e Effect) {
	arguments := cxx.Macros{}.Mentions(kernels)
	e.IsRead = arguments[name]
	// namesake is a declaration that counts against the constant only if nothing reads that.
	namesake := ""
	for _, p := range r.used {
		code, isHidden := p.text(p.Span), false
		if strings.HasPrefix(code, "static_assert") {
			continue
		}
		for _, o := range cxx.Occurrences(code, name, r.macros) {
			place, own := p.file.place(p.Start+o.At), code[o.Value.Start:o.Value.End]
			switch {
			case o.Role == cxx.Use:
				e.IsRead = e.IsRead || !isHidden
			case o.Role == cxx.Constant:
				isHidden = !isLiteral(own) && !strings.Contains(own, agreementPrefix)
			case o.Role == cxx.Variable && own != value && (own != "" || o.IsConstexpr) && !isRunTime(code, o):
				e.HiddenAt = place
			case o.Role == cxx.Variable && own == "" && p.Kind == cxx.Function,
				o.Role == cxx.Parameter && own != "" && own != value && isLiteral(own) && own != "0":
				namesake = place
			case o.Role != cxx.TemplateParameter || arguments[name] || arguments[value] || own == value:
			case p.isTarget:
				e.HiddenAt = place
			case !r.names[value]:
				namesake = place
			}
		}
		for _, d := range cxx.Directives(code) {
			e.IsRead = e.IsRead || d.Name == "pragma" && r.macros.Mentions(strings.Join(d.Tokens, " "))[name]
		}
	}
	for _, c := range r.conditions {
		read, asked := r.tested(c)
		_, isDefault := c.Default()
		e.IsRead = e.IsRead || slices.Contains(read, name)
		e.IsAsked = e.IsAsked || slices.Contains(asked, name) && !isDefault
	}
	if !e.IsRead {
		e.HiddenAt = cmp.Or(e.HiddenAt, namesake)
	}
	return e
}

// Files lists the paths of a request's source, its libraries and every header of the user's that they may include.
// Where a macro names a header, that is every header in the folders that are searched.
func Files(request Request) ([]string, error) {
	p, err := newProgram(request, nil)
	if err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(p.originals))
	for _, folder := range p.searched() {
		entries, _ := os.ReadDir(folder) // The compiler reports one that it cannot read.
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); headerPattern.MatchString(path) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

var headerPattern = regexp.MustCompile(`\.(?:h|hh|hpp|hxx|cuh?|inl|inc|def|[it]pp)$`)
