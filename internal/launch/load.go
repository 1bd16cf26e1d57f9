package launch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Source is the text of a file of kernels. Goroutines may share it.
type Source struct {
	file, text string
	// module is nil for CUDA C++.
	module func() (*ptx.Module, error)
}

// NewSource takes CUDA C++, or else PTX or a cubin, which is parsed only once.
func NewSource(file, text string, isCompiled bool) *Source {
	s := &Source{file: file, text: text}
	if isCompiled {
		s.module = sync.OnceValues(func() (*ptx.Module, error) { return ParseModule(file, text) })
	}
	return s
}

// Text is what the file holds.
func (s *Source) Text() string { return s.text }

// Options choose a kernel and say how to compile it. For a source that is compiled already, only Kernel, Symbols and Sources count.
type Options struct {
	// Kernel is a C++ name, or that of an entry. It may be empty if there is only one.
	Kernel string
	// Element is the dtype for which T stands, or 0.
	Element fixtures.DType
	// Symbols name the variables that each launch gives a value.
	Symbols []string
	// Sources has the text of files that the PTX names, and that are not on disk.
	Sources map[string]string
	// These mean what they do in compile.Request.
	Constants                        map[string]int64
	IncludePaths, Defines, Libraries []string
	FastMath                         bool
	// Arch is what to compile for, such as sm_90a. Empty means DeviceArch, which is 90 for sm_90, and for sm_90a
	// where the source needs that.
	Arch       string
	DeviceArch int
}

// Request is what the compiler is asked for.
func (s *Source) Request(options Options) (request compile.Request, err error) {
	request = compile.Request{
		Name: s.file, Source: s.text, Element: compile.ElementTypes[options.Element.String()], Constants: options.Constants,
		IncludePaths: options.IncludePaths, Defines: options.Defines, Libraries: options.Libraries,
		FastMath: options.FastMath, Arch: options.DeviceArch,
	}
	if options.Kernel != "" {
		request.Kernels = []string{options.Kernel}
	}
	if options.Arch != "" {
		request.ExactArch = true
		request.Arch, request.ArchSuffix, err = compile.ParseArch(options.Arch)
	}
	return request, err
}

// Load compiles or parses a source and returns one of its kernels. Its error may be a *ChoiceError or a
// *compile.Error, or wrap compile.ErrNoToolkit.
func Load(ctx context.Context, source *Source, options Options) (*Kernel, error) {
	output, name := &compile.Output{}, options.Kernel
	var module *ptx.Module
	var err error
	if source.module != nil {
		module, err = source.module()
	} else if output, err = source.compile(ctx, options); err == nil {
		module, err = ptx.Parse(source.file+".ptx", output.PTX)
	}
	if err != nil && strings.Contains(err.Error(), `which instance of function template "`+name+`"`) && source.templates() != nil {
		return nil, &ChoiceError{Name: name, Kernels: source.templates()}
	}
	if err != nil {
		return nil, err
	}
	if output.Entries != nil {
		name = output.Entries[0]
	}
	entry, names := FindEntry(module, name)
	if entry == nil {
		if names != nil && source.module == nil {
			names = append(names, source.templates()...)
		}
		return nil, &ChoiceError{Name: name, Kernels: names}
	}
	kernel := NewKernel(module, entry)
	kernel.Name = cmp.Or(options.Kernel, kernel.Name)
	kernel.Sources = map[string]string{}
	maps.Copy(kernel.Sources, options.Sources)
	maps.Copy(kernel.Sources, output.Sources)
	var element fixtures.DType
	if source.module == nil {
		kernel.Compiler = output.Describe(entry.Name)
		if !declaresT(kernel.Sources, options.Defines) {
			element = options.Element
		}
	}
	kernel.readSignature(element)
	if err := kernel.checkGlobals(output.Globals, options.Symbols); err != nil {
		return nil, fmt.Errorf("%s: %w", source.file, err)
	}
	return kernel, nil
}

// templates lists the kernels that need arguments, as in "softmax<T,TILE>".
func (s *Source) templates() (names []string) {
	for _, k := range cxx.Kernels(cxx.WithoutComments(s.text), nil) {
		var params []string
		for _, p := range k.Template {
			params = append(params, p.Name)
		}
		if params != nil {
			names = append(names, k.Name+"<"+strings.Join(params, ",")+">")
		}
	}
	return names
}

func (s *Source) compile(ctx context.Context, options Options) (*compile.Output, error) {
	request, err := s.Request(options)
	if err != nil {
		return nil, err
	}
	compiler, err := compile.Find()
	if err != nil {
		return nil, err
	}
	return compiler.Compile(ctx, request)
}

// ChoiceError says that a name, or the lack of one, does not choose one kernel of a file.
type ChoiceError struct {
	Name string
	// Kernels are the names that would.
	Kernels []string
}

func (e *ChoiceError) Error() string { return "the file " + e.Explain("its name") }

// Explain completes a sentence about the file. syntax is how the user names a kernel, with NAME for the name.
func (e *ChoiceError) Explain(syntax string) string {
	switch names := strings.Join(e.Kernels, ", "); {
	case names == "":
		return "has no kernel; a template becomes one only through " + strings.Replace(syntax, "NAME", "softmax<T>", 1)
	case e.Name == "":
		return fmt.Sprintf("has several kernels (%s); choose one with %s", names, syntax)
	default:
		return fmt.Sprintf("has no kernel %q; it has %s", e.Name, names)
	}
}
