package compile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// trimmer decides which of the user's declarations NVRTC sees, which takes no host code.
//
// All that is marked for the device stays, but for kernels that were not asked for. The rest stays only where
// device code names it. What still does not compile is given up in repair.go.
type trimmer struct {
	files  []*file
	macros cxx.Macros
	// parts has the declarations outside classes, and byName those of them that are not host code.
	parts  []*part
	byName map[string][]*part
	// fragments has the aliases of the files that are included inside a declaration.
	fragments map[string]bool
	// mentioned has every token of the parts that are kept.
	mentioned map[string]bool
}

type state uint8

const (
	unneeded state = iota
	kept
	hollowed // only declared, so that a use is an error and no other overload or template stands in
	removed
)

// part is a declaration in a file.
type part struct {
	*cxx.Declaration
	file    *file
	members []*part
	state   state
	// isTarget is true for a kernel that was asked for.
	isDevice, isKernel, isTarget bool
	// isChoice is true for what may be an overload or a specialisation that device code picks: without it, it would pick another.
	isChoice bool
	// errors are those for which it was given up.
	errors string
}

func (p *part) text(span cxx.Span) string { return p.file.code[span.Start:span.End] }

func (p *part) isSpecialisation() bool { return p.Kind == cxx.Class && p.Arguments != cxx.Span{} }

func newTrimmer(p *program) *trimmer {
	t := &trimmer{
		files: p.files, macros: cxx.Macros{}, byName: map[string][]*part{}, fragments: map[string]bool{}, mentioned: map[string]bool{},
	}
	for name, value := range p.defines {
		t.macros.Read("#define " + name + " " + value)
	}
	if p.isTorch {
		t.macros.Read(cxx.WithoutComments(ownHeaders()[torchHeader]))
	}
	for _, f := range p.files {
		f.code = cxx.WithoutComments(f.text)
		t.macros.Read(f.code)
	}
	t.split()
	wanted := t.macros.Mentions(strings.Join(p.Kernels, " "))
	for _, part := range t.parts {
		part.isTarget = part.isKernel && (len(p.Kernels) == 0 || t.defines(part, wanted))
		if part.state == unneeded && t.isRoot(part) {
			t.keep(part)
		}
	}
	t.mention(wanted)
	return t
}

var aliasPattern = regexp.MustCompile(userAlias + `\d+`)

func (t *trimmer) split() {
	for _, f := range t.files {
		for _, d := range cxx.Split(f.code, t.macros) {
			part := t.newPart(f, d)
			t.parts = append(t.parts, part)
			for _, alias := range aliasPattern.FindAllString(part.text(d.Span), -1) {
				t.fragments[alias] = true
			}
		}
	}
	// A file that is included inside a declaration holds statements or values, and is left whole.
	t.parts = slices.DeleteFunc(t.parts, func(p *part) bool { return t.fragments[p.file.alias] })
	for _, part := range t.parts {
		for _, name := range part.Names {
			if part.state != removed {
				t.byName[name] = append(t.byName[name], part)
			}
		}
	}
	for _, f := range t.files {
		if t.fragments[f.alias] {
			t.mention(t.macros.Mentions(f.code))
		}
	}
}

func (t *trimmer) newPart(f *file, d *cxx.Declaration) *part {
	p := &part{Declaration: d, file: f}
	head := d.Span
	if d.Kind == cxx.Function && d.Body != (cxx.Span{}) {
		head.End = d.Body.Start
	}
	marks := t.macros.Mentions(p.text(head))
	p.isKernel = marks["__global__"] && d.Kind != cxx.Class
	p.isDevice = marks["__global__"] || marks["__device__"] || marks["__constant__"] || marks["__shared__"] || marks["__managed__"]
	p.isChoice = p.isDevice || p.isSpecialisation() || d.Kind == cxx.Function && marks["constexpr"] ||
		marks["template"] && (d.Kind == cxx.Other && marks["="] || d.Kind == cxx.MacroCall && marks["struct"])
	if !p.isDevice && !marks["constexpr"] && t.isHost(p, marks) {
		p.state = removed
	}
	for _, member := range d.Members {
		m := t.newPart(f, member)
		m.state = max(m.state, kept)
		p.members = append(p.members, m)
	}
	return p
}

