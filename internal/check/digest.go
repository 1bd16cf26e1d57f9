package check

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// digest changes with the code and the directive of a case, but not with its other comments or its line numbers.
// The sources count beside the PTX, which is that of only one value of a computed constant.
func (c *Case) digest(r *trial.Runner) string {
	hash := sha256.New()
	add := func(text string) { fmt.Fprintln(hash, strings.Fields(text)) }
	add(c.directiveText())
	add(strings.Join(c.options.Set, " "))
	add(cxx.WithoutComments(c.text))
	for ; r != nil; r = r.Old {
		for line := range strings.Lines(r.First.Module.Text) {
			code, _, _ := strings.Cut(strings.TrimSpace(line), "//")
			if code != "" && !strings.HasPrefix(code, ".loc") && !strings.HasPrefix(code, ".file") {
				add(code)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(r.First.Sources)) {
			add(cxx.WithoutComments(r.First.Sources[name]))
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// directiveText is the comment from the directive's line up to the next code.
func (c *Case) directiveText() string {
	if c.Line == 0 {
		return ""
	}
	lines, code := strings.Split(c.text, "\n"), strings.Split(cxx.WithoutComments(c.text), "\n")
	end := c.Line
	for end < min(len(lines), len(code)) && strings.TrimSpace(code[end]) == "" {
		end++
	}
	return strings.Join(lines[min(c.Line-1, len(lines)):min(end, len(lines))], "\n")
}
