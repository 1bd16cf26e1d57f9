package session

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/front"
)

var (
	directiveLine = regexp.MustCompile(`(?i)//+\s*kspec\s*:(.*)$`)
	leadingWord   = regexp.MustCompile(`^[\w%]*`)
	trailingWord  = regexp.MustCompile(`\w*$`)
	trailingValue = regexp.MustCompile(`(?:\w[\w.-]*)?$`)
)

// Complete takes the text before the cursor. It returns what may stand in place of the end of it, and that end.
func (s *Session) Complete(before string) (matches []string, replaced string) {
	line := strings.TrimLeft(lastLine(before), " \t")
	var choices []string
	switch inDirective := directiveLine.FindStringSubmatch(line); {
	case strings.HasPrefix(line, "%"):
		choices, replaced = s.inMagic(line)
	case inDirective != nil:
		choices, replaced = s.inDirective(inDirective[1])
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
		return front.Complete(set.Lookup(name), typed), typed
	}
	if strings.HasPrefix(typed, "-") {
		set.VisitAll(func(flag *pflag.Flag) { choices = append(choices, "--"+flag.Name) })
		return choices, typed
	}
	return s.arguments(m.name), typed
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
		for _, name := range directive.Keys() {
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

func namesInExpressions(directiveText string) (names []string) {
	if match := opKey.FindStringSubmatch(directiveText); match != nil {
		if op, err := fixtures.ParseOperation(match[1]); err == nil {
			names = slices.Concat(op.Tensors(), op.Sizes)
		}
	}
	return append(names, "itemsize", "sms", "cdiv", "min", "max", "pow2ceil")
}

func spell[T any](values ...T) (texts []string) {
	for _, value := range values {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}
