package session

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/view"
)

// magic is one command of a notebook.
type magic struct {
	// name is with its percent signs.
	name, args, summary string
	// bind adds the flags, and returns what runs once they are parsed.
	bind func(*pflag.FlagSet) action
}

type action func(r *execution, args []string) error

// magics is a function because %help refers back to it. docs/jupyter.md lists them too.
func magics() []magic {
	return []magic{
		{"%check", "[KERNEL...]", "search for an input that breaks a kernel", bindCheck},
		{"%run", "[KERNEL]", "launch one case, and keep its tensors", bindRun},
		{"%show", "[TENSOR...]", "display the tensors of the latest %run", bindShow},
		{"%bench", "[KERNEL...]", "time kernels side by side on a GPU, or count their traffic on the emulator", bindBench},
		{"%tune", "[KERNEL]", "find the best values of a kernel's constants", bindTune},
		{"%coverage", "[KERNEL]", "check a kernel, and show which of its lines ran", bindCoverage},
		{"%ptx", "[KERNEL]", "show what a kernel compiles to", bindPTX},
		{"%device", "[DEVICES]", "show the devices, or choose them: auto, emu, cuda, cuda:N or a comma list", bindDevice},
		{"%%spec", "", "run the rest of the cell as a Ginkgo spec in Go, where Kernel(name) is a kernel of the notebook", bindSpec},
		{"%help", "[MAGIC or KEY]", "explain the magics, the keys of a directive, or an operation", bindHelp},
	}
}

func magicNames() (names []string) {
	for _, m := range magics() {
		names = append(names, m.name)
	}
	return names
}

// findMagic takes a name in any case, and with any number of percent signs.
func findMagic(name string) (magic, bool) {
	all := magics()
	at := slices.IndexFunc(all, func(m magic) bool {
		return strings.EqualFold(strings.TrimLeft(m.name, "%"), strings.TrimLeft(name, "%"))
	})
	return all[max(at, 0)], at >= 0
}

func (m magic) flags() (*pflag.FlagSet, action) {
	set := pflag.NewFlagSet(m.name, pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.SortFlags = false
	return set, m.bind(set)
}

// isOneOf reports whether a line calls one of some magics.
func isOneOf(line string, names ...string) bool {
	m, found := findMagic(strings.Fields(line)[0])
	return found && slices.Contains(names, m.name)
}

// replacesCheck reports whether a magic, in a kernel's own cell, takes the place of the check that the cell would get.
func replacesCheck(line string) bool { return isOneOf(line, "%check", "%coverage", "%run") }

// invokeAll returns the first error. After a fault it still runs the magics that only display, since those help to find its cause.
func (r *execution) invokeAll(lines []string) (first error) {
	var skipped []string
	for _, line := range lines {
		own, isOwn := errors.AsType[*Error](first)
		switch {
		case first == nil:
			first = r.invoke(line)
		case isOwn && own.Name == Failed && isOneOf(line, "%show", "%ptx"):
			if err := r.invoke(line); err != nil {
				r.print("stderr", err.Error())
			}
		default:
			skipped = append(skipped, line)
		}
	}
	if skipped != nil {
		r.show(view.Note("not run, since the cell had already stopped: " + strings.Join(skipped, "; ")))
	}
	return first
}

var commentStart = regexp.MustCompile(`\s(?://|/\*\s|#(?:\s|$))`)

// splitMagic splits a line as a shell does, up to the first comment that is outside quotes.
func splitMagic(line string) ([]string, error) {
	for _, comment := range commentStart.FindAllStringIndex(line, -1) {
		if words, err := shellquote.Split(line[:comment[0]]); err == nil {
			return words, nil
		}
	}
	return shellquote.Split(line)
}

func (r *execution) invoke(line string) error {
	words, err := splitMagic(line)
	if err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	name, wantsHelp := strings.CutSuffix(words[0], "?")
	m, found := findMagic(name)
	if !found {
		return fmt.Errorf("there is no magic %s; there are %s", words[0], strings.Join(magicNames(), ", "))
	}
	set, act := m.flags()
	switch err := cmp.Or(front.Prepare(set, words[1:]), set.Parse(words[1:])); {
	case wantsHelp || errors.Is(err, pflag.ErrHelp):
		return help(r, []string{m.name})
	case err != nil:
		return fmt.Errorf("%s: %w\nSee %%help %s", m.name, err, strings.TrimLeft(m.name, "%"))
	case m.args == "" && set.NArg() > 0 || !strings.Contains(m.args, "...") && set.NArg() > 1:
		return fmt.Errorf("too many arguments; the usage is: %s [flags] %s", m.name, m.args)
	}
	return act(r, set.Args())
}
