package gpu

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/launch"
)

// Kernel says where a kernel comes from and how to build it. It is read and compiled at its first launch, which
// reports any error. Its methods return changed copies, so one Kernel can be declared once and shared.
type Kernel struct {
	origin    *origin
	options   launch.Options
	constants Constants
	// defined names the constants that Define set, and that so are meant for this very kernel.
	defined []string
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
	k.options.Kernel = name
	return &k
}

// Of makes T an alias of the dtype's C++ type. It does not change PTX.
func (k Kernel) Of(dtype fixtures.DType) *Kernel {
	k.options.Element = dtype
	return &k
}

// Define sets a compile-time constant. PTX is already compiled, so there it only gives GridOf the value.
func (k Kernel) Define(name string, value int) *Kernel {
	k.constants = with(k.constants, name, value)
	k.defined = append(slices.Clip(k.defined), name)
	return &k
}

// Include adds folders in which to look for headers.
func (k Kernel) Include(folders ...string) *Kernel {
	k.options.IncludePaths = slices.Concat(k.options.IncludePaths, folders)
	return &k
}

// Link adds device libraries: the paths of CUDA files that define functions which the source only declares.
func (k Kernel) Link(libraries ...string) *Kernel {
	k.options.Libraries = slices.Concat(k.options.Libraries, libraries)
	return &k
}

// Arch compiles for an architecture such as "sm_80" or "sm_90a", in place of the device's own.
func (k Kernel) Arch(name string) *Kernel {
	k.options.Arch = name
	return &k
}

// FastMath compiles as nvcc's --use_fast_math does.
func (k Kernel) FastMath() *Kernel {
	k.options.FastMath = true
	return &k
}

// WithSource supplies the text of a file that the PTX's line information names, so that findings can quote it
// and name the arguments as it does.
func (k Kernel) WithSource(file, text string) *Kernel {
	k.options.Sources = with(k.options.Sources, file, text)
	return &k
}

// withDefaults returns the kernel with T and the constants set, wherever it does not set them itself.
func (k Kernel) withDefaults(defaults launch.Defaults) *Kernel {
	k.options.Element = cmp.Or(k.options.Element, defaults.Element)
	for name, value := range defaults.Constants {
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
