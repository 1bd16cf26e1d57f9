package gpu

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/ptx"
)

// origin is the text that the variants of a kernel share, and what has been loaded from it.
type origin struct {
	file string
	read func() (string, error)
	// parse is nil for CUDA source.
	parse func() (*ptx.Module, error)

	mu     sync.Mutex
	loaded map[string]*launch.Kernel
}

func fileOrigin(path string) *origin {
	return newOrigin(path, directive.IsCompiled(path), sync.OnceValues(func() (string, error) {
		data, err := os.ReadFile(path)
		return string(data), err
	}))
}

func textOrigin(file, text string, isPTX bool) *origin {
	return newOrigin(file, isPTX, func() (string, error) { return text, nil })
}

func newOrigin(file string, isPTX bool, read func() (string, error)) *origin {
	o := &origin{file: file, read: read, loaded: map[string]*launch.Kernel{}}
	if isPTX {
		o.parse = sync.OnceValues(func() (*ptx.Module, error) {
			text, err := read()
			if err != nil {
				return nil, err
			}
			return launch.ParseModule(file, text)
		})
	}
	return o
}

// load builds each variant once, so that devices can keep what they derive from its module.
func (k *Kernel) load(ctx context.Context, arch int) (*launch.Kernel, error) {
	if k == nil || k.origin == nil {
		return nil, errors.New("there is no kernel to launch; make one with FromFile, FromSource or FromPTX")
	}
	key := fmt.Sprintf("%q %d %v %q %q %d", k.name, k.element, k.constants, k.includes, k.libraries, arch)
	k.origin.mu.Lock()
	defer k.origin.mu.Unlock()
	loaded := k.origin.loaded[key]
	if loaded == nil {
		var err error
		if k.origin.parse != nil {
			loaded, err = k.loadPTX()
		} else {
			loaded, err = k.compile(ctx, arch)
		}
		if err != nil {
			return nil, err
		}
		k.origin.loaded[key] = loaded
	}
	if k.sources == nil {
		return loaded, nil
	}
	quoted := *loaded
	quoted.Sources = maps.Clone(k.sources)
	maps.Copy(quoted.Sources, loaded.Sources)
	return &quoted, nil
}

func (k *Kernel) loadPTX() (*launch.Kernel, error) {
	if len(k.includes)+len(k.libraries) > 0 {
		return nil, fmt.Errorf("%s is PTX, which is already compiled; Include and Link need CUDA source", k.origin.file)
	}
	module, err := k.origin.parse()
	if err != nil {
		return nil, err
	}
	return pick(module, k.origin.file, k.name)
}

func (k *Kernel) compile(ctx context.Context, arch int) (*launch.Kernel, error) {
	source, err := k.origin.read()
	if err != nil {
		return nil, err
	}
	compiler, err := compile.Find()
	if err != nil {
		return nil, err
	}
	output, err := compiler.Compile(ctx, k.request(source, arch))
	if err != nil {
		return nil, err
	}
	module, err := ptx.Parse(k.origin.file+".ptx", output.PTX)
	if err != nil {
		return nil, err
	}
	entry := ""
	if k.name != "" {
		entry = output.Entries[0]
	}
	kernel, err := pick(module, k.origin.file, entry)
	if err != nil {
		return nil, err
	}
	if k.name != "" {
		kernel.Name = k.name
	}
	kernel.Sources, kernel.Compiler = output.Sources, output.Describe(kernel.Entry.Name)
	return kernel, nil
}

func (k *Kernel) request(source string, arch int) compile.Request {
	request := compile.Request{
		Name: k.origin.file, Source: source, Element: compile.ElementTypes[k.element.String()], Constants: map[string]int64{},
		IncludePaths: k.includes, Libraries: k.libraries, Arch: arch,
	}
	for name, value := range k.constants {
		request.Constants[name] = int64(value)
	}
	if k.name != "" {
		request.Kernels = []string{k.name}
	}
	return request
}

// pick finds the entry of that name, or the only one.
func pick(module *ptx.Module, file, name string) (*launch.Kernel, error) {
	entry, names := launch.FindEntry(module, name)
	switch {
	case entry != nil:
		return launch.NewKernel(module, entry), nil
	case names == nil:
		return nil, fmt.Errorf("%s has no kernel; a template becomes one only through Named, as in Named(\"softmax<T>\")", file)
	case name == "":
		return nil, fmt.Errorf("%s has several kernels (%s); choose one with Named", file, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("%s has no kernel %q; it has %s", file, name, strings.Join(names, ", "))
}
