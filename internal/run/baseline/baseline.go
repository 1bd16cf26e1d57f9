// Package baseline tells the findings that an earlier run also had from new ones.
package baseline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
)

// Baseline has the findings of an earlier run, by case.
type Baseline map[caseKey]*record

// caseKey has no device, since a fault stays the same on another.
type caseKey struct{ kernel, axes string }

type record struct {
	findings []result.Finding
	// faultyCode has the digests of the kernel's code with which it was at fault.
	faultyCode []string
}

func keyOf(c *result.Case) caseKey {
	// The same file may be named in several ways.
	kernel := c.Kernel
	if name, ok := strings.CutPrefix(c.Kernel, c.File); ok {
		file, _ := filepath.Abs(c.File)
		kernel = file + name
	}
	// JSON replaces the bytes of a name that are not UTF-8, as this conversion does.
	return caseKey{string([]rune(kernel)), fmt.Sprint(c.Axes)}
}

func codeOf(c *result.Case) string {
	if c.Search == nil {
		return ""
	}
	return c.Search.Code
}

// Of gathers the faults of a report, those that it knew already included.
func Of(report *result.Report) Baseline {
	b := Baseline{}
	for i := range report.Cases {
		c := &report.Cases[i]
		if len(c.Findings) == 0 {
			continue
		}
		key := keyOf(c)
		if b[key] == nil {
			b[key] = &record{}
		}
		r := b[key]
		r.findings = append(r.findings, c.Findings...)
		isFault := func(f result.Finding) bool { return !f.Warning || f.Known }
		if code := codeOf(c); code != "" && slices.ContainsFunc(c.Findings, isFault) {
			r.faultyCode = append(r.faultyCode, code)
		}
	}
	return b
}

// Knows reports whether a fault of a case is no news. The case's own findings are the known faults of the same launch.
func (b Baseline) Knows(c *result.Case, f result.Finding) bool {
	r := b[keyOf(c)]
	switch {
	case r == nil:
		return false
	case r.has(f, c.Findings):
		return true
	case len(r.faultyCode) == 0:
		// Nothing shows that the kernel has changed, and a fault can spoil the values that follow it.
		return len(c.Findings) > 0 && (f.Line == 0 || f.Kind == result.Uninitialised)
	}
	// The earlier search ended at its first fault, so any other of the same code was there already.
	return slices.Contains(r.faultyCode, codeOf(c))
}

// has counts the lines that have the same code, so that a copy of a known line is new.
func (r *record) has(f result.Finding, earlier []result.Finding) bool {
	lines := func(findings []result.Finding) map[int]bool {
		lines := map[int]bool{}
		for _, known := range findings {
			if covers(known, f) {
				lines[known.Line] = true
			}
		}
		return lines
	}
	taken := lines(earlier)
	delete(taken, f.Line)
	return len(taken) < len(lines(r.findings))
}

// covers goes by no line number or message, since those change while the fault stays.
func covers(known, f result.Finding) bool {
	code := func(f result.Finding) string {
		code, _, _ := strings.Cut(f.Source, "//")
		return strings.Join(strings.Fields(code), "")
	}
	// One missing barrier is a race within a warp or between warps, as the size decides.
	isRace := func(f result.Finding) bool { return f.Kind == result.Race || f.Kind == result.WarpLockstep }
	return (known.Kind == f.Kind || isRace(known) && isRace(f)) && code(known) == code(f) && (f.Line > 0 || !isPlainer(f.Trigger, known.Trigger))
}

// isPlainer reports whether shrinking would have gone on from a known trigger to another. A fault with no line of its
// own that shows there is then a new one.
func isPlainer(t, known *result.Trigger) bool {
	if t == nil || known == nil {
		return false
	}
	sizes, err := fixtures.ParseShape(t.Shape)
	knownSizes, knownErr := fixtures.ParseShape(known.Shape)
	if err != nil || knownErr != nil || len(sizes) != len(knownSizes) {
		return false
	}
	for axis, size := range sizes {
		if size > knownSizes[axis] {
			return false
		}
	}
	usual := func(value, known, plainest string) bool { return value == known || value == plainest }
	return usual(t.Input, known.Input, string(fixtures.Normal)) && usual(t.Layout, known.Layout, string(fixtures.Contiguous)) &&
		(2*sizes.Len() <= knownSizes.Len() || t.Input != known.Input || t.Layout != known.Layout)
}
