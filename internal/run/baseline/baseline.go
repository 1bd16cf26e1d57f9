// Package baseline tells the findings that an earlier run also had from new ones.
package baseline

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// Baseline counts the findings of an earlier run.
type Baseline map[identity]int

// identity has no line number, message or device, since those change while the fault stays.
type identity struct {
	kernel, axes string
	kind         result.Kind
	// code is the line at fault, without its spaces and comment.
	code string
}

func identify(c *result.Case, f result.Finding) identity {
	// The same file may be named in several ways.
	kernel := c.Kernel
	if name, ok := strings.CutPrefix(c.Kernel, c.File); ok {
		file, _ := filepath.Abs(c.File)
		kernel = file + name
	}
	code, _, _ := strings.Cut(f.Source, "//")
	return identity{kernel, fmt.Sprint(c.Axes), f.Kind, strings.Join(strings.Fields(code), "")}
}

// Of gathers the findings of a report, those that it knew already included.
func Of(report *result.Report) Baseline {
	b := Baseline{}
	for i := range report.Cases {
		c := &report.Cases[i]
		counts := map[identity]int{}
		for _, f := range c.Findings {
			id := identify(c, f)
			counts[id]++
			b[id] = max(b[id], counts[id])
		}
	}
	return b
}

// Excuse makes warnings of the faults of a failed case that the baseline has. If that leaves none, the case passes,
// unless it has a reason why it was not wholly judged.
func (b Baseline) Excuse(c *result.Case) {
	if c.Status != result.Fail {
		return
	}
	used := map[identity]int{}
	known, fresh := 0, 0
	for i := range c.Findings {
		f := &c.Findings[i]
		if f.Warning {
			continue
		}
		id := identify(c, *f)
		if used[id]++; used[id] > b[id] {
			fresh++
			continue
		}
		f.Known, f.Warning = true, true
		known++
	}
	switch {
	case fresh > 0 || known == 0:
	case c.Reason != "":
		c.Status = result.Error
	default:
		c.Status = result.Pass
	}
}
