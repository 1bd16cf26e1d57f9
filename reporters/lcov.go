package reporters

import (
	"fmt"
	"io"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/view"
)

// LCOV writes the source lines that the searches of a report reached, as a tracefile. A line's count is of trials.
func LCOV(w io.Writer, report *result.Report) error {
	var out strings.Builder
	for lines := view.MergeLines(report.Cases); len(lines) > 0; {
		file, found, hit := lines[0].File, 0, 0
		fmt.Fprintf(&out, "TN:\nSF:%s\n", plain.Line(file))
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
