package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// maxAnnotations is as many errors as GitHub keeps for a step, and as many warnings.
const maxAnnotations = 10

const maxAnnotationText = 2 << 10

var (
	commandText     = strings.NewReplacer("%", "%25", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations returns a writer of GitHub's workflow commands. locate gives a file's path in the repository.
func Annotations(locate func(file string) string) func(io.Writer, *result.Report) error {
	return func(w io.Writer, report *result.Report) error {
		var out strings.Builder
		written := map[string]int{}
		for _, p := range ProblemsOf(report) {
			level, place := "error", ""
			if p.rank() == warningRank {
				level = "warning"
			}
			if written[level]++; written[level] > maxAnnotations {
				continue
			}
			if file, line := p.place(); file != "" {
				place = "file=" + commandProperty.Replace(plain.Text(locate(file))) + ","
				if line > 0 {
					place += fmt.Sprintf("line=%d,", line)
				}
			}
			fmt.Fprintf(&out, "::%s %stitle=%s::%s\n", level, place,
				commandProperty.Replace(plain.Line(Shorten(p.Extent(), 200))), commandText.Replace(plain.Text(Shorten(p.Text(), maxAnnotationText))))
		}
		_, err := io.WriteString(w, out.String())
		return err
	}
}

// place is the line at fault, or else the line that declares the case if the kernel has no file or that is its file.
func (p *Problem) place() (file string, line int) {
	c, f := p.Cases[0], p.Finding
	if f == nil || f.File == "" || f.Line == 0 && f.File == c.File {
		return c.File, c.Line
	}
	return f.File, f.Line
}
