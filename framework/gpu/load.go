package gpu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
)

// origin is the text that the variants of a kernel share, and what has been loaded from it.
type origin struct {
	file       string
	isCompiled bool
	source     func() (*launch.Source, error)

	mu     sync.Mutex
	loaded map[string]*launch.Kernel
}

func fileOrigin(path string) *origin {
	return newOrigin(path, directive.IsCompiled(path), func() ([]byte, error) { return os.ReadFile(path) })
}

func textOrigin(file, text string, isCompiled bool) *origin {
	return newOrigin(file, isCompiled, func() ([]byte, error) { return []byte(text), nil })
}

func newOrigin(file string, isCompiled bool, read func() ([]byte, error)) *origin {
	source := sync.OnceValues(func() (*launch.Source, error) {
		text, err := read()
		return launch.NewSource(file, string(text), isCompiled), err
	})
	return &origin{file: file, isCompiled: isCompiled, source: source, loaded: map[string]*launch.Kernel{}}
}

// load builds each variant once, so that devices can keep what they derive from its module.
func (k *Kernel) load(ctx context.Context, arch int) (*launch.Kernel, error) {
	if k == nil || k.origin == nil {
		return nil, errors.New("there is no kernel to launch; make one with FromFile, FromSource or FromPTX")
	}
	options := k.options
	options.DeviceArch, options.Constants = arch, map[string]int64{}
	for name, value := range k.constants {
		options.Constants[name] = int64(value)
	}
	return k.origin.load(ctx, options)
}

func (o *origin) load(ctx context.Context, options launch.Options) (*launch.Kernel, error) {
	if o.isCompiled && (len(options.IncludePaths)+len(options.Libraries) > 0 || options.FastMath || options.Arch != "") {
		return nil, fmt.Errorf("%s is PTX, which is already compiled; Include, Link, Arch and FastMath need CUDA source", o.file)
	}
	source, err := o.source()
	if err != nil {
		return nil, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	key := fmt.Sprintf("%#v", options)
	if o.loaded[key] == nil {
		o.loaded[key], err = launch.Load(ctx, source, options)
	}
	if choice, ok := errors.AsType[*launch.ChoiceError](err); ok {
		err = fmt.Errorf("%s %s", o.file, choice.Explain(`Named("NAME")`))
	}
	return o.loaded[key], err
}

// checkDefined refuses a constant of Define that the source never mentions, which is likely to be misspelt.
func (k *Kernel) checkDefined(loaded *launch.Kernel) error {
	if k.origin.isCompiled {
		return nil
	}
	for _, name := range k.defined {
		isMentioned := strings.Contains(k.options.Kernel, name)
		for _, text := range loaded.Sources {
			isMentioned = isMentioned || strings.Contains(text, name)
		}
		if !isMentioned {
			return fmt.Errorf("Define(%q) has no effect: %s does not mention it, and the launch has no GridOf", name, k.origin.file)
		}
	}
	return nil
}
