package front

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/directive"
)

// Kernel adds the flags that say how a file is read and compiled, and which of its cases run:
// --set, -I, -D, --link, --arch, --fast-math, --dtype and --shape.
func Kernel(set *pflag.FlagSet, options *check.Options) {
	set.StringArrayVar(&options.Set, "set", nil, "give or override one `key=value` of the directive")
	Offer(set, "set", strings.Fields(strings.Join(directive.Keys(), "= ")+"=")...)
	set.StringArrayVarP(&options.IncludePaths, "include", "I", nil, "look for headers in this `folder`")
	set.StringArrayVarP(&options.Defines, "define", "D", nil, "define the macro `NAME[=VALUE]`")
	Offer[string](set, "define")
	set.StringArrayVar(&options.Libraries, "link", nil, "take device functions from this CUDA `file`")
	set.Func("arch", "compile for this `architecture`, as in sm_80 or sm_90a (default the device's)", func(text string) error {
		_, _, err := compile.ParseArch(text)
		options.Arch = text
		return err
	})
	Offer(set, "arch", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90a")
	set.BoolVar(&options.FastMath, "fast-math", false, "compile as with nvcc's --use_fast_math")
	List(set, &options.DTypes, "dtype", "run only these `dtypes`", fixtures.ParseDType,
		fixtures.Float16, fixtures.BFloat16, fixtures.Float32, fixtures.Float64, fixtures.Int32, fixtures.Int64,
		fixtures.Int16, fixtures.Int8, fixtures.Uint8, fixtures.Bool, fixtures.Float8E4M3, fixtures.Float8E5M2)
	List(set, &options.Shapes, "shape", "run only these `shapes`, as in 1x129,512x128", fixtures.ParseShape)
}

// Search adds the flags that steer the search of a check: --input, --layout, --thorough, --against, --golden and --save.
func Search(set *pflag.FlagSet, options *check.Options) {
	List(set, &options.Inputs, "input", "try only these input `families`, as in randn,large", fixtures.ParseFamily, fixtures.Families()...)
	List(set, &options.Layouts, "layout", "try only these `layouts`, as in contiguous,transposed", fixtures.ParseLayout, fixtures.Layouts()...)
	set.BoolVar(&options.Thorough, "thorough", false, "search far longer, and on a GPU past 2^31 elements")
	set.StringVar(&options.Against, "against", "", "compare with the kernel in this `file`, bit for bit or within tol")
	set.StringArrayVar(&options.Golden, "golden", nil, "run the case saved in this .safetensors, .npz or .npy `file` in place of the search")
	set.StringVar(&options.SaveDir, "save", "", "keep the tensors of each failure in this `folder`")
}
