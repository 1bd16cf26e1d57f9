package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// hostLaunch is what stands between <<< and >>>, in a directive's terms. What could not be followed is empty.
type hostLaunch struct {
	grid, block, shared, place string
	// allocated has the number of elements behind each pointer, by position, and numbers the literals that are passed, by argument.
	allocated map[int]string
	numbers   map[string]string
}

// translator rewrites the host's expressions, by following their names to the kernel's arguments and to numbers.
type translator struct {
	// before is the code up to the launch.
	before string
	// sizes maps what the host passes for a size to the operation's name for it.
	sizes map[string]string
	steps int
}

var gridAxes = []string{"x", "y", "z"}

// maxSteps bounds how many names one launch may lead to, which may be defined in a circle.
const maxSteps = 64

func namePattern(k cxx.Kernel) string {
	return `\b` + quote(k.Name[strings.LastIndex(k.Name, ":")+1:])
}

// quote makes a pattern of any text from a file.
func quote(text string) string { return regexp.QuoteMeta(strings.ToValidUTF8(text, "")) }

var literal = regexp.MustCompile(`^\d+$`)

// launchedNumbers has the template arguments of the file's own launch that lead to a number, by position.
func launchedNumbers(code string, k cxx.Kernel) map[int]string {
	at := regexp.MustCompile(namePattern(k) + `\s*<([^;<]*)>\s*<<<`).FindStringSubmatchIndex(code)
	if at == nil {
		return nil
	}
	t, numbers := &translator{before: code[:at[0]]}, map[int]string{}
	for i, arg := range cxx.SplitList(code[at[2]:at[3]]) {
		if value := t.translate(simplify(arg)); literal.MatchString(value) {
			numbers[i] = value
		}
	}
	return numbers
}

func findLaunch(code string, k cxx.Kernel, params []*param, op fixtures.Operation) hostLaunch {
	at := regexp.MustCompile(namePattern(k) + `\s*(?:<[^;<]*>\s*)?<<<([^;]*?)>>>\s*\(([^;]*)\)\s*;`).FindStringSubmatchIndex(code)
	if at == nil {
		return hostLaunch{}
	}
	t := &translator{before: code[:at[0]], sizes: map[string]string{}}
	passed := cxx.SplitList(code[at[4]:at[5]])
	for i, arg := range passed {
		if i < len(params) && slices.Contains(op.Sizes, params[i].arg) && !literal.MatchString(simplify(arg)) {
			t.sizes[simplify(arg)] = params[i].arg
		}
	}
	config := append(cxx.SplitList(code[at[2]:at[3]]), "", "", "")
	found := hostLaunch{place: fmt.Sprint("from the launch on line ", 1+strings.Count(t.before, "\n"))}
	found.block = t.extents(config[1])
	if found.block == "" && operand.FindString(config[1]) == config[1] && config[1] != "" {
		// The caller chooses the block, and the rest follows from it.
		t.sizes[config[1]], found.block = usualBlock, usualBlock
	}
	found.grid, found.shared = t.extents(config[0]), t.extents(config[2])
	// A program's fixed grid suits only its own sizes.
	if !slices.ContainsFunc(op.Sizes, func(size string) bool { return slices.Contains(name.FindAllString(found.grid, -1), size) }) {
		found.grid = ""
	}
	found.allocated, found.numbers = map[int]string{}, map[string]string{}
	for i, arg := range passed[:min(len(passed), len(params))] {
		arg = simplify(arg)
		found.allocated[i] = t.allocation(arg)
		if value := cmp.Or(t.definition(arg), arg); number.MatchString(value) {
			found.numbers[params[i].arg] = value
		}
	}
	return found
}

var (
	number      = regexp.MustCompile(`^-?\d[\d.]*(?:e-?\d+)?f?$`)
	elementSize = regexp.MustCompile(`\*\s*sizeof\s*\([^()]*\)|sizeof\s*\([^()]*\)\s*\*`)
)

