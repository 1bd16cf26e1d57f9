// Package directive reads the comment line that tells kspec what a kernel computes and how to launch it.
//
// scan.go finds the lines, kernels.go pairs them with kernels, fields.go cuts them into keys and values, and values.go and args.go read those.
// statements.go tells declarations and steps from keys, and declared.go makes an operation of them.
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
	// Function, if not nil, is the reference of an Op that has none.
	Function *Function
	Args     []Arg
	// Symbols are the kernel's variables that the host sets. Each has the value of the tensor, scalar or size of its Name.
	Symbols []Arg
	// Grid, Block and Cluster have one to three extents. Cluster, Shared and Where may be nil.
	Grid, Block, Cluster []*Expr
	Shared, Where        *Expr
	Constants            []Constant
	DTypes               []fixtures.DType
	Kernel               string
	// Scalars has the value of each of the operation's scalars.
	Scalars map[string]float64
	// Families are the inputs that the kernel claims, the plainest first, and Range, if not nil, their least and greatest value.
	Families []fixtures.Family
	Range    *[2]float64
	// Inputs are the items of the key inputs, such as "-large".
	Inputs []string
	// Accumulator is the 16-bit dtype that the kernel sums in, or 0.
	Accumulator fixtures.DType
	// NoShortSums and NoTF32 are for acc=float32 and tf32=0, which hold tensor cores to float32 whatever the PTX has.
	NoShortSums, NoTF32 bool
	// Tolerances is empty for the default bounds.
	Tolerances  fixtures.Tolerances
	Allow, Deny []result.Kind
	// Numbers are those of the saved case that stands for the operation, if one does.
	Numbers map[string]int64
	// LeftOut names the kernels of the file that no directive is for.
	LeftOut []string

	// definition is nil unless the directive has statements.
	definition *fixtures.Definition
}

// Constant is a compile-time constant: values to sweep, or one expression that may depend on the sizes.
type Constant struct {
	Name   string
	Values []int64
	Expr   *Expr
	// InLaunch is true if another key than kernel uses it, and IsSet if it comes from Input.Set and not from the file.
	InLaunch, IsSet bool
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
func IsIn(text string) bool { return scan(text).comments != nil }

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
	file := scan(in.Text)
	kernels := kernelsIn(in.File, file.code)
	all, err := file.described(in.File, set, kernels)
	if err != nil {
		return nil, err
	}
	comments, onlyChooses, err := chosen(all, lookup(set, "kernel"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.File, err)
	}
	if onlyChooses {
		set = slices.DeleteFunc(set, func(f field) bool { return strings.EqualFold(f.key, "kernel") })
	}
	var names []string
	directives := make([]*Directive, len(comments))
	for i, c := range comments {
		directives[i] = &Directive{File: in.File, Line: c.line}
		if err := (&reader{Directive: directives[i], in: in, code: file.code}).read(c, set); err != nil {
			if located, ok := errors.AsType[*lineError](err); ok {
				directives[i].Line = located.line
			}
			return nil, fmt.Errorf("%s: %w", directives[i].Place(), err)
		}
		names = append(names, directives[i].Kernel)
	}
	for _, c := range all {
		if name := c.kernel(); name != "" {
			names = append(names, name)
		}
	}
	for _, d := range directives {
		d.LeftOut = leftOut(kernels, names)
	}
	return directives, nil
}

// described returns a file's directives, or an empty one if all of its keys are set.
func (s *scanned) described(file string, set []field, kernels []definition) ([]comment, error) {
	isSet := lookup(set, "op")+lookup(set, refKey)+lookup(set, outputsKey) != "" || slices.ContainsFunc(set, field.isStatement)
	if s.stray == nil && s.comments == nil && !isSet {
		s.stray = s.unmarked
	}
	switch {
	case s.stray != nil:
		return nil, fmt.Errorf("%s:%d: %s", file, s.stray.line, s.stray.text)
	case len(s.comments) > maxDirectives:
		return nil, fmt.Errorf("%s: the file has %d directives; the most is %d", file, len(s.comments), maxDirectives)
	case s.comments == nil && !isSet:
		return nil, &NoneError{file, namesOf(kernels)}
	case s.comments == nil:
		return []comment{{}}, nil
	}
	attach(s.comments, kernels)
	return s.comments, nil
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
		for i, f := range fields {
			if slices.ContainsFunc(fields[:i], func(earlier field) bool { return earlier.key == f.key }) {
				return nil, fmt.Errorf("--set: %s is given twice", f.key)
			}
			set = append(set, field{f.key, f.value, true})
		}
	}
	return set, nil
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

// Exprs lists the expressions of the launch: its extents, its shared memory, its arguments and its computed constants.
func (d *Directive) Exprs() []*Expr {
	exprs := append(slices.Concat(d.Grid, d.Block, d.Cluster), d.Shared)
	for _, arg := range Leaves(d.Args) {
		exprs = append(append(exprs, arg.Expr), arg.Map.Exprs()...)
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
