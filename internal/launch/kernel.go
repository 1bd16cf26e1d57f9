package launch

import (
	"cmp"
	"os"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/ptx"
)

// maxSourceBytes bounds what is read from a path that a PTX file names.
const maxSourceBytes = 16 << 20

// Kernel is an entry of a module, ready for any number of launches, from any goroutine.
type Kernel struct {
	Module *ptx.Module
	Entry  *ptx.Function
	// Name is what messages call it. NewKernel sets the entry's name, as C++ writes it.
	Name string
	// Sources holds the text of files that are not on disk, by the name that the PTX gives them.
	Sources map[string]string
	// Compiler is nil for a kernel that came as PTX.
	Compiler *result.Compiler
	params   []parameter
}

// NewKernel reads the entry's parameters.
func NewKernel(module *ptx.Module, entry *ptx.Function) *Kernel {
	signature, _ := cxx.Demangle(entry.Name)
	k := &Kernel{Module: module, Entry: entry, Name: cmp.Or(signature.Name, entry.Name), params: parametersOf(entry)}
	k.declare(signature.Params, 0)
	return k
}

// File is the source file that defines the kernel.
func (k *Kernel) File() string {
	file, _ := k.Module.Origin(k.Entry)
	return file
}

// Annotate gives the kernel's file to findings that have none, and the text of its line to each that names one.
func (k *Kernel) Annotate(findings []result.Finding) {
	for i := range findings {
		f := &findings[i]
		if f.File == "" {
			f.File = k.File()
		}
		if f.Line > 0 && f.Source == "" {
			f.Source = lineOf(k.text(f.File), f.Line)
		}
	}
}

func (k *Kernel) text(file string) string {
	if text, ok := k.Sources[file]; ok {
		return text
	}
	if file == k.Module.Name {
		return k.Module.Text
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxSourceBytes {
		return ""
	}
	// A finding is still of use without its line's text.
	data, _ := os.ReadFile(file)
	return string(data)
}

func lineOf(text string, number int) string {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if number--; number == 0 {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