// allocation is the number of elements that the host allocates for a pointer, or "" unless that depends on a size.
func (t *translator) allocation(pointer string) string {
	call := regexp.MustCompile(`cudaMalloc\w*\s*\([^;,]*&\s*` + quote(pointer) + `\s*,([^;]*);`).FindStringSubmatch(t.before)
	if call == nil {
		return ""
	}
	bytes := strings.TrimSpace(call[1])
	for strings.Count(bytes, ")") > strings.Count(bytes, "(") {
		bytes = strings.TrimSpace(bytes[:strings.LastIndex(bytes, ")")])
	}
	if name.FindString(bytes) == bytes && bytes != "" {
		if given := regexp.MustCompile(`\b` + bytes + `\s*=([^;]*);`).FindStringSubmatch(t.before); given != nil {
			bytes = given[1]
		}
	}
	t.steps = 0
	count := t.extents(elementSize.ReplaceAllString(bytes, ""))
	if !elementSize.MatchString(bytes) || !name.MatchString(count) {
		return ""
	}
	return count
}

var (
	casts      = regexp.MustCompile(`static_cast<[\w: ]+>|\((?:unsigned|int|long|size_t|u?int\d+_t| )+\)|std::`)
	operand    = regexp.MustCompile(`\b[A-Za-z_]\w*(?:\.\w+(?:\(-?\d*\))?)*`)
	ceilings   = regexp.MustCompile(`(?i)^(?:ceil_?div|i?div_?up|div_?ceil|cdiv)$`)
	arithmetic = regexp.MustCompile(`^[\w(),+\-*/%<>]+$`)
	atom       = regexp.MustCompile(`^\w+(?:\([^()]*\))?$`)
	dimensions = regexp.MustCompile(`^dim3[({](.*)[)}]$`)
	sizeOf     = strings.NewReplacer("sizeof(float)", "4", "sizeof(int)", "4", "sizeof(double)", "8", "sizeof(T)", "itemsize", "sizeof(scalar_t)", "itemsize")
)

func simplify(text string) string {
	return sizeOf.Replace(strings.Join(strings.Fields(casts.ReplaceAllString(text, "")), ""))
}

// extents translates one number, or a dim3.
func (t *translator) extents(text string) string {
	text = simplify(text)
	if definition := t.definition(text); t.sizes[text] == "" && dimensions.MatchString(definition) {
		text = definition
	}
	items := []string{text}
	if match := dimensions.FindStringSubmatch(text); match != nil {
		items = cxx.SplitList(match[1])
	}
	for i := range items {
		if items[i] = t.translate(items[i]); !arithmetic.MatchString(items[i]) {
			return ""
		}
	}
	if len(items) > 1 {
		return "[" + strings.Join(items, ",") + "]"
	}
	return strings.Join(items, "")
}

// translate leaves the mark of the unknown for each name that it cannot follow.
func (t *translator) translate(text string) string {
	if size, ok := t.sizes[text]; ok {
		return size
	}
	if t.steps++; t.steps > maxSteps || text == "" {
		return unknown
	}
	return operand.ReplaceAllStringFunc(text, func(name string) string {
		switch {
		case t.sizes[name] != "":
			return t.sizes[name]
		case ceilings.MatchString(name):
			return "cdiv"
		case name == "min" || name == "max" || name == "itemsize":
			return name
		}
		value := t.translate(t.definition(name))
		if name == text || atom.MatchString(value) {
			return value
		}
		return "(" + value + ")"
	})
}

// definition is the value that a name was last given, or "". block.x is the first extent of block.
func (t *translator) definition(name string) string {
	if operand.FindString(name) != name || name == "" {
		return ""
	}
	whole, member, _ := strings.Cut(name, ".")
	if axis := slices.Index(gridAxes, member); axis >= 0 {
		if match := dimensions.FindStringSubmatch(t.definition(whole)); match != nil && match[1] != "" {
			return append(cxx.SplitList(match[1]), "1", "1", "1")[axis]
		}
		return ""
	}
	// The last form is a function's parameter, which hides earlier definitions.
	pattern := fmt.Sprintf(`#\s*define\s+%[1]s[ \t]+(.+)|\b%[1]s\s*=\s*([^=;][^;]*);|\bdim3\s+%[1]s\s*([({][^;]*[)}])\s*;|\b(?:int|size_t)\s+%[1]s\s*[,)]`, regexp.QuoteMeta(name))
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(t.before, -1)
	if matches == nil {
		return ""
	}
	last := matches[len(matches)-1]
	if last[3] != "" {
		return simplify("dim3" + last[3])
	}
	return simplify(append(cxx.SplitList(last[1]+last[2]), "")[0])
}
