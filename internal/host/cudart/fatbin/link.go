package fatbin

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// part is a place in a module. Whatever is in one may name what is in those before it.
type part int

const (
	header part = iota
	prototypes
	variables
	bodies
	trailer
)

// statement is one at the top level of PTX, as nvcc writes it.
type statement struct {
	text string
	part part
	// name is empty if it declares nothing.
	name string
}

func (s statement) has(linkage string) bool { return strings.HasPrefix(s.text, linkage) }

func (s statement) isLocal() bool {
	return s.name != "" && !slices.ContainsFunc([]string{".visible", ".weak", ".extern", ".common"}, s.has)
}

// link joins the PTX of separately compiled files into one module.
func link(units []string) string {
	if len(units) == 1 {
		return units[0]
	}
	parts, users := make([][]statement, len(units)), map[string][]int{}
	for i, unit := range units {
		parts[i] = split(unit)
		for _, s := range parts[i] {
			users[s.name] = slices.Compact(append(users[s.name], i))
		}
	}
	var all []statement
	for i, statements := range parts {
		clashes := map[string]bool{}
		for _, s := range statements {
			clashes[s.name] = s.isLocal() && len(users[s.name]) > 1
		}
		for _, s := range statements {
			if s.part != header || i == 0 {
				all = append(all, s.distinct(i, clashes))
			}
		}
	}
	slices.SortStableFunc(all, func(a, b statement) int { return int(a.part - b.part) })
	var linked strings.Builder
	defined := map[string]bool{}
	for _, s := range all {
		if s.part == variables || s.part == bodies {
			// Dynamic shared memory is the one external variable that no file defines.
			if defined[s.name] || s.has(".extern") && !strings.Contains(s.text, ".shared") {
				continue
			}
			defined[s.name] = true
		}
		linked.WriteString(s.text)
	}
	return linked.String()
}

var (
	fileNumberPattern = regexp.MustCompile(`(\.loc|\.file|inlined_at)\s+(\d+)`)
	namePattern       = regexp.MustCompile(`[.%]?[\w$]+`)
	functionPattern   = regexp.MustCompile(`^(?:\.\w+\s+)?\.(?:entry|func)\s*(?:\([^)]*\)\s*)?([\w$]+)`)
	variablePattern   = regexp.MustCompile(`^[^=;]*?([\w$]+)\s*(?:\[\d*\])*\s*[=;]`)
)

// distinct gives a unit's statement file numbers that no other unit has, and new names for those that clash.
func (s statement) distinct(unit int, clashes map[string]bool) statement {
	const filesPerUnit = 100_000
	rename := func(name string) string {
		if clashes[name] {
			return fmt.Sprint(name, "$", unit)
		}
		return name
	}
	if !s.has(".file") {
		s.name, s.text = rename(s.name), namePattern.ReplaceAllStringFunc(s.text, rename)
	}
	s.text = fileNumberPattern.ReplaceAllStringFunc(s.text, func(text string) string {
		fields := strings.Fields(text)
		number, _ := strconv.Atoi(fields[1])
		return fmt.Sprint(fields[0], " ", number+unit*filesPerUnit)
	})
	return s
}

func split(unit string) (statements []statement) {
	var pending strings.Builder
	depth := 0
	for line := range strings.Lines(unit) {
		code, _, _ := strings.Cut(line, "//")
		code = strings.TrimSpace(code)
		switch directive, _, _ := strings.Cut(strings.ReplaceAll(code, "\t", " "), " "); directive {
		case "":
			continue
		case ".version", ".target", ".address_size":
			statements = append(statements, statement{text: code + "\n", part: header})
			continue
		case ".file":
			statements = append(statements, statement{text: strings.TrimSpace(line) + "\n", part: trailer})
			continue
		}
		pending.WriteString(code + "\n")
		depth += strings.Count(code, "{") - strings.Count(code, "}")
		if depth == 0 && (strings.HasSuffix(code, ";") || strings.HasSuffix(code, "}")) {
			statements = append(statements, classify(pending.String()))
			pending.Reset()
		}
	}
	return statements
}

func classify(text string) statement {
	function, variable := functionPattern.FindStringSubmatch(text), []string(nil)
	if function == nil {
		variable = variablePattern.FindStringSubmatch(text)
	}
	switch {
	case function != nil && strings.HasSuffix(text, "}\n"):
		return statement{text, bodies, function[1]}
	case function != nil:
		return statement{text, prototypes, function[1]}
	case variable != nil && !strings.HasPrefix(text, ".alias"):
		return statement{text, variables, variable[1]}
	}
	return statement{text: text, part: trailer}
}
