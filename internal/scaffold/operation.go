package scaffold

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
)

var wordPattern = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

var matmulName = regexp.MustCompile(`(?i)gemm|matrix_?mul`)

// words cuts a name in any style into small words: "rowSoftMax_f32" gives row, soft, max, f.
func words(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(wordPattern.FindAllString(name, -1), " ")))
}

func hasWord(name string, among ...string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return slices.Contains(among, word) })
}

// spells reports whether some run of a name's words makes up an operation's name.
func spells(name, operation string) bool {
	parts, wanted := words(name), strings.Join(words(operation), "")
	for first := range parts {
		for last := first; last < min(len(parts), first+len(wanted)); last++ {
			if strings.Join(parts[first:last+1], "") == wanted {
				return true
			}
		}
	}
	return false
}

// guessOperation adds the key op: the operation with the longest name that the kernel's spells, or else,
// if it is alone there, its file's.
// Where there is none it returns one that names the usual sizes, so that the other keys can still be drafted.
func (d *Draft) guessOperation(kernel, body string, isAlone bool) fixtures.Operation {
	operations := fixtures.Operations()
	slices.SortStableFunc(operations, func(a, b fixtures.Operation) int { return len(b.Name) - len(a.Name) })
	kernel, _, _ = strings.Cut(kernel, "<")
	sources := [][2]string{{kernel, "the kernel's name"}}
	if isAlone {
		sources = append(sources, [2]string{filepath.Base(d.File), "the file's name"})
	}
	for _, source := range sources {
		i := slices.IndexFunc(operations, func(op fixtures.Operation) bool {
			// A variant such as gelu_tanh shows in the body.
			base, variant, _ := strings.Cut(op.Name, "_")
			return spells(source[0], op.Name) || op.Name == "matmul" && matmulName.MatchString(source[0]) ||
				variant == "tanh" && spells(source[0], base) && strings.Contains(body, variant)
		})
		if i >= 0 && !hasWord(kernel+" "+source[0], "backward", "back", "bwd", "grad") {
			d.add("op", operations[i].Name, "from "+source[1])
			return operations[i]
		}
	}
	var names []string
	for _, op := range fixtures.Operations() {
		names = append(names, op.Name)
	}
	d.add("op", unknown, "no name tells; declare the tensors in its place, or choose from "+strings.Join(names, ", "))
	return fixtures.Operation{Inputs: []string{"a", "b", "c"}, Outputs: []string{"y"}, Sizes: []string{"n"}}
}
