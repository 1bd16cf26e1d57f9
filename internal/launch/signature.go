package launch

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// pointee is what a pointer parameter is declared to point to. Its dtype is 0 where that says nothing of the tensor,
// as void, bytes, float4 or a struct do not.
type pointee struct {
	declared string
	dtype    fixtures.DType
}

var (
	qualifiers = regexp.MustCompile(`\b(?:const|volatile|restrict|__restrict(?:__)?|unsigned|(?:std|c10|at|torch)::)|\*`)
	// pointeeNames are the C++ types that fixtures.ParseDType does not know.
	pointeeNames = map[string]fixtures.DType{
		"__half2": fixtures.Float16, "half2": fixtures.Float16, "__nv_bfloat162": fixtures.BFloat16, "nv_bfloat162": fixtures.BFloat16,
	}
)

func (k *Kernel) setPointees(params []cxx.Param) {
	if len(params) != len(k.params) {
		return
	}
	for i, p := range params {
		k.params[i].integer = !p.IsPointer() && p.IsInteger()
		if strings.Count(p.Type, "*") != 1 {
			continue
		}
		name := strings.TrimSpace(qualifiers.ReplaceAllString(p.Type, ""))
		dtype, err := fixtures.ParseDType(name)
		if err != nil {
			dtype = pointeeNames[name]
		}
		k.params[i].pointee = pointee{p.Type, dtype}
	}
}

// readSignature takes the types of an extern "C" kernel's parameters from its source, since its symbol lacks them.
func (k *Kernel) readSignature() {
	var named []cxx.Kernel
	for _, file := range slices.Sorted(maps.Keys(k.Sources)) {
		if text := k.Sources[file]; strings.Contains(text, k.Entry.Name) {
			named = append(named, cxx.Kernels(cxx.WithoutComments(text), nil)...)
		}
	}
	if named = slices.DeleteFunc(named, func(other cxx.Kernel) bool { return other.Name != k.Entry.Name }); len(named) == 1 {
		k.setPointees(named[0].Params)
	}
}

// CheckTensor refuses a tensor for a parameter that is declared to point to another type.
func (k *Kernel) CheckTensor(position int, name string, dtype fixtures.DType) error {
	takes := k.params[position].pointee
	// Integers carry the bits of floats, bytes are packed into words, and words are passed as bytes.
	isReinterpreted := takes.dtype != 0 && !takes.dtype.IsFloat() && (dtype.IsFloat() || min(takes.dtype.Size(), dtype.Size()) == 1)
	if takes.dtype == 0 || takes.dtype == dtype || isReinterpreted {
		return nil
	}
	return fmt.Errorf("%s is %v, but parameter %d of %s is %s, which takes %v", name, dtype, position+1, k.Name, takes.declared, takes.dtype)
}
