package directive

import (
	"regexp"
	"strings"
)

var (
	// Literals are matched only so that what looks like a comment inside one is passed over.
	commentOrLiteral = regexp.MustCompile(`//[^\n]*|/\*(?s:.*?)(?:\*/|$)|R"\((?s:.*?)\)"|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'`)
	marker           = regexp.MustCompile(`(?i)^(?://+|/\*+)?[\s*!\x{a0}]*kspec(?:\s*:(.*)|\s+(\w+\s*=.*))`)
	lineEnds         = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// comment is the text of a directive after "kspec:".
type comment struct {
	line int
	text string
}

// continuation is a comment line that goes on with the keys of the directive above it.
var continuation = regexp.MustCompile(`^[/*\s]*((?:op|ref|args|grid|block|shared|dtypes|kernel|where|inputs|range|tol|allow|deny)=.*)`)

// scan returns the directives of a file, and its code without comments and literals.
func scan(text string) (found []comment, code string) {
	text = lineEnds.Replace(text)
	var rest strings.Builder
	line, at, ends := 1, 0, 0
	for _, span := range commentOrLiteral.FindAllStringIndex(text, -1) {
		before, inside := text[at:span[0]], text[span[0]:span[1]]
		rest.WriteString(before + " ")
		line += strings.Count(before, "\n")
		if inside[0] == '/' {
			for i, part := range strings.Split(strings.TrimSuffix(inside, "*/"), "\n") {
				if match := marker.FindStringSubmatch(part); match != nil && !strings.HasPrefix(match[1], ":") {
					found = append(found, comment{line + i, match[1] + match[2]})
					ends = line + i
				} else if more := continuation.FindStringSubmatch(part); more != nil && len(found) > 0 && line+i == ends+1 {
					found[len(found)-1].text += " " + more[1]
					ends++
				}
			}
		}
		line, at = line+strings.Count(inside, "\n"), span[1]
	}
	return found, rest.String() + text[at:]
}

var (
	mentionsT  = regexp.MustCompile(`\bT\b`)
	declaresT  = regexp.MustCompile(`\busing\s+T\s*=|\btypedef\b[^;]*\bT\s*;|#\s*define\s+T\b`)
	templateT  = regexp.MustCompile(`\b(?:typename|class)\s+T\b`)
	signatures = regexp.MustCompile(`\b__global__\b[^{;]*`)
)

// usesAlias reports whether the kernel's element type is kspec's T, and not a T of the file's own.
func usesAlias(code, kernel string) bool {
	switch {
	case strings.Contains(kernel, "<"):
		return mentionsT.MatchString(kernel)
	case declaresT.MatchString(code):
		return false
	case !templateT.MatchString(code) && kernel == "":
		return mentionsT.MatchString(code)
	}
	name := regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.ToValidUTF8(kernel[strings.LastIndex(kernel, ":")+1:], "")) + `\b`)
	for _, signature := range signatures.FindAllString(code, -1) {
		if name.MatchString(signature) {
			return mentionsT.MatchString(signature)
		}
	}
	return mentionsT.MatchString(code)
}
