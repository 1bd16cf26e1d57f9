package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/internal/ptx"
)

func fromModule(path, text string) ([]*Draft, error) {
	module, err := launch.ParseModule(path, text)
	if err != nil {
		return nil, err
	}
	var drafts []*Draft
	for _, entry := range module.Entries() {
		drafts = append(drafts, draftEntry(module, entry))
	}
	return drafts, nil
}

func draftEntry(module *ptx.Module, entry *ptx.Function) *Draft {
	k, hasTypes := cxx.Demangle(entry.Name)
	if hasTypes = hasTypes && len(k.Params) == len(entry.Params); !hasTypes {
		k = describe(module, entry)
	}
	d := &Draft{File: module.Name, Place: module.Name, Signature: signature(k)}
	if entry.Line > 0 {
		d.Place += fmt.Sprint(":", entry.Line)
	}
	if len(module.Entries()) > 1 {
		name := k.Name
		if found, _ := launch.FindEntry(module, name); found != entry {
			name = entry.Name
		}
		d.add("kernel", name, "")
	}
	op, params := d.guessOperation(k.Name, "", len(module.Entries()) == 1), sourceParams(k)
	// Triton, which fixes the block, appends pointers of its own.
	for i := len(params) - 1; i >= 0 && i >= len(op.Tensors()) && params[i].kind == pointer && entry.RequiredBlock[0] > 0; i-- {
		params[i].arg = "null"
	}
	d.guessArguments(op, params)
	d.addArguments(params)

	block, guess := usualBlock, "a usual size"
	if entry.RequiredBlock[0] > 0 {
		block, guess = extents(entry.RequiredBlock), ""
	} else if entry.MaxBlock[0] > 0 {
		block, guess = extents(entry.MaxBlock), "its launch bound"
	}
	each := "1"
	if len(op.Sizes) == 1 && !strings.Contains(block, ",") {
		each = block
	}
	grid, gridGuess := cover(op, each)
	if entry.RequiredBlock[0] > 0 {
		grid, gridGuess = inClusters(grid, gridGuess, entry.RequiredCluster[0])
	}
	d.add("grid", grid, gridGuess)
	d.add("block", block, guess)
	if slices.ContainsFunc(module.VariablesOf(entry), func(v *ptx.Variable) bool { return v.Space == ptx.Shared && v.Size == 0 }) {
		d.add("shared", "4096", "a float for each thread of the largest block")
	}
	if hasTypes {
		d.addDType(k.Params, params)
	} else {
		d.add("dtypes", guessDType(entry), "from its instructions")
	}
	return d
}

// describe is the signature of an entry with a C name, as far as the types of its parameters tell.
func describe(module *ptx.Module, entry *ptx.Function) cxx.Kernel {
	k, loaded := cxx.Kernel{Name: entry.Name}, launch.NewKernel(module, entry)
	for i, v := range entry.Params {
		written := "int"
		switch {
		case v.IsArray:
			written = fmt.Sprint("struct of ", v.Size, " bytes")
		case loaded.TakesPointer(i) || module.IsMachineCode && v.Size == 8:
			written = "void*"
		case v.Type == "f32":
			written = "float"
		case v.Type == "f64":
			written = "double"
		case v.Size == 8:
			written = "int64_t"
		}
		k.Params = append(k.Params, cxx.Param{Type: written})
	}
	return k
}

func extents(block [3]int) string {
	if block[1]*block[2] <= 1 {
		return fmt.Sprint(block[0])
	}
	return fmt.Sprintf("[%d,%d,%d]", block[0], block[1], block[2])
}

// guessDType guesses the dtype of an entry: a 16-bit type if it uses one, as kernels of all types use float32.
func guessDType(entry *ptx.Function) string {
	for _, hint := range [][2]string{{".bf16", "bfloat16"}, {".f16", "float16"}, {".f32", "float32"}, {".f64", "float64"}} {
		if slices.ContainsFunc(entry.Body, func(in ptx.Instruction) bool { return strings.Contains(in.Mnemonic, hint[0]) }) {
			return hint[1]
		}
	}
	return "float32"
}
