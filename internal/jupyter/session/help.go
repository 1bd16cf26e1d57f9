package session

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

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
	"shared":  "the bytes of dynamic shared memory, as in shared=cols*itemsize",
	"dtypes":  "the element types, for which T stands, as in dtypes=float16,float32",
	"kernel":  "which kernel, for a template or where there are several, as in kernel=softmax<T,256>",
	"where":   "the sizes and strides that the kernel claims, as in where=cols<=1024",
	"inputs":  "the families of input to use or to drop, as in inputs=-neginf_prefix",
	"range":   "the least and greatest input value, as in range=[-10,10]",
	"tol":     "a bound in place of the default: a table such as tol=torch, or tol=atol,rtol",
	"acc":     "the type in which the kernel sums on purpose, if that has 16 bits, as in acc=float16",
	"allow":   "the kinds of finding that only warn, as in allow=warp-lockstep",
	"ref":     "an elementwise operation in place of op, as in ref=\"a*b+tanh(c)\"",
	"inplace": "the input that the output is written over, as in inplace=x",
	"outputs": "the outputs of a kernel that has only shapes or a saved case, and no operation, as in outputs=y",
	"symbols": "the __constant__ variables that the host sets, each named as a tensor, scalar or size, as in symbols=mask",
	"deny":    "the warnings that fail, as in deny=same-value-race",
}

func bindHelp(*pflag.FlagSet) action { return help }

func help(r *execution, args []string) error {
	if len(args) > 0 {
		text := helpOn(args[0])
		if text == "" {
			return fmt.Errorf("%s is neither a magic nor a key of the directive; %%help lists them", args[0])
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
	keys = append(keys, []string{"UPPER_CASE", "a compile-time constant: values to sweep, as in TILE=4,16, or an expression"})
	r.answer(view.Stack(view.Text(overview), view.Tabulate(commands), view.Tabulate(keys)))
	return nil
}

func helpOn(topic string) string {
	if m, found := findMagic(topic); found {
		set, _ := m.flags()
		return strings.TrimSpace(fmt.Sprintf("%s: %s\n\n%s", strings.TrimSpace(m.name+" "+m.args), m.summary, set.FlagUsagesWrapped(110)))
	}
	if key := strings.ToLower(strings.TrimSuffix(topic, "=")); keyHelp[key] != "" {
		return key + ": " + keyHelp[key]
	}
	return ""
}

// Inspect explains the magic or the directive's key at the cursor, or returns "".
func (s *Session) Inspect(before, after string) string {
	line, rest := lastLine(before), leadingWord.FindString(after)
	if fields := strings.Fields(line + rest); len(fields) > 0 && strings.HasPrefix(fields[0], "%") {
		return helpOn(fields[0])
	}
	if match := directiveLine.FindStringSubmatch(line + rest); match != nil {
		words := strings.Fields(match[1])
		for i := len(words) - 1; i >= 0; i-- {
			if key, _, _ := strings.Cut(words[i], "="); keyHelp[strings.ToLower(key)] != "" {
				return helpOn(key)
			}
		}
		return overview
	}
	return ""
}

func lastLine(text string) string {
	text = cells.Normalise(text)
	return text[strings.LastIndex(text, "\n")+1:]
}
