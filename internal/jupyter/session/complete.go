package session

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/jupyter/cells"
)

var (
	trailingWord  = regexp.MustCompile(`\w*$`)
	trailingValue = regexp.MustCompile(`(?:\w[\w.-]*)?$`)
)

// Complete takes the text before the cursor. It returns what may stand in place of the end of it, and that end.
func (s *Session) Complete(before string) (matches []string, replaced string) {
	line := currentLine(before)
	var choices []string
	switch typed, inDirective := cells.DirectiveAt(before); {
	case inDirective:
		choices, replaced = s.inDirective(typed)
	case strings.HasPrefix(line, "%"):
		choices, replaced = s.inMagic(line)
	default:
		choices, replaced = s.book.Names(), trailingWord.FindString(line)
	}
	for _, choice := range choices {
		if strings.HasPrefix(choice, replaced) && !slices.Contains(matches, choice) {
			matches = append(matches, choice)
		}
	}
	return matches, replaced
}

func lastField(text string) string { return text[strings.LastIndexAny(text, " \t")+1:] }

func (s *Session) inMagic(line string) (choices []string, typed string) {
	typed = lastField(line)
	earlier := strings.Fields(strings.TrimSuffix(line, typed))
	if len(earlier) == 0 {
		return magicNames(), typed
	}
	m, found := findMagic(earlier[0])
	if !found {
		return nil, typed
	}
	set, _ := m.flags()
	if name, value, isJoined := strings.Cut(typed, "="); isJoined && strings.HasPrefix(name, "--") {
		earlier, typed = append(earlier, name), value
	}
	if name, isFlag := strings.CutPrefix(earlier[len(earlier)-1], "--"); isFlag && set.Lookup(name) != nil && set.Lookup(name).NoOptDefVal == "" {
		return s.flagValues(set.Lookup(name), typed)
	}
	if strings.HasPrefix(typed, "-") {
		set.VisitAll(func(flag *pflag.Flag) { choices = append(choices, "--"+flag.Name) })
		return choices, typed
	}
	return s.arguments(m.name), typed
}

func (s *Session) flagValues(flag *pflag.Flag, typed string) (choices []string, replaced string) {
	switch flag.Name {
	case "against":
		return s.book.Kernels(), typed
	case "set":
		return s.inDirective(strings.TrimLeft(typed, `'"`))
	}
	return front.Complete(flag, typed), typed
}

func (s *Session) arguments(magic string) (choices []string) {
	switch {
	case magic == "%device":
		return []string{"auto", "emu", "cuda"}
	case magic == "%help":
		for _, name := range magicNames() {
			choices = append(choices, strings.TrimLeft(name, "%"))
		}
		return append(choices, directive.Keys()...)
	case magic == "%show" && s.latest != nil:
		return s.latest.Names
	case magic == "%show" || magic == "%%spec":
		return nil
	}
	return s.book.Kernels()
}

func (s *Session) inDirective(text string) (choices []string, typed string) {
	key, value, hasValue := strings.Cut(lastField(text), "=")
	if !hasValue {
		for _, name := range slices.Concat(directive.Keys(), slices.Sorted(maps.Keys(operationIn(text).Scalars))) {
			if !strings.Contains(" "+text, " "+name+"=") {
				choices = append(choices, name+"=")
			}
		}
		return choices, key
	}
	switch typed = trailingValue.FindString(value); strings.ToLower(key) {
	case "op":
		for _, op := range fixtures.Operations() {
			choices = append(choices, op.Name)
		}
		return choices, typed
	case "dtypes":
		return spell(fixtures.Float16, fixtures.BFloat16, fixtures.Float32, fixtures.Float64, fixtures.Int32, fixtures.Int64), typed
	case "inputs":
		return spell(fixtures.Families()...), typed
	case "allow", "deny":
		return spell(directive.Kinds()...), typed
	case "tol":
		return []string{"default", "torch", "numpy", "cutile"}, typed
	case "kernel":
		return s.book.Kernels(), typed
	}
	return namesInExpressions(text), trailingWord.FindString(value)
}

var opKey = regexp.MustCompile(`\bop=(\w+)`)

// operationIn is the operation that a directive names, or else the zero one.
func operationIn(directiveText string) (op fixtures.Operation) {
	if match := opKey.FindStringSubmatch(directiveText); match != nil {
		op, _ = fixtures.ParseOperation(match[1])
	}
	return op
}

func namesInExpressions(directiveText string) []string {
	op := operationIn(directiveText)
	return slices.Concat(op.Tensors(), op.Sizes, []string{"itemsize", "sms", "cdiv", "min", "max", "pow2ceil"})
}

// currentLine is the line before the cursor, with those that it continues by a backslash.
func currentLine(before string) string {
	before = strings.ReplaceAll(cells.Normalise(before), "\\\n", " ")
	return strings.TrimLeft(before[strings.LastIndex(before, "\n")+1:], " \t")
}

func spell[T any](values ...T) (texts []string) {
	for _, value := range values {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}
