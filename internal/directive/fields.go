package directive

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Keys returns the keys of a directive, other than its constants and its operation's scalars.
func Keys() []string {
	return []string{
		"op", "args", "grid", "block", "cluster", "shared", "dtypes", "kernel", "where", "inputs", "range", "tol", "allow",
		"deny", refKey, inPlaceKey, accKey, outputsKey, symbolsKey,
	}
}

// field is one key=value.
type field struct {
	key, value string
	// set is true for a field that does not come from the file.
	set bool
}

var (
	keyPattern      = regexp.MustCompile(`^([A-Za-z_]\w*) ?=($|[^=])`)
	constantPattern = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)
	integersPattern = regexp.MustCompile(`^[-0-9, ]+$`)
)

// splitFields cuts text before each key and each statement. Since a value holds no lone =, spaces may stand anywhere.
func splitFields(text string) ([]field, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("the directive has %d bytes; the most is %d", len(text), maxLength)
	}
	text, start := singleSpaced(text), 0
	parts, err := splitOutside(text, func(at int) bool {
		isCut := text[at] == ' ' && (startsKey(text[start:at], text[at+1:]) || startsStatement(text[start:at], text[at+1:]))
		if isCut {
			start = at + 1
		}
		return isCut
	})
	if err != nil || text == "" {
		return nil, err
	}
	fields := make([]field, len(parts))
	for i, part := range parts {
		if f, ok := statement(part); ok {
			fields[i] = f
			continue
		}
		match := keyPattern.FindStringSubmatch(part)
		if match == nil {
			return nil, fmt.Errorf("%q is not key=value, nor a declaration such as x[rows,cols]", part)
		}
		_, value, _ := strings.Cut(part, "=")
		fields[i] = field{key: match[1], value: unquote(strings.Trim(value, " ,;"))}
	}
	return fields, nil
}

// splitOutside cuts text at the bytes outside brackets and quotes for which isCut holds.
func splitOutside(text string, isCut func(at int) bool) ([]string, error) {
	var parts []string
	var open []byte
	start := 0
	for at := range len(text) {
		c := text[at]
		// An apostrophe after a digit separates digits.
		isQuote := c == '"' || c == '\'' && (at == 0 || strings.IndexByte("= ", text[at-1]) >= 0)
		switch last := len(open) - 1; {
		case last >= 0 && c == open[last]:
			open = open[:last]
		case last >= 0 && (open[last] == '"' || open[last] == '\''):
		case isQuote:
			open = append(open, c)
		case strings.IndexByte("([{", c) >= 0:
			open = append(open, ")]}"[strings.IndexByte("([{", c)])
		case strings.IndexByte(")]}", c) >= 0:
			return nil, fmt.Errorf("the %c of %q closes nothing", c, text[start:at+1])
		case last < 0 && isCut(at):
			parts, start = append(parts, strings.TrimSpace(text[start:at])), at+1
		}
	}
	if len(open) > 0 {
		return nil, fmt.Errorf("%q lacks a closing %c", text[start:], open[len(open)-1])
	}
	return append(parts, strings.TrimSpace(text[start:])), nil
}

// splitList cuts a comma list, which may stand in square brackets.
func splitList(text string) ([]string, error) {
	if inner, ok := enclosed(text, "[", "]"); ok {
		text = inner
	}
	items, err := splitOutside(text, func(at int) bool { return text[at] == ',' })
	if err == nil && slices.Contains(items, "") {
		err = errors.New("a value is missing")
	}
	return items, err
}

func enclosed(text, before, after string) (string, bool) {
	inner, opens := strings.CutPrefix(text, before)
	inner, closes := strings.CutSuffix(inner, after)
	return strings.TrimSpace(inner), opens && closes
}

func unquote(text string) string {
	for _, quote := range []string{`"`, `'`} {
		if inner, ok := enclosed(text, quote, quote); ok {
			return inner
		}
	}
	return text
}

// merge gives keys their proper case, and lets the fields that were set replace the file's, or take them away if they are empty.
func merge(fields []field) ([]field, error) {
	var merged []field
	for _, f := range fields {
		if !isConstant(f, fields) && slices.Contains(Keys(), strings.ToLower(f.key)) {
			f.key = strings.ToLower(f.key)
		}
		switch i := slices.IndexFunc(merged, func(other field) bool { return other.key == f.key }); {
		case f.set && f.value == "" && i >= 0:
			merged = slices.Delete(merged, i, i+1)
		case f.set && f.value == "":
			// There is nothing to take away, unless the key is misspelt.
			if near := slices.IndexFunc(merged, func(other field) bool { return isSlip(f.key, other.key) }); near >= 0 && !isKey(f.key) {
				return nil, fmt.Errorf("--set: %w", unknown("key", f.key, []string{merged[near].key}))
			}
		case i < 0:
			merged = append(merged, f)
		case f.set:
			merged[i] = f
		case f.isDeclaration():
			return nil, fmt.Errorf("%s is declared twice; if %q is prose, put an empty // before it", f.tensor(), f.value)
		case f.isStep():
			return nil, fmt.Errorf("two steps assign %s; give one another name, or choose between them in one step", f.tensor())
		default:
			return nil, fmt.Errorf("%s is given twice", f.key)
		}
	}
	return merged, nil
}

// isConstant tells BLOCK the constant from BLOCK the key in capitals.
func isConstant(f field, all []field) bool {
	key := strings.ToLower(f.key)
	if !constantPattern.MatchString(f.key) || !slices.Contains(Keys(), key) {
		return constantPattern.MatchString(f.key)
	}
	if key == "cluster" {
		// It is the key only where the other keys are in capitals too.
		return !slices.ContainsFunc(all, func(other field) bool { return other.key == "ARGS" })
	}
	if !slices.Contains([]string{"grid", "block", "shared"}, key) {
		return integersPattern.MatchString(f.value) && key != "tol" && key != "range"
	}
	mention := regexp.MustCompile(`\b` + f.key + `\b`)
	return slices.ContainsFunc(all, func(other field) bool {
		// Dynamic shared memory is optional, so SHARED is the key only where the other keys are in capitals too.
		return other.key != f.key && strings.EqualFold(other.key, key) || mention.MatchString(other.value) || key == "shared" && other.key == "op"
	})
}
