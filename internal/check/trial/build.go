package trial

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

// Subject is one kernel in one dtype, with one value of each swept constant.
type Subject struct {
	Directive *directive.Directive
	Source    *launch.Source
	DType     fixtures.DType
	Constants map[string]int64
	// Compiler has the user's options. The kernel, its dtype and its constants are added to them.
	Compiler launch.Options
}

// Load compiles the subject for a device's architecture, with all its constants.
func (s *Subject) Load(ctx context.Context, arch int, constants map[string]int64) (*launch.Kernel, error) {
	options := s.Compiler
	options.Kernel, options.Element, options.Constants, options.DeviceArch = s.Directive.Kernel, s.DType, constants, arch
	for _, symbol := range s.Directive.Symbols {
		options.Symbols = append(options.Symbols, symbol.Name)
	}
	kernel, err := launch.Load(ctx, s.Source, options)
	if choice, ok := errors.AsType[*launch.ChoiceError](err); ok {
		return nil, fmt.Errorf("%s: the file %s", s.Directive.Place(), choice.Explain("kernel=NAME"))
	}
	return kernel, err
}

// Kernel is a subject as compiled for one value of each computed constant.
type Kernel struct {
	*launch.Kernel
	// widths has the size in bytes of each of the directive's arguments, with a struct's fields in its place.
	widths []int
	// intermediates are the 16-bit dtypes that it computes in, and Arithmetic is what its bounds are for.
	intermediates []fixtures.DType
	Arithmetic    fixtures.Arithmetic
}

// builder compiles each variant of a subject once.
type builder struct {
	subject *Subject
	arch    int
	// ctx is the case's, since a variant outlives the trial that first needs it.
	ctx context.Context

	mu       sync.Mutex
	variants map[string]func() (*Kernel, error)
}

// reserve makes room for a variant, unless that would make more than most.
func (b *builder) reserve(constants map[string]int64, most int) func() (*Kernel, error) {
	var key string
	if len(constants) > 0 && !directive.IsCompiled(b.subject.Directive.File) {
		key = fmt.Sprint(constants)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.variants[key] == nil && len(b.variants) < most {
		b.variants[key] = sync.OnceValues(func() (*Kernel, error) { return b.build(constants) })
	}
	return b.variants[key]
}

func (b *builder) count() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.variants)
}

func (b *builder) build(constants map[string]int64) (*Kernel, error) {
	d := b.subject.Directive
	kernel, err := b.subject.Load(b.ctx, b.arch, constants)
	if err != nil {
		return nil, err
	}
	widths, err := argumentWidths(kernel, d.Args)
	if err != nil {
		return nil, fmt.Errorf("%s: args: %w", d.Place(), err)
	}
	for _, symbol := range d.Symbols {
		if _, err := kernel.Symbol(symbol.Name); err != nil {
			return nil, fmt.Errorf("%s: symbols: %w", d.Place(), err)
		}
	}
	p := precisionOf(kernel, d)
	return &Kernel{Kernel: kernel, widths: widths, intermediates: p.Intermediates, Arithmetic: p.Arithmetic}, nil
}
