package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

var (
	quotedName = regexp.MustCompile(`"(\w+)"`)
	// What a missing header causes. The name, where the compiler gives one, is the last group.
	missingName = regexp.MustCompile(`identifier "(\w+)" is undefined|has no member "(\w+)"|name followed by "::"`)
	// These are faults of the file, or clashes with a stand-in, and never host code.
	beyondRepair = regexp.MustCompile(`^static assertion failed|^#error|has already been defined`)
	externalCall = regexp.MustCompile(`(?m)^\.extern \.func\s+(?:\([^)]*\)\s*)?([\w$]+)`)
	suppliedCall = regexp.MustCompile(`^(?:vprintf|malloc|free|__assertfail|_*cuda\w+)$`)
)

// repair gives up what the errors lie in, unless the kernel could then mean something else. It reports whether to try again.
func (t *trimmer) repair(errors []diagnostic) bool {
	quoted := map[string]bool{}
	for _, e := range errors {
		for _, match := range quotedName.FindAllStringSubmatch(e.message, -1) {
			quoted[match[1]] = true
		}
	}
	if t.mention(quoted) { // The preprocessor pasted a name together.
		return true
	}
	reachable, next := t.reachable(), map[*part]state{}
	for _, e := range errors {
		for _, p := range locate(t.parts, e) {
			// An error may only follow from an earlier one, so what a kernel may need waits for the next attempt.
			if len(next) > 0 && next[p] == unneeded && p.mayBeNeeded(reachable) && !p.takesMissingType(e) {
				continue
			}
			if state := cmp.Or(next[p], p.retreat(e, reachable)); state != p.state {
				next[p], p.errors = state, p.errors+e.text
			}
		}
	}
	for p, state := range next {
		p.state = state
	}
	return len(next) > 0
}

func (p *part) mayBeNeeded(reachable map[string]bool) bool {
	return p.Names == nil && p.isChoice || slices.ContainsFunc(p.Names, func(name string) bool { return reachable[name] })
}

// locate returns the declarations on an error's line: member functions where it lies in one, and else whole classes,
// whose layout must not change.
func locate(parts []*part, e diagnostic) []*part {
	var found []*part
	for _, p := range parts {
		if p.state != kept && p.state != hollowed || p.file.name != e.file || !p.file.covers(p.Span, e.line) {
			continue
		}
		inner := locate(p.members, e)
		if p.state == kept && inner != nil && !slices.ContainsFunc(inner, func(m *part) bool { return m.Kind != cxx.Function }) {
			found = append(found, inner...)
		} else {
			found = append(found, p)
		}
	}
	return found
}

// retreat is the state that may cure an error, or the present one if none may.
func (p *part) retreat(e diagnostic, reachable map[string]bool) state {
	switch {
	case p.isTarget || p.Kind == cxx.Unfinished:
		return p.state
	case beyondRepair.MatchString(e.message) && (p.isDevice || p.Kind != cxx.Function):
		return p.state
	case p.state == kept && p.Body != cxx.Span{} && p.Kind != cxx.Other && p.file.covers(p.Body, e.line):
		return hollowed
	case p.isKernel || !p.isChoice || p.takesMissingType(e) || p.Names != nil && !p.mayBeNeeded(reachable):
		return removed
	}
	return p.state
}

// takesMissingType reports whether an overload or a specialisation is for a type that no kernel can have here.
func (p *part) takesMissingType(e diagnostic) bool {
	match := missingName.FindStringSubmatch(e.message)
	if match == nil || !p.file.covers(p.Arguments, e.line) {
		return false
	}
	name := match[1] + match[2]
	if name == "" {
		name = "::"
	}
	return cxx.Macros{}.Mentions(p.text(p.Arguments))[name]
}

// callsHollow reports whether PTX calls a function whose body may have been given up.
func (t *trimmer) callsHollow(ptx string) bool {
	for _, match := range externalCall.FindAllStringSubmatch(ptx, -1) {
		if !suppliedCall.MatchString(match[1]) && givenUp(t.parts) != nil {
			return true
		}
	}
	return false
}

func givenUp(parts []*part) (found []*part) {
	for _, p := range parts {
		if p.errors != "" {
			found = append(found, p)
		}
		found = append(found, givenUp(p.members)...)
	}
	return found
}

// causes has the errors of what was given up and may be needed, which explain the errors that followed.
func (t *trimmer) causes() string {
	var text strings.Builder
	reachable := t.reachable()
	for _, p := range givenUp(t.parts) {
		if p.mayBeNeeded(reachable) {
			text.WriteString(p.errors)
		}
	}
	return text.String()
}

// omitted has the place of each piece of device code that was given up.
func (t *trimmer) omitted() []string {
	var places []string
	for _, p := range givenUp(t.parts) {
		if p.isChoice {
			places = append(places, fmt.Sprintf("%s:%d", p.file.name, p.file.line(p.Start)))
		}
	}
	return slices.Compact(places)
}

func (t *trimmer) hasKernel() bool {
	return slices.ContainsFunc(t.parts, func(p *part) bool { return p.isKernel })
}
