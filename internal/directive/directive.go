// Package directive reads the comment line that tells kspec what a kernel computes and how to launch it.
//
// scan.go finds the lines, fields.go cuts them into keys and values, and values.go and args.go read those.
package directive

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
)

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 64 << 20

const (
	maxLength     = 4096
	maxDirectives = 256
	maxCases      = 1024
)

// ErrNone is wrapped by the error for a file that has no directive.
var ErrNone = errors.New("no kspec directive")

// Directive describes one kernel.
type Directive struct {
	File string
	// Line is 0 for a directive that was given wholly by Input.Set.
	Line int
	Op   fixtures.Operation
	Args []Arg
	// Grid and Block have one to three extents. Shared and Where may be nil.
	Grid, Block   []*Expr
	Shared, Where *Expr
	Constants     []Constant
	DTypes        []fixtures.DType
	Kernel        string
	// Scalars has the value of each of the operation's scalars.
	Scalars map[string]float64
	// Families are the inputs that the kernel claims, the plainest first, and Range, if not nil, their least and greatest value.
	Families []fixtures.Family
	Range    *[2]float64
	// Inputs are the items of the key inputs, such as "-large".
	Inputs []string
	// Accumulator is the 16-bit dtype that the kernel sums in, or 0.
	Accumulator fixtures.DType
	// Tolerances is empty for the default bounds.
	Tolerances  fixtures.Tolerances
	Allow, Deny []result.Kind
	// Numbers are those of the saved case that stands for the operation, if one does.
	Numbers map[string]int64
}

// Constant is a compile-time constant: values to sweep, or one expression that may depend on the sizes.
type Constant struct {
	Name   string
	Values []int64
	Expr   *Expr
}

// Input is a file, and what the user says beside it.
type Input struct {
	// File names the text. An ending of .ptx makes it PTX.
	File, Text string
	// Set has key=value pairs that give or override keys. Among several directives, kernel=NAME chooses.
	Set []string
	// DTypes stand for the dtypes key where there is none.
	DTypes []fixtures.DType
	// Operations are the user's own, which op may name beside the built-in ones.
	Operations []fixtures.Operation
	// Saved, if set, serves a directive that has the key outputs.
	Saved Saved
}

// IsPTX reports whether a file's name says that it is PTX.
func IsPTX(file string) bool { return strings.HasSuffix(strings.ToLower(file), ".ptx") }

// IsCompiled reports whether a file's name says that it is PTX or a cubin.
func IsCompiled(file string) bool { return IsPTX(file) || isCubin(file) }

func isCubin(file string) bool { return strings.HasSuffix(strings.ToLower(file), ".cubin") }

// IsIn reports whether a text has a directive.
func IsIn(text string) bool {
	comments, _ := scan(text)
	return comments != nil
}

// Parse returns the directives of a file, in order. An error starts with the file and line.
func Parse(in Input) ([]*Directive, error) {
	switch {
	case len(in.Text) > MaxFileBytes:
		return nil, fmt.Errorf("%s: the file has more than %d MiB", in.File, MaxFileBytes>>20)
	case isCubin(in.File):
		in.Text = "" // It has no comments, so all keys are set.
	case strings.Contains(in.Text, "\x00"):
		return nil, fmt.Errorf("%s: the file has NUL bytes, so it is UTF-16 or not text; save it as UTF-8", in.File)
	}
	set, err := setFields(in.Set)
	if err != nil {
		return nil, err
	}
	comments, code := scan(in.Text)
	switch {
	case len(comments) > maxDirectives:
		return nil, fmt.Errorf("%s: the file has %d directives; the most is %d", in.File, len(comments), maxDirectives)
	case len(comments) == 0 && lookup(set, "op") == "" && lookup(set, refKey) == "" && lookup(set, outputsKey) == "":
		return nil, fmt.Errorf("%s: %w; add a line such as\n  // kspec: op=softmax args=x,y,rows,cols grid=rows block=256\nor give the keys with --set", in.File, ErrNone)
	case len(comments) == 0:
		comments = []comment{{}}
	}
	if comments, err = chosen(comments, lookup(set, "kernel")); err != nil {
		return nil, fmt.Errorf("%s: %w", in.File, err)
	}
	directives := make([]*Directive, len(comments))
	for i, c := range comments {
		directives[i] = &Directive{File: in.File, Line: c.line}
		if err := (&reader{Directive: directives[i], in: in, code: code}).read(c, set); err != nil {
			return nil, fmt.Errorf("%s: %w", directives[i].Place(), err)
		}
	}
	return directives, nil
}

// Place is the directive's file and line, as errors start.
func (d *Directive) Place() string {
	if d.Line == 0 {
		return d.File
	}
	return fmt.Sprintf("%s:%d", d.File, d.Line)
}

func setFields(pairs []string) ([]field, error) {
	var set []field
	for _, pair := range pairs {
		fields, err := splitFields(pair)
		if err != nil {
			return nil, fmt.Errorf("--set: %w", err)
		}
		for _, f := range fields {
			set = append(set, field{f.key, f.value, true})
		}
	}
	return set, nil
}

// fields leaves out a comment that follows the directive.
func (c comment) fields() ([]field, error) {
	text, _, _ := strings.Cut(c.text, "//")
	return splitFields(text)
}

// lookup returns the last value of a key, in any case.
func lookup(fields []field, key string) string {
	for _, f := range slices.Backward(fields) {
		if strings.EqualFold(f.key, key) && !integersPattern.MatchString(f.value) {
			return f.value
		}
	}
	return ""
}

// chosen keeps, of several directives, those of one kernel: by its whole name, or else without its template arguments.
func chosen(comments []comment, kernel string) ([]comment, error) {
	if kernel == "" || len(comments) == 1 {
		return comments, nil
	}
	var names []string
	var whole, stems []comment
	stem := func(name string) string { return strings.TrimSpace(strings.Split(name, "<")[0]) }
	for _, c := range comments {
		// A directive that cannot be read is not the one that was asked for.
		fields, _ := c.fields()
		name := lookup(fields, "kernel")
		names = append(names, name)
		if strings.ReplaceAll(name, " ", "") == strings.ReplaceAll(kernel, " ", "") {
			whole = append(whole, c)
		} else if stem(name) == stem(kernel) {
			stems = append(stems, c)
		}
	}
	switch {
	case whole != nil:
		return whole, nil
	case stems != nil:
		return stems, nil
	}
	return nil, unknown("kernel", kernel, names)
}

// Exprs lists the expressions of the launch: its extents, its shared memory, its arguments and its computed constants.
func (d *Directive) Exprs() []*Expr {
	exprs := append(slices.Concat(d.Grid, d.Block), d.Shared)
	for _, arg := range Leaves(d.Args) {
		exprs = append(exprs, arg.Expr)
	}
	for _, c := range d.Constants {
		exprs = append(exprs, c.Expr)
	}
	return slices.DeleteFunc(exprs, func(e *Expr) bool { return e == nil })
}

// Stride is the name of a tensor's stride along an axis.
func Stride(tensor string, axis int) string { return fmt.Sprintf("%s.stride%d", tensor, axis) }

// Offset is the name of the number of elements by which a tensor starts after its allocation.
func Offset(tensor string) string { return tensor + ".offset" }
