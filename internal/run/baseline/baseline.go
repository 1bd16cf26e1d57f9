// Package baseline tells the findings that an earlier run also had from new ones.
package baseline

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/directive"
)

// Baseline has the findings of an earlier run, by case.
type Baseline map[caseKey]*record

// caseKey has no device, since a fault stays the same on another.
type caseKey struct{ kernel, axes string }

type record struct {
	findings []result.Finding
	// faultyCode has the digests of the kernel's code with which it was at fault.
	faultyCode []string
	// controls are shapes at which its values were right.
	controls []string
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
		if c.Search != nil {
			r.controls = append(r.controls, c.Search.Controls...)
		}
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
	case slices.Contains(r.faultyCode, codeOf(c)):
		// The earlier search ended at its first fault, so any other of the same code was there already.
		return true
	case f.Line == 0 && r.wasRightAt(f.Trigger):
		return false
	case r.has(f, c.Findings):
		return true
	}
	// Where nothing shows that the kernel has changed, a known fault may have spoilt the values that follow it.
	return len(r.faultyCode) == 0 && len(c.Findings) > 0 && (f.Line == 0 || f.Kind == result.Uninitialised)
}

func (r *record) wasRightAt(t *result.Trigger) bool {
	return t != nil && slices.Contains(r.controls, t.Shape) &&
		t.Input == string(fixtures.Normal) && t.Layout == string(fixtures.Contiguous) && len(t.Set) == 0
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

// isPlainer reports whether the earlier search would have shown a trigger in place of the one that it did, had the
// fault been there. A fault with no line of its own is then a new one.
func isPlainer(t, known *result.Trigger) bool {
	if t == nil || known == nil {
		return false
	}
	sizes, err := fixtures.ParseShape(t.Shape)
	knownSizes, knownErr := fixtures.ParseShape(known.Shape)
	if err != nil || knownErr != nil {
		return false
	}
	isExtreme := func(t *result.Trigger) bool { return directive.IsExtreme(fixtures.Family(t.Input)) }
	if isExtreme(known) && !isExtreme(t) || len(known.Set) > 0 && len(t.Set) == 0 {
		return true
	}
	usual := func(value, known, plainest string) bool { return value == known || value == plainest }
	if !usual(t.Input, known.Input, string(fixtures.Normal)) || !usual(t.Layout, known.Layout, string(fixtures.Contiguous)) {
		return false
	}
	return 2*sizes.Len() <= knownSizes.Len() || sizes.Len() <= knownSizes.Len() && (t.Input != known.Input || t.Layout != known.Layout)
}
