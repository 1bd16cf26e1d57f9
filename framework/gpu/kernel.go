package gpu

import (
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// Kernel says where a kernel comes from and how to build it. It is read and compiled at its first launch, which
// reports any error. Its methods return changed copies, so one Kernel can be declared once and shared.
type Kernel struct {
	origin    *origin
	name      string
	element   fixtures.DType
	constants Constants
	includes  []string
	libraries []string
	sources   map[string]string
}

// Constants are the values of compile-time constants, by name.
type Constants map[string]int

// FromFile is the kernel in a .ptx file, or in a file of CUDA C++, which needs NVRTC.
func FromFile(path string) *Kernel { return &Kernel{origin: fileOrigin(path)} }

// FromSource is the kernel in CUDA C++ source, which needs NVRTC. Messages call the text by the given file name.
func FromSource(file, source string) *Kernel { return &Kernel{origin: textOrigin(file, source, false)} }

// FromPTX is the kernel in PTX text, which needs no toolkit. Messages call the text by the given file name.
func FromPTX(file, text string) *Kernel { return &Kernel{origin: textOrigin(file, text, true)} }

// Named picks one of several kernels: by its C++ name in source, such as "ops::softmax<T,TILE>", or by its entry's name in PTX.
func (k Kernel) Named(name string) *Kernel {
	k.name = name
	return &k
}

// Of makes T an alias of the dtype's C++ type. It does not change PTX.
func (k Kernel) Of(dtype fixtures.DType) *Kernel {
	k.element = dtype
	return &k
}

// Define sets a compile-time constant. PTX is already compiled, so there it only gives GridOf the value.
func (k Kernel) Define(name string, value int) *Kernel {
	k.constants = with(k.constants, name, value)
	return &k
}

// Include adds folders in which to look for headers.
func (k Kernel) Include(folders ...string) *Kernel {
	k.includes = slices.Concat(k.includes, folders)
	return &k
}

// Link adds device libraries: the paths of CUDA files that define functions which the source only declares.
func (k Kernel) Link(libraries ...string) *Kernel {
	k.libraries = slices.Concat(k.libraries, libraries)
	return &k
}

// WithSource supplies the text of a file that the PTX's line information names, so that findings can quote it.
func (k Kernel) WithSource(file, text string) *Kernel {
	k.sources = with(k.sources, file, text)
	return &k
}

// Defaults returns the kernel with T and the constants set, wherever it does not set them itself.
func (k Kernel) Defaults(dtype fixtures.DType, constants Constants) *Kernel {
	if k.element == 0 {
		k.element = dtype
	}
	for name, value := range constants {
		if _, set := k.constants[name]; !set {
			k.constants = with(k.constants, name, value)
		}
	}
	return &k
}

func with[M ~map[string]V, V any](old M, key string, value V) M {
	changed := M{}
	maps.Copy(changed, old)
	changed[key] = value
	return changed
}
