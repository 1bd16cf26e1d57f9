package compile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// stubMark is in the warning by which a stub shows that the preprocessor reached it.
const stubMark = "kspec-stub "

var (
	diagnosticStart = regexp.MustCompile(`(?m)^(\S.*?)\((\d+)\): ((?:catastrophic )?error|warning)[^:\n]*: (.*)`)
	// The count of errors, which names the text that joins the files, and advice on a flag that kspec does not have.
	logNoise = regexp.MustCompile(`(?m)^(?:\d+ .*detected in the compilation of|Remark: The warnings can be suppressed).*\n*`)
)

// diagnostic is an error or a warning. Its text has all of its lines.
type diagnostic struct {
	file, message, text string
	line                int
}

// report is a log of the compiler, taken apart.
type report struct {
	errors  []diagnostic
	stubbed []string
	// text is the log without the warnings of the stubs.
	text string
}

func readLog(log string) report {
	log = logNoise.ReplaceAllString(log, "")
	var r report
	starts := append(diagnosticStart.FindAllStringSubmatchIndex(log, -1), []int{len(log)})
	r.text = log[:starts[0][0]]
	for i, at := range starts[:len(starts)-1] {
		d := diagnostic{file: log[at[2]:at[3]], message: log[at[8]:at[9]], text: log[at[0]:starts[i+1][0]]}
		d.line, _ = strconv.Atoi(log[at[4]:at[5]])
		if _, name, ok := strings.Cut(d.message, stubMark); ok {
			if name = strings.Trim(name, `" `); !slices.Contains(r.stubbed, name) {
				r.stubbed = append(r.stubbed, name)
			}
			continue
		}
		if r.text += d.text; log[at[6]:at[7]] != "warning" {
			r.errors = append(r.errors, d)
		}
	}
	return r
}
