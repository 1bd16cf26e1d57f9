package directive

import (
	"regexp"
	"slices"
	"strings"
)

// A statement is a declaration, such as x[rows,cols], or a step, such as y[r]=sum(c,x[r,c]). It stands among the keys,
// as a field whose value is its whole text. Its key is its tensor's name with a mark, so that --set can replace it.
const (
	declarationMark = "[]"
	stepMark        = "[]="
	// A tensor may be computed as an input, and then be updated by another step.
	computedMark = ":" + stepMark
)

const (
	identifier = `[A-Za-z_]\w*`
	// subscripted is a name with brackets, which may hold one more level of them.
	subscripted = identifier + ` ?\[(?:[^\[\]]|\[[^\[\]]*\])*\]`
	// typed is what may stand between a step's tensor and its =: a dtype, perhaps with a range.
	typed = `(?: ?: ?(?:<=|[^\s=])*[\w)])?`
)

var (
	statementStart = regexp.MustCompile(`^(` + identifier + `)(?: ?\[| ?[+:]=|:\w+ ?[+:]?=(?:$|[^=]))`)
	stepStart      = regexp.MustCompile(`^(?:` + subscripted + `|` + identifier + `)` + typed + ` ?[+:]?=(?:$|[^=])`)
	// declarationsStart is a line that starts with a declaration, and does not go on in prose.
	declarationsStart = regexp.MustCompile(`^` + subscripted + `(?: ?:\S|[,;]?$|[,;]? ` + identifier + ` ?[\[=])`)
	declarationInArgs = regexp.MustCompile(`\w\[`)
	// namesReference tells ref=FILE:NAME from a formula.
	namesReference = regexp.MustCompile(`\.[A-Za-z]\w*:`)
	operatorStart  = regexp.MustCompile(`^[-+*/?:)\]]`)
	commentStart   = regexp.MustCompile(`^\s*(?://+!?|/\*+|\*+)?`)
)

func (f field) isDeclaration() bool { return strings.HasSuffix(f.key, declarationMark) }
func (f field) isStep() bool        { return strings.HasSuffix(f.key, stepMark) }
func (f field) isStatement() bool   { return f.isDeclaration() || f.isStep() }

// tensor is the name that a statement declares or assigns.
func (f field) tensor() string { return strings.TrimRight(f.key, computedMark) }

// statement reads a part of a directive that is no key=value.
func statement(text string) (field, bool) {
	match := statementStart.FindStringSubmatch(text)
	if match == nil {
		return field{}, false
	}
	mark := declarationMark
	if start := stepStart.FindString(text); strings.Contains(start, ":=") {
		mark = computedMark
	} else if start != "" {
		mark = stepMark
	}
	return field{key: match[1] + mark, value: strings.TrimRight(text, " ,;")}, true
}

// startsKey reports whether a key starts after part. The dtype in y[i]: int8 = x[i] is none.
func startsKey(part, rest string) bool {
	return keyPattern.MatchString(rest) && !strings.HasSuffix(strings.ReplaceAll(part, " ", ""), "]:")
}

// startsStatement reports whether a statement starts after part, and is no operand of it.
func startsStatement(part, rest string) bool {
	if !statementStart.MatchString(rest) || part == "" {
		return false
	}
	key := keyPattern.FindStringSubmatch(part)
	if key != nil && isKey(key[1]) && !strings.EqualFold(key[1], refKey) {
		return true
	}
	isDeclaration := statementStart.MatchString(part) && !stepStart.MatchString(part)
	return isDeclaration || stepStart.MatchString(rest) || !endsInOperator(part)
}

func endsInOperator(text string) bool {
	return text != "" && strings.ContainsAny(text[len(text)-1:], "+-*/%<>=!&|?:^([")
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// continuesStatements tells a line of statements from prose. Steps come after a declaration, since a kernel with an
// operation is often explained by a line such as "y[i] = a[i] + b[i]".
func continuesStatements(directive, line string) bool {
	fields, err := splitFields(directive)
	if err != nil {
		// The line may close a step's brackets.
		return line != "" && len(directive) <= maxLength && slices.ContainsFunc(strings.Fields(directive), statementStart.MatchString)
	}
	switch ref := lookup(fields, refKey); {
	case line == "":
		return false
	case slices.ContainsFunc(fields, field.isStatement):
		isOpen := endsInOperator(directive) || operatorStart.MatchString(line)
		return statementStart.MatchString(line) || keyPattern.MatchString(line) || isOpen && !isKey(fields[len(fields)-1].key)
	case lookup(fields, "op") != "" || ref != "" && !namesReference.MatchString(ref):
		return false
	case lookup(fields, outputsKey)+ref == "":
		return statementStart.MatchString(line)
	}
	return declarationsStart.MatchString(line)
}

// lineError is an error in one of the lines that a directive goes on in.
type lineError struct {
	line int
	error
}

func (e *lineError) Unwrap() error { return e.error }

// lineOf finds the line on which a statement starts.
func (c comment) lineOf(f field) int {
	for i, more := range slices.Backward(c.more) {
		var rest []string
		for _, later := range c.more[i:] {
			rest = append(rest, later.text)
		}
		// A line in the middle of a step gives no fields.
		fields, _ := splitFields(strings.Join(rest, " "))
		if slices.ContainsFunc(fields, func(other field) bool { return other.key == f.key && other.value == f.value }) {
			return more.line
		}
	}
	return c.line
}
