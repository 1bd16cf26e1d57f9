package compile

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kspec-go/kspec/internal/compile/toolkit"
)

//go:embed headers
var embedded embed.FS

// The names of kspec's own headers. That of the standard library is written for each program.
const (
	ownFolder      = "kspec/"
	preludeHeader  = ownFolder + "prelude.h"
	standardHeader = ownFolder + "std.h"
	emptyHeader    = ownFolder + "empty.h"
	torchHeader    = ownFolder + "torch.h"
	cubHeader      = ownFolder + "cub.h"
)

// The prelude and libcu++ hold what device code takes from these headers.
var (
	cHeaders = strings.Fields("assert.h float.h inttypes.h limits.h math.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h")
	// NVRTC has what kernels take from these built in.
	builtInHeaders = strings.Fields("cuda_runtime_api.h cuda_device_runtime_api.h device_functions.h math_functions.h common_functions.h host_defines.h")
	cppHeaders     = strings.Fields(`cassert cfloat cinttypes climits cmath cstdarg cstddef cstdint cstdio cstdlib cstring
		algorithm array functional initializer_list limits tuple type_traits utility bit concepts optional`)
)

var ownHeaders = sync.OnceValue(func() map[string]string {
	headers := map[string]string{emptyHeader: "\n"}
	files, _ := fs.ReadDir(embedded, "headers")
	for _, file := range files {
		text, _ := embedded.ReadFile("headers/" + file.Name())
		headers[ownFolder+file.Name()] = named(libraryPrefix+ownFolder+file.Name(), string(text))
	}
	// The toolkit's headers include the C ones too. They must not find C++ ones: libcu++ has its own "limits".
	for _, name := range cHeaders {
		headers[name] = "\n"
	}
	return headers
})

var (
	torchInclude = regexp.MustCompile(`^(?:torch|ATen|c10|THC)/`)
	// Headers that a full toolkit has, but that are for the host.
	hostInclude = regexp.MustCompile(`^(?:thrust/|cub/(?:cub\.cuh|device/|util_(?:allocator|device|debug))|nvtx|nvTools|nvml|nvrtc|npp|nccl|` +
		`cu(?:blas|dnn|fft|solver|sparse|pti|file)|curand\.h|cuda(?:Typedefs|Profiler|GL|EGL|_profiler|_e?gl|_occupancy))`)
	deviceThrust = regexp.MustCompile(`^thrust/(?:pair|tuple|complex)\.h$`)
)

// replacements has what a stub holds in place of a header that device code is known to use.
var replacements = []struct {
	name *regexp.Regexp
	text string
}{
	{torchInclude, include(torchHeader)},
	{regexp.MustCompile(`^ATen/cuda/DeviceUtils|^THC/THCDeviceUtils`), include(ownFolder + "torch_warp.h")},
	{regexp.MustCompile(`^ATen/cuda/(?:Atomic|CUDAApplyUtils)|^THC/THCAtomics`), include(ownFolder + "torch_atomic.h")},
	{
		regexp.MustCompile(`^ATen/(?:ceil_div|NumericUtils|native/cuda/|cuda/detail/)|^c10/cuda/CUDAMathCompat`),
		include(ownFolder + "torch_utilities.h"),
	},
	{regexp.MustCompile(`^cub/|^ATen/cuda/cub`), include(cubHeader)},
	{regexp.MustCompile(`^mma\.h$`), "namespace nvcuda { namespace wmma {} }\n"},
	// Most libraries include cuda.h, and a file may choose its code by this.
	{regexp.MustCompile(`\.`), "#ifndef CUDA_VERSION\n#define CUDA_VERSION CUDART_VERSION\n#endif\n"},
}

func include(name string) string { return "#include <" + name + ">\n" }

// isSupplied reports whether kspec or NVRTC has all that device code takes from a header.
func isSupplied(name string) bool {
	return slices.Contains(slices.Concat(cHeaders, cppHeaders, builtInHeaders), name)
}

// standIn returns what to include in place of a header that is not the user's.
func (p *program) standIn(name string) string {
	switch {
	case isSupplied(name):
		return "<" + emptyHeader + ">"
	case inToolkit(p.kit, name):
		p.Stamps = append(p.Stamps, p.kit.Stamp(name))
		return "<" + name + ">"
	}
	p.stubs = append(p.stubs, name)
	p.isTorch = p.isTorch || torchInclude.MatchString(name)
	text := "#warning " + quote(stubMark+name) + "\n"
	for _, r := range replacements {
		if r.name.MatchString(name) {
			text += r.text
		}
	}
	p.Headers[stubAlias(name)] = named("<kspec>", text)
	return quote(stubAlias(name))
}

