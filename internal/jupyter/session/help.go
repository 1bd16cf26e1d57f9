package session

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/jupyter/cells"
	"github.com/kspec-go/kspec/internal/view"
)

const overview = `A cell holds CUDA C++. One with a directive is checked when it runs:

    // kspec: op=softmax args=x,y,rows,cols grid=rows block=256

One without defines code for later cells. KERNEL is the name of a __global__ function, or the path of
a file or folder; by default it is the kernel that ran last. %help check gives the flags of a magic.`

// keyHelp has an entry for each of directive.Keys, as a test checks.
var keyHelp = map[string]string{
	"op":      "the operation that the kernel computes, as in op=softmax",
	"args":    "the parameters in order: tensors, sizes, strides and expressions, as in args=x,y,rows,cols,x.stride0",
	"grid":    "the number of blocks, as in grid=cdiv(rows,TILE), or [x,y,z]",
	"block":   "the threads of a block, as in block=256, or [x,y,z]",
	"cluster": "the blocks of a cluster, as in cluster=2, or [x,y,z]",
	"shared":  "the bytes of dynamic shared memory, as in shared=cols*itemsize",
	"dtypes":  "the element types, for which T stands, as in dtypes=float16,float32",
	"kernel":  "which kernel, for a template or where there are several, as in kernel=softmax<T,256>",
	"where":   "the sizes and strides that the kernel claims, as in where=cols<=1024",
	"inputs":  "the families of input to use or to drop, as in inputs=-neginf_prefix",
	"range":   "the least and greatest input value, as in range=[-10,10]",
	"tol":     "a bound in place of the default: a table such as tol=torch, or tol=atol,rtol",
	"acc":     "the type in which the kernel sums on purpose, if that has 16 bits, as in acc=float16",
	"allow":   "the kinds of finding that only warn, as in allow=warp-lockstep",
	"ref":     "the reference in place of op: a formula, as in ref=\"a*b+tanh(c)\", or a function or a kernel, as in ref=model.py:attention",
	"inplace": "the input that the output is written over, as in inplace=x",
	"outputs": "the outputs of a kernel that has only shapes or a saved case, and no operation, as in outputs=y",
	"symbols": "the __constant__ variables that the host sets, each named as a tensor, scalar or size, as in symbols=mask",
	"deny":    "the warnings that fail, as in deny=same-value-race",
}

// These are the parts of a directive that have no fixed name.
const (
	constantHelp  = "a compile-time constant: values to sweep, as in TILE=4,16, or an expression"
	scalarHelp    = "the value of a scalar, as in eps=1e-5; with several, as in scale=0.5,2, the search tries each"
	statementHelp = "a tensor's shape, as in x[rows,cols], or a step of the formula, as in y[r] = sum(c, x[r,c])"
)

func bindHelp(*pflag.FlagSet) action { return help }

func help(r *execution, args []string) error {
	if len(args) > 0 {
		text := helpOn(args[0])
		if text == "" {
			return fmt.Errorf("%s is neither a magic, a key of the directive nor an operation; %%help lists the magics and keys", args[0])
		}
		r.answer(view.Text(text))
		return nil
	}
	commands, keys := [][]string{{"magic", "what it does"}}, [][]string{{"key", "what it gives"}}
	for _, m := range magics() {
		commands = append(commands, []string{m.name + " " + m.args, m.summary})
	}
	for _, key := range directive.Keys() {
		keys = append(keys, []string{key, keyHelp[key]})
	}
	keys = append(keys, []string{"UPPER_CASE", constantHelp}, []string{"eps, scale, ...", scalarHelp}, []string{"name[...]", statementHelp})
	r.answer(view.Stack(view.Text(overview), view.Tabulate(commands), view.Tabulate(keys)))
	return nil
}

func helpOn(topic string) string {
	if m, found := findMagic(topic); found {
		set, _ := m.flags()
		return strings.TrimSpace(fmt.Sprintf("%s: %s\n\n%s", strings.TrimSpace(m.name+" "+m.args), m.summary, set.FlagUsagesWrapped(110)))
	}
	name, _, _ := strings.Cut(topic, "=")
	return cmp.Or(helpOnKey(name), helpOnOperation(name))
}

var constantName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func helpOnKey(name string) string {
	if key := strings.ToLower(name); keyHelp[key] != "" {
		return key + ": " + keyHelp[key]
	}
	if constantName.MatchString(name) {
		return name + ": " + constantHelp
	}
	var defaults []string
	for _, op := range fixtures.Operations() {
		if value, has := op.Scalars[name]; has {
			defaults = append(defaults, fmt.Sprintf("%g in %s", value, op.Name))
		}
	}
	if defaults == nil {
		return ""
	}
	return fmt.Sprintf("%s: %s\nIts default is %s.", name, scalarHelp, strings.Join(defaults, ", "))
}

func helpOnOperation(name string) string {
	op, err := fixtures.ParseOperation(name)
	if err != nil {
		return ""
	}
	text := "op=" + op.Name
	parts := [][]string{op.Inputs, op.Outputs, op.Sizes, slices.Sorted(maps.Keys(op.Scalars))}
	for i, label := range []string{"inputs", "outputs", "sizes", "scalars"} {
		if len(parts[i]) > 0 {
			text += fmt.Sprintf("\n  %-8s %s", label, strings.Join(parts[i], ", "))
		}
	}
	return text
}

// restOfName is what follows a cursor that stands in a name, with the sign that tells what it names.
var restOfName = regexp.MustCompile(`^[\w%]*(?:\[| *[:+]?==?)?`)

// fieldStart is the name of a key, or of a tensor in a declaration or a step.
var fieldStart = regexp.MustCompile(`(?:^|\s)([A-Za-z_]\w*)(\[|\s*[:+]?=(?:[^=]|$))`)

// Inspect explains the magic at the cursor or that part of a directive, or returns "".
func (s *Session) Inspect(before, after string) string {
	before += restOfName.FindString(after)
	typed, inDirective := cells.DirectiveAt(before)
	if fields := strings.Fields(currentLine(before)); !inDirective && len(fields) > 0 && strings.HasPrefix(fields[0], "%") {
		return helpOn(fields[0])
	} else if !inDirective {
		return ""
	}
	if word := lastField(typed); keyHelp[strings.ToLower(word)] != "" {
		return helpOnKey(word)
	}
	fields := fieldStart.FindAllStringSubmatch(typed, -1)
	if fields == nil {
		return overview
	}
	name, sign := fields[len(fields)-1][1], strings.TrimSpace(fields[len(fields)-1][2])
	if sign[0] != '=' {
		return name + ": " + statementHelp
	}
	text := cmp.Or(helpOnKey(name), name+": "+scalarHelp)
	if strings.EqualFold(name, "op") {
		text += "\n\n" + helpOnOperation(operationIn(typed).Name)
	}
	return strings.TrimSpace(text)
}
