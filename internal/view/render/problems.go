package render

import (
	"io"

	"github.com/kspec-go/kspec/framework/result"
)

// Problems writes each fault of a report once, for a console on which no runner has shown them.
func Problems(w io.Writer, report *result.Report) error {
	var p page
	shown := 0
	for _, problem := range problemsOf(report) {
		if problem.rank() != faultRank {
			break
		}
		if shown++; shown > maxMarkdownProblems {
			p.line(span{text: "and more, which the other reports have"})
			break
		}
		p.line(statusWords[result.Fail], span{text: " " + problem.extent()})
		writeLines(&p, span{text: "  | "}, problem.text(), maxReason)
		p.line()
	}
	return p.flush(w)
}