func stubAlias(name string) string { return fmt.Sprintf("kspec-stub-%x", name) }

// inToolkit reports whether the toolkit has a header, and NVRTC can use it.
func inToolkit(kit *toolkit.Toolkit, name string) bool {
	if name == "mma.h" {
		name = "crt/mma.h" // Some toolkits have the one, but not the other that it includes.
	}
	return kit != nil && kit.HasHeader(name) && (!hostInclude.MatchString(name) || deviceThrust.MatchString(name))
}

// standardNames tells which header of libcu++ a name needs. Each costs time, so none is included before it is named.
var standardNames = map[string]*regexp.Regexp{
	"type_traits": regexp.MustCompile(`^(?:is_(?:same|[a-z_]*(?:signed|integral|point|pointer|arithmetic|void|const|enum|ible|able|_of|trivial|pod|layout))|` +
		`enable_if|conditional|decay|(?:remove|add)_(?:cv|cvref|const|reference|pointer|extent)|make_(?:un)?signed|common_type|underlying_type|` +
		`invoke_result|(?:integral|bool)_constant|(?:true|false)_type|void_t|(?:con|dis)junction|alignment_of|aligned_storage|nullptr_t)(?:_[tv])?$`),
	"utility":          regexp.MustCompile(`^(?:pair|make_pair|move|forward|swap|declval|exchange|(?:make_)?(?:index|integer)_sequence(?:_for)?)$`),
	"limits":           regexp.MustCompile(`^numeric_limits$`),
	"array":            regexp.MustCompile(`^array$`),
	"tuple":            regexp.MustCompile(`^(?:tuple(?:_size|_element)?(?:_[tv])?|make_tuple|tie)$`),
	"functional":       regexp.MustCompile(`^(?:plus|minus|multiplies|divides|less|greater|equal_to|invoke)$`),
	"bit":              regexp.MustCompile(`^bit_cast$`),
	"optional":         regexp.MustCompile(`^(?:optional|nullopt)$`),
	"concepts":         regexp.MustCompile(`^(?:same_as|integral|floating_point)$`),
	"initializer_list": regexp.MustCompile(`^initializer_list$`),
}

var mathName = regexp.MustCompile(`^(?:is(?:finite|inf|nan|normal)|signbit|abs|sqrt|exp|log|pow)$`)

// standardLibrary brings into std what the code mentions, whether or not it includes that itself:
// it may count on a header that was stubbed.
func standardLibrary(kit *toolkit.Toolkit, mentioned map[string]bool) string {
	text, names := "", slices.Collect(maps.Keys(mentioned))
	for _, header := range slices.Sorted(maps.Keys(standardNames)) {
		// Without std, a name such as plus is the user's own. PyTorch has numeric_limits too.
		mayBeMeant := mentioned["std"] || header == "limits"
		if mayBeMeant && slices.ContainsFunc(names, standardNames[header].MatchString) && kit.HasHeader("cuda/std/"+header) {
			text += include("cuda/std/" + header)
		}
	}
	// The prelude has these in std, but not in cuda::std.
	if mentioned["cuda"] && slices.ContainsFunc(names, mathName.MatchString) && kit.HasHeader("cuda/std/cmath") {
		text += include("cuda/std/cmath")
	}
	if text != "" {
		text += "namespace std { using namespace ::cuda::std; }\n"
	}
	if mentioned["numeric_limits"] {
		text += "#define KSPEC_LIMITS\nnamespace std { template <class V> struct numeric_limits : ::cuda::std::numeric_limits<V> {}; }\n"
	}
	return named("<kspec>", text)
}

var cubPrimitive = regexp.MustCompile(`^(Block|Warp|BLOCK_|WARP_)([A-Z][a-z]+(?:[A-Z][a-z]+)*|[A-Z]+)`)

var capital = regexp.MustCompile(`([a-z])([A-Z])`)

// cubPrimitives includes the header of each of CUB's block and warp primitives that the code mentions, as BlockReduce or BLOCK_LOAD_DIRECT.
func cubPrimitives(kit *toolkit.Toolkit, mentioned map[string]bool) string {
	var lines []string
	for name := range mentioned {
		if match := cubPrimitive.FindStringSubmatch(name); match != nil {
			level := strings.TrimSuffix(match[1], "_")
			header := strings.ToLower(level + "/" + level + "_" + capital.ReplaceAllString(match[2], "${1}_$2"))
			if header = "cub/" + header + ".cuh"; kit.HasHeader(header) {
				lines = append(lines, include(header))
			}
		}
	}
	if slices.Sort(lines); lines != nil {
		lines = append(lines, "#define KSPEC_CUB\n")
	}
	return strings.Join(lines, "")
}
