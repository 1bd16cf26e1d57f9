package run

import (
	"errors"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/directive"
)

// Listing is the kernels of a run.
type Listing struct {
	Kernels []Kernel
	// LeftOut says which files and kernels were passed over, and why.
	LeftOut []string
	// Files are those that decide the results: the sources, their headers and the saved cases.
	Files []string
}

// Kernel is the cases of one kernel. A file that cannot be listed has an error, and one case that stands for it.
type Kernel struct {
	Cases []*check.Case
	Err   error
}

// List reads files, and searches folders for them. It compiles nothing.
func List(paths []string, options check.Options) *Listing {
	files, leftOut := kernelFiles(paths)
	l := &Listing{LeftOut: leftOut, Files: slices.Clone(options.Golden)}
	if options.Against != "" && options.AgainstText == "" {
		l.Files = append(l.Files, check.Files(options.Against, options)...)
	}
	for _, file := range files {
		var cases []*check.Case
		err := file.err
		if err == nil {
			cases, err = check.List(file.path, options)
		}
		l.Files = append(l.Files, check.Files(file.path, options)...)
		if none, lacks := errors.AsType[*directive.NoneError](err); lacks && file.inFolder {
			l.LeftOut = append(l.LeftOut, noDirective(file.path, none.Kernels))
			continue
		}
		l.Add(file.path, cases, err)
		if directive.ChosenKernel(options.Set) == "" {
			l.NoteUndirected(file.path, cases)
		}
	}
	slices.Sort(l.LeftOut)
	return l
}

// Add takes what listing one file gave.
func (l *Listing) Add(file string, cases []*check.Case, err error) {
	if err != nil {
		l.Kernels = append(l.Kernels, Kernel{[]*check.Case{{Name: file, Kernel: file, File: file}}, err})
		return
	}
	if len(cases) == 0 {
		l.LeftOut = append(l.LeftOut, file+": its dtypes include none that --dtype asks for")
	}
	for i, c := range cases {
		if i == 0 || c.Kernel != cases[i-1].Kernel || c.Line != cases[i-1].Line {
			l.Kernels = append(l.Kernels, Kernel{})
		}
		last := &l.Kernels[len(l.Kernels)-1]
		last.Cases = append(last.Cases, c)
	}
}

// NoteUndirected notes the kernels of a file that have no directive, for a run that was asked for the whole file.
func (l *Listing) NoteUndirected(file string, cases []*check.Case) {
	if len(cases) > 0 && len(cases[0].LeftOut()) > 0 {
		l.LeftOut = append(l.LeftOut, noDirective(file, cases[0].LeftOut()))
	}
}

func noDirective(file string, kernels []string) string {
	if len(kernels) == 0 {
		return file + ": no directive"
	}
	return file + ": no directive for " + strings.Join(kernels, ", ")
}

// Cases are those of the files that could be listed.
func (l *Listing) Cases() []*check.Case { return casesOf(l.Kernels) }

func casesOf(kernels []Kernel) (cases []*check.Case) {
	for _, kernel := range kernels {
		if kernel.Err == nil {
			cases = append(cases, kernel.Cases...)
		}
	}
	return cases
}

// Err says why files could not be listed.
func (l *Listing) Err() (err error) {
	for _, kernel := range l.Kernels {
		err = errors.Join(err, kernel.Err)
	}
	return err
}

// Verify refuses a listing that has no case, or in which an option reaches no kernel.
// While a file cannot be listed, there is no telling.
func (l *Listing) Verify(paths []string) error {
	if len(l.Kernels) == 0 {
		why := "no case ran: there is no kernel to check in " + strings.Join(paths, ", ")
		return errors.New(strings.Join(append([]string{why}, l.LeftOut...), "\n  "))
	}
	if slices.ContainsFunc(l.Kernels, func(kernel Kernel) bool { return kernel.Err != nil }) {
		return nil
	}
	return check.VerifyOptions(l.Cases())
}

// Keep leaves the cases whose names take accepts, and the kernels that have any.
func (l *Listing) Keep(take func(name string) bool) {
	for i := range l.Kernels {
		kernel := &l.Kernels[i]
		kernel.Cases = slices.DeleteFunc(kernel.Cases, func(c *check.Case) bool { return !take(c.Name) })
	}
	l.Kernels = slices.DeleteFunc(l.Kernels, func(kernel Kernel) bool { return len(kernel.Cases) == 0 })
}