// isHost reports whether a declaration without marks for the device is sure to be host code.
// Other functions may be marked through a macro that is not known here, or rely on NVRTC's taking them for the device.
func (t *trimmer) isHost(p *part, marks map[string]bool) bool {
	switch p.Kind {
	case cxx.Function:
		return marks["__host__"] || p.Qualified || slices.Contains(p.Names, "main") || t.macros.Mentions(p.text(p.Body))["<<<"]
	case cxx.MacroCall:
		return marks["<<<"] || p.Body != cxx.Span{}
	}
	return false
}

// defines reports whether a kernel may be among those named.
func (t *trimmer) defines(kernel *part, wanted map[string]bool) bool {
	names := kernel.Names
	if kernel.Kind == cxx.MacroCall {
		names = cxx.SplitList(strings.Trim(kernel.text(kernel.Arguments), "()"))
	}
	return names == nil || slices.ContainsFunc(names, func(name string) bool { return wanted[name] })
}

// isRoot reports whether a part may matter though none of the user's code names it, as when a library does.
func (t *trimmer) isRoot(p *part) bool {
	switch {
	case p.Names == nil || p.isTarget:
		return true
	case p.isSpecialisation():
		return !slices.ContainsFunc(t.byName[p.Names[0]], func(other *part) bool { return !other.isSpecialisation() })
	}
	return p.isDevice && !p.isKernel && p.Kind != cxx.Class
}

func (t *trimmer) keep(p *part) {
	p.state = kept
	t.mention(t.macros.Mentions(p.text(p.Span)))
}

// mention keeps all that has one of the names, and reports whether any of it is new.
func (t *trimmer) mention(names map[string]bool) (grew bool) {
	for name := range names {
		if t.mentioned[name] {
			continue
		}
		t.mentioned[name] = true
		for _, p := range t.byName[name] {
			if p.state == unneeded {
				t.keep(p)
				grew = true
			}
		}
	}
	return grew
}

// reachable is the set of tokens to which names lead from the kernels that were asked for.
func (t *trimmer) reachable() map[string]bool {
	seen, visited := map[string]bool{}, map[*part]bool{}
	pending := slices.DeleteFunc(slices.Clone(t.parts), func(p *part) bool { return !p.isTarget })
	for i := 0; i < len(pending); i++ {
		if p := pending[i]; !visited[p] {
			visited[p] = true
			for name := range maps.Keys(t.macros.Mentions(p.text(p.Span))) {
				if !seen[name] {
					seen[name], pending = true, append(pending, t.byName[name]...)
				}
			}
		}
	}
	return seen
}

// hostMark has a group where __host__ is the macro that a directive is about.
var hostMark = regexp.MustCompile(`((?:def|define|defined)[\s(]+)?\b__host__\b`)

// texts returns the user's files by alias, with spaces for what is left out, so that lines and columns stay true.
func (t *trimmer) texts() map[string]string {
	edited := map[*file][]byte{}
	for _, f := range t.files {
		edited[f] = []byte(f.text)
	}
	for _, p := range t.parts {
		p.apply(edited[p.file])
	}
	texts := map[string]string{}
	for f, text := range edited {
		// All that is left is for the device, and NVRTC refuses the mark on a variable, where nvcc only warns.
		for _, mark := range hostMark.FindAllStringSubmatchIndex(f.code, -1) {
			if mark[2] < 0 {
				copy(text[mark[0]:], strings.Repeat(" ", len("__host__")))
			}
		}
		texts[f.alias] = named(f.name, string(text))
	}
	return texts
}

func (p *part) apply(text []byte) {
	switch p.state {
	case kept:
		for _, member := range p.members {
			member.apply(text)
		}
	case hollowed:
		cxx.Blank(text, p.file.code, p.Body)
		if p.Kind == cxx.Function {
			text[p.Body.End-1] = ';'
		}
	default:
		cxx.Blank(text, p.file.code, p.Span)
	}
}
