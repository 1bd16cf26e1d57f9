package scaffold

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// tritonKernel is what a kernel's TTIR, the first of Triton's forms, says of it.
type tritonKernel struct {
	name, source string
	params       []*tritonParam
	// order has the parameters of the Python function, if its source was found, and dropped those of them that were 1.
	order, dropped []*param
	// widest is the length of the longest tl.arange, and tile what the program's id is multiplied by.
	widest, tile                  int
	isPersistent, loopsOverChunks bool
}

type tritonParam struct {
	param
	written string
	// divisor is what the value, or the address, is taken to be a multiple of, or 0.
	divisor int
}

var (
	functionLine = regexp.MustCompile(`tt\.func public @([\w$]+)\((.*)`)
	parameterIR  = regexp.MustCompile(`%(\w+): (!tt\.\w+<[^%{ ]+|\w+)(?: \{([^}]*)\})?`)
	unnamed      = regexp.MustCompile(`^arg\d+$`)
	divisibility = regexp.MustCompile(`tt\.divisibility = (\d+)`)
	sourceLine   = regexp.MustCompile(`(?m)^#loc = loc\("(.*)":\d+:\d+\)`)
	rangeEnd     = regexp.MustCompile(`tt\.make_range \{end = (\d+)`)
	programID    = regexp.MustCompile(`(%\w+) = tt\.get_program_id x`)
	chunkLoop    = regexp.MustCompile(`scf\.for .* step %c(?:[2-9]|\d\d+)_i`)
)

// readTTIR looks for a relative source file from folder.
func readTTIR(text, folder string) *tritonKernel {
	k := &tritonKernel{
		name: group(functionLine, text, 1), source: cmp.Or(group(sourceLine, text, 1), "the Python source"), widest: 1, tile: 1,
		isPersistent: strings.Contains(text, "tt.get_num_programs x"), loopsOverChunks: chunkLoop.MatchString(text),
	}
	for _, match := range parameterIR.FindAllStringSubmatch(group(functionLine, text, 2), -1) {
		p := &tritonParam{param: param{name: unnamed.ReplaceAllString(match[1], ""), kind: structure}, written: strings.TrimRight(match[2], ",)")}
		p.divisor, _ = strconv.Atoi(group(divisibility, match[3], 1))
		switch {
		case strings.HasPrefix(p.written, "!tt.ptr"):
			p.kind = pointer
		case p.written[0] == 'i':
			p.kind = integer
		case p.written[0] == 'f':
			p.kind = float
		}
		k.params = append(k.params, p)
	}
	for _, match := range rangeEnd.FindAllStringSubmatch(text, -1) {
		end, _ := strconv.Atoi(match[1])
		k.widest = max(k.widest, end)
	}
	if id := group(programID, text, 1); id != "" {
		tile, _ := strconv.Atoi(group(regexp.MustCompile(`arith\.muli `+id+`, %c(\d+)_i`), text, 1))
		k.tile = max(tile, 1)
	}
	path := k.source
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if stat, err := os.Stat(path); err == nil && stat.Mode().IsRegular() {
		python, _ := readFile(path)
		k.align(pythonParameters(python, k.name))
	}
	return k
}

func group(pattern *regexp.Regexp, text string, n int) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[n]
	}
	return ""
}

var pythonComment = regexp.MustCompile(`#.*`)

// pythonParameters names those of a function that are not constexpr.
func pythonParameters(python, function string) (names []string) {
	list := group(regexp.MustCompile(`(?s)\bdef\s+`+regexp.QuoteMeta(function)+`\s*\((.*?)\)\s*(?:->[^:]*)?:`), pythonComment.ReplaceAllString(python, ""), 1)
	for _, item := range cxx.SplitList(list) {
		if !strings.Contains(item, "constexpr") {
			names = append(names, operand.FindString(item))
		}
	}
	return names
}

// align finds the parameters that Triton dropped. It gives up if the source has changed since.
func (k *tritonKernel) align(names []string) {
	var order, dropped []*param
	rest := k.params
	for _, name := range names {
		switch {
		// Older versions of Triton keep no names, and then only a full list can be aligned.
		case len(rest) > 0 && (rest[0].name == name || rest[0].name == "" && len(names) == len(k.params)):
			rest[0].name = name
			order, rest = append(order, &rest[0].param), rest[1:]
		case !hasWord(name, "ptr"): // A pointer is dropped for being None.
			dropped = append(dropped, &param{name: name, kind: integer})
			order = append(order, dropped[len(dropped)-1])
		}
	}
	if len(rest) == 0 {
		k.order, k.dropped = order, dropped
	}
}

// declared has the parameters as the author wrote them, as far as they are known.
func (k *tritonKernel) declared() []*param {
	params := slices.Clone(k.order)
	for _, p := range k.params {
		if k.order == nil {
			params = append(params, &p.param)
		}
	}
	return params
}

func (k *tritonKernel) signature() string {
	items := make([]string, len(k.params))
	for i, p := range k.params {
		items[i] = strings.TrimPrefix(p.name+": ", ": ") + strings.NewReplacer("!tt.ptr<", "*", ">", "").Replace(p.written)
	}
	return k.name + "(" + strings.Join(items, ", ") + ")"
}

var tritonDTypes = map[string]string{
	"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64", "i32": "int32", "i64": "int64", "i8": "int8",
}

func (p *tritonParam) dtype() string {
	return cmp.Or(tritonDTypes[strings.Trim(strings.TrimPrefix(p.written, "!tt.ptr"), "<>,")], unknown)
}
