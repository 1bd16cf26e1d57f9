package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// LCOV writes a tracefile of the lines that ran.
func LCOV(w io.Writer, report *result.Report) error {
	var out strings.Builder
	for lines := mergeLines(report.Cases); len(lines) > 0; {
		file, found, hit := lines[0].File, 0, 0
		fmt.Fprintf(&out, "TN:\nSF:%s\n", oneLine(file))
		for ; len(lines) > 0 && lines[0].File == file; lines = lines[1:] {
			fmt.Fprintf(&out, "DA:%d,%d\n", lines[0].Line, lines[0].Hits)
			found++
			hit += min(lines[0].Hits, 1)
		}
		fmt.Fprintf(&out, "LF:%d\nLH:%d\nend_of_record\n", found, hit)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// mergeLines adds up the hits of several cases, in order of file and line.
func mergeLines(cases []result.Case) []result.Line {
	merged := map[result.Line]result.Line{}
	for i := range cases {
		if cases[i].Search == nil {
			continue
		}
		for _, line := range cases[i].Search.Lines {
			place := result.Line{File: line.File, Line: line.Line}
			line.Hits += merged[place].Hits
			merged[place] = line
		}
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b result.Line) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}
