package directive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// comment is the text of a directive after "kspec:".
type comment struct {
	line int
	text string
	// codeLine is the line of the first code after it.
	codeLine int
	// more has the lines that it goes on in, whose texts end its own.
	more []comment
}

// scanned is what a file's text holds.
type scanned struct {
	comments []comment
	// code is the text without comments and with empty literals, on the same lines.
	code string
	// stray is the first line that was surely meant for kspec, but that is no part of a directive. Its text says why.
	// unmarked is the first that has a directive's keys, but no word like kspec.
	stray, unmarked *comment

	// ends is the last line of the latest directive, or 0 once code has followed it.
	ends int
}

const lead = `^(?://+|/\*+)?[\s*!]*`

var (
	marker     = regexp.MustCompile(`(?i)` + lead + `kspec(?:\s*:(.*)|\s+(\w+\s*=.*))`)
	decoration = regexp.MustCompile(lead)
	// labelled is at most two words before a key. A directive that is turned off with a second // does not match.
	labelled  = regexp.MustCompile(`^([^\w/=]*(?:[\w-]+[^\w/=]+){0,2}?)[A-Za-z_]\w*\s*=[^=]`)
	pair      = regexp.MustCompile(`(?:^|[\s:;,])([A-Za-z_]\w*)\s*=[^=]`)
	firstPair = regexp.MustCompile(`^([A-Za-z_]\w*)(\s*)=\s*([^=].*)`)
	numbers   = regexp.MustCompile(`^\[?(?:[-+]?\.?\d[\w.+-]*[ ,]*)+\]?(?:$|\s*//|\s+\w+=)`)
	function  = regexp.MustCompile(`^(?:cdiv|pow2ceil|min|max)\(`)
	// detached is surely meant as a part of the directive above it: a key, a sweep, or a key with no equals sign.
	detached = regexp.MustCompile(`^(` + strings.Join(Keys(), "|") + `)=\S|^([A-Z]\w+)=\d+(?:,\d+)+$|^(where|tol|allow|deny):?\s+\S+$`)
	// An open line ends, or the next one starts, in the middle of a value.
	openEnd   = regexp.MustCompile(`[,&|]$`)
	openStart = regexp.MustCompile(`^(?:&&|\|\||,)`)
)

func scan(text string) *scanned {
	text = cxx.Normalise(text)
	s, code := &scanned{}, []byte(text)
	line, at, waiting := 1, 0, 0
	for token := range cxx.Tokens(text) {
		line, at = line+strings.Count(text[at:token.Start], "\n"), token.Start
		if token.IsComment() {
			for i, part := range strings.Split(strings.TrimSuffix(token.Text, "*/"), "\n") {
				s.read(line+i, part)
			}
		} else {
			for ; waiting < len(s.comments); waiting++ {
				s.comments[waiting].codeLine = line
			}
			s.ends = 0
		}
		if token.IsComment() {
			cxx.Erase(code[token.Start:token.End()])
		} else if token.IsLiteral() {
			cxx.Erase(code[token.Start+1 : token.End()-1])
		}
	}
	s.code = string(code)
	if match := uncommented.FindStringIndex(s.code); match != nil && s.stray == nil {
		s.stray = &comment{line: 1 + strings.Count(s.code[:match[1]], "\n"), text: `a directive must be in a comment, as in "// kspec: op=..."`}
	}
	return s
}

var uncommented = regexp.MustCompile(`(?m)^[ \t]*(?:[#/;]|#[ \t]*pragma)?[ \t]*kspec[: \t]+\w+[ \t]*=`)

// read takes one line of a comment.
func (s *scanned) read(line int, text string) {
	if match := marker.FindStringSubmatch(text); match != nil && !strings.HasPrefix(match[1], ":") {
		s.comments = append(s.comments, comment{line: line, text: withoutRemark(match[1] + match[2])})
		s.ends = line
		return
	}
	// In a step, a star that starts the line multiplies.
	bare := singleSpaced(withoutRemark(text[len(commentStart.FindString(text)):]))
	text = strings.TrimSpace(text[len(decoration.FindString(text)):])
	if s.ends > 0 {
		last := &s.comments[len(s.comments)-1]
		switch {
		case line > s.ends+1:
		case continuesStatements(last.text, bare):
			s.extend(line, bare)
			return
		case continues(last.text, text):
			s.extend(line, withoutRemark(text))
			return
		}
		if key := detached.FindStringSubmatch(text); key != nil && !slices.Contains(keysIn(last.text), key[1]+key[2]+key[3]) {
			s.note(&s.stray, line, fmt.Sprintf("%s has no effect here; write it as KEY=VALUE, straight after the directive on line %d", key[1]+key[2]+key[3], last.line))
		}
	}
	match := labelled.FindStringSubmatch(text)
	keys := slices.DeleteFunc(keysIn(text), func(key string) bool { return !isKey(key) })
	if match == nil || len(keys) == 0 {
		return
	}
	label := strings.TrimSpace(match[1])
	if slices.ContainsFunc(strings.Fields(label), isNearMarker) {
		s.note(&s.stray, line, fmt.Sprintf("a directive starts with \"kspec:\", not %q", label))
	} else if len(keys) > 2 && slices.Contains(keys, "args") && !strings.Contains(label, " ") {
		s.note(&s.unmarked, line, `a directive starts with "kspec:"`)
	}
}

// extend adds a line to the latest directive.
func (s *scanned) extend(line int, text string) {
	last := &s.comments[len(s.comments)-1]
	last.text, s.ends = last.text+" "+text, line
	last.more = append(last.more, comment{line: line, text: text})
}

func (*scanned) note(first **comment, line int, text string) {
	if *first == nil {
		*first = &comment{line: line, text: text}
	}
}

// withoutRemark leaves out a comment that follows the keys, and a backslash that ends their line.
func withoutRemark(text string) string {
	text, _, _ = strings.Cut(text, "//")
	return strings.TrimRight(text, " \t\\")
}

func isKey(word string) bool { return slices.Contains(Keys(), strings.ToLower(word)) }

func keysIn(text string) (keys []string) {
	for _, match := range pair.FindAllStringSubmatch(text, -1) {
		keys = append(keys, match[1])
	}
	return keys
}

func isNearMarker(word string) bool {
	word = strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return r < 'A' || r > 'z' || r == '[' || r == ']' }))
	return len(word) < 2*len("kspec") && distance(word, "kspec") <= 2
}

// continues tells a line of further keys, even misspelt ones, from prose such as "y = a + b".
func continues(directive, line string) bool {
	if line != "" && openEnd.MatchString(directive) || openStart.MatchString(line) {
		return true
	}
	match := firstPair.FindStringSubmatch(line)
	if match == nil {
		return false
	}
	key, isTight, value := match[1], match[2] == "", match[3]
	isNamed := slices.Contains(wordPattern.FindAllString(directive, -1), key)
	switch {
	case slices.ContainsFunc(keysIn(line), isKey) || len(key) > 2 && slices.ContainsFunc(Keys(), func(known string) bool { return isSlip(key, known) }):
		return true
	case constantPattern.MatchString(key):
		return numbers.MatchString(value) && (isTight || isNamed || len(key) > 1) || function.MatchString(value) && len(key) > 1 || isTight && isNamed
	}
	return numbers.MatchString(value) && len(key) > 1 && (isTight || isNamed) || isTight && len(key) > 3 && !strings.Contains(value, " ")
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
