package check

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

// builder makes the variants of a case's kernel, one for each value of its computed constants.
type builder struct {
	c    *Case
	arch int

	mu       sync.Mutex
	variants map[string]func() (*variant, error)
}

// variant is one compiled kernel.
type variant struct {
	*launch.Kernel
	// widths has the size in bytes of each of the directive's arguments, with a struct's fields in its place.
	widths []int
}

func (b *builder) key(constants map[string]int64) string {
	if directive.IsCompiled(b.c.File) {
		return ""
	}
	return strings.Join(assignments(constants), " ")
}

// reserve makes room for a variant, unless that would make more than most.
func (b *builder) reserve(ctx context.Context, constants map[string]int64, most int) func() (*variant, error) {
	key := b.key(constants)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.variants[key] == nil && len(b.variants) < most {
		b.variants[key] = sync.OnceValues(func() (*variant, error) { return b.build(ctx, constants) })
	}
	return b.variants[key]
}

// compileAhead puts a case's kernel in the compiler's cache. One compile uses one core, so two cost no more time.
func (c *Case) compileAhead(ctx context.Context, arch int) {
	if c != nil && !directive.IsPTX(c.File) && len(c.constants) == len(c.directive.Constants) {
		// An error comes again when the case runs.
		_, _ = (&builder{c: c, arch: arch}).load(ctx, c.constants)
	}
}

func (b *builder) build(ctx context.Context, constants map[string]int64) (*variant, error) {
	d := b.c.directive
	kernel, err := b.load(ctx, constants)
	if err != nil {
		return nil, err
	}
	if d.Kernel != "" {
		kernel.Name = d.Kernel
	}
	widths, err := argumentWidths(kernel, d.Args)
	if err != nil {
		return nil, fmt.Errorf("%s: args: %w", d.Place(), err)
	}
	return &variant{kernel, widths}, nil
}

func (b *builder) load(ctx context.Context, constants map[string]int64) (*launch.Kernel, error) {
	c, name := b.c, b.c.directive.Kernel
	if directive.IsCompiled(c.File) {
		return b.entry(c.File, c.text, name)
	}
	compiler, err := compile.Find()
	if err != nil {
		return nil, err
	}
	request := compile.Request{
		Name: c.File, Source: c.text, Element: compile.ElementTypes[c.dtype.String()], Constants: constants,
		IncludePaths: c.options.IncludePaths, Defines: c.options.Defines, FastMath: c.options.FastMath, Arch: b.arch,
	}
	if c.options.Arch != "" {
		if request.Arch, request.ArchSuffix, err = compile.ParseArch(c.options.Arch); err != nil {
			return nil, err
		}
	}
	if name != "" {
		request.Kernels = []string{name}
	}
	output, err := compiler.Compile(ctx, request)
	if err != nil {
		return nil, err
	}
	if name != "" {
		name = output.Entries[0]
	}
	kernel, err := b.entry(c.File+".ptx", output.PTX, name)
	if err != nil {
		return nil, err
	}
	kernel.Sources, kernel.Compiler = output.Sources, output.Describe(kernel.Entry.Name)
	return kernel, nil
}

// entry parses PTX or a cubin, and finds the kernel of that name, or the only one.
func (b *builder) entry(file, text, name string) (*launch.Kernel, error) {
	module, err := launch.ParseModule(file, text)
	if err != nil {
		return nil, err
	}
	entry, names := launch.FindEntry(module, name)
	if entry != nil {
		return launch.NewKernel(module, entry), nil
	}
	place := b.c.directive.Place()
	switch {
	case names == nil:
		return nil, fmt.Errorf("%s: the file has no kernel; a template needs the key kernel, as in kernel=softmax<T>", place)
	case name == "":
		return nil, fmt.Errorf("%s: the file has several kernels (%s); choose one with kernel=NAME", place, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("%s: the file has no kernel %q; it has %s", place, name, strings.Join(names, ", "))
}
