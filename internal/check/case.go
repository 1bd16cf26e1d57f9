package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check/saved"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

// Case is one kernel in one dtype, with one value of each swept constant.
type Case struct {
	// Name is unique among the cases of a file, and holds its path: "k.cu [dtype=float32 TILE=4]".
	Name string
	// Kernel is the path, followed by the directive's kernel if it names one.
	Kernel string
	// File and Line are those of the directive. Line is 0 if it came from Options.Set alone.
	File string
	Line int
	// Axes has "dtype" and each swept constant.
	Axes map[string]string

	*subject
	dtype     fixtures.DType
	constants map[string]int64
	// follows is false for the first case of a directive in a list.
	follows bool
	// saved, if set, runs in place of a search.
	saved *saved.Fit
}

// subject is what the cases of one directive share.
type subject struct {
	directive *directive.Directive
	text      string
	source    *launch.Source
	options   Options
	// siblings counts the directive's cases, whatever Options.DTypes leaves of them, and chosen says that the file has other directives.
	siblings int
	chosen   bool
	// last is the place of the latest run of any of the cases.
	last atomic.Pointer[place]
}

// List reads a .cu or .ptx file and returns its cases, in a stable order. It compiles nothing and needs no device.
// An error in a directive starts with its file and line. The list is empty if Options.DTypes leaves nothing.
// For a file with no directive, where Options.Set does not make one, the error is a *directive.NoneError.
func List(path string, options Options) ([]*Case, error) {
	text, err := directive.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return ListSource(path, text, options)
}

// ListSource is List for text that need not be on disk. A name that ends in .ptx makes it PTX.
func ListSource(name, text string, options Options) ([]*Case, error) {
	if len(options.Golden) > 0 && options.define == nil {
		return listSaved(name, text, options)
	}
	directives, err := directive.Parse(directive.Input{File: name, Text: text, Set: options.Set, DTypes: options.DTypes, Operations: options.Operations, Saved: options.define})
	if err != nil {
		return nil, err
	}
	var cases []*Case
	source := launch.NewSource(name, text, directive.IsCompiled(name))
	uses := map[string]int{}
	for _, d := range directives {
		if err := cmp.Or(verifyConstants(d, text, options), verifyBounds(d, options)); err != nil {
			return nil, err
		}
		kernel := strings.TrimSpace(name + " " + d.Kernel)
		if uses[kernel]++; uses[kernel] > 1 {
			kernel += fmt.Sprintf(" #%d", uses[kernel])
		}
		cases = append(cases, (&subject{directive: d, text: text, source: source, options: options, chosen: len(directives) > 1}).cases(kernel)...)
	}
	return cases, nil
}

func (s *subject) cases(kernel string) (cases []*Case) {
	d, points := s.directive, sweep(s.directive.Constants)
	s.siblings = len(d.DTypes) * len(points)
	for _, dtype := range d.DTypes {
		if len(s.options.DTypes) > 0 && !slices.Contains(s.options.DTypes, dtype) {
			continue
		}
		for _, constants := range points {
			c := &Case{Kernel: kernel, File: d.File, Line: d.Line, subject: s, dtype: dtype, constants: constants, follows: len(cases) > 0}
			c.Axes = map[string]string{"dtype": dtype.String()}
			for name, value := range constants {
				c.Axes[name] = strconv.FormatInt(value, 10)
			}
			c.Name = fmt.Sprintf("%s [%s]", kernel, strings.Join(append([]string{"dtype=" + dtype.String()}, assignments(constants)...), " "))
			cases = append(cases, c)
		}
	}
	return cases
}

// sweep returns every combination of the swept constants.
func sweep(constants []directive.Constant) []map[string]int64 {
	points := []map[string]int64{{}}
	for _, c := range constants {
		if c.Expr != nil {
			continue
		}
		var longer []map[string]int64
		for _, point := range points {
			for _, value := range c.Values {
				longer = append(longer, maps.Clone(point))
				longer[len(longer)-1][c.Name] = value
			}
		}
		points = longer
	}
	return points
}

// assignments lists constants as NAME=value, by name.
func assignments(constants map[string]int64) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		list = append(list, fmt.Sprintf("%s=%d", name, constants[name]))
	}
	return list
}

// compiler has the options that say how to compile any kernel.
func (o Options) compiler() launch.Options {
	return launch.Options{IncludePaths: o.IncludePaths, Defines: o.Defines, Libraries: o.Libraries, FastMath: o.FastMath, Arch: o.Arch}
}
