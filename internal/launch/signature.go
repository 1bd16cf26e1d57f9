package launch

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/compile/cxx"
)

var (
	qualifiers   = regexp.MustCompile(`\b(?:const|volatile|restrict|__restrict(?:__)?|unsigned|(?:std|c10|at|torch)::)|\*`)
	unsignedWord = regexp.MustCompile(`\b(?:unsigned|uint64_t|uintptr_t)\b`)
	constPointee = regexp.MustCompile(`^[^*]*\bconst\b[^*]*\*[^*]*$`)
	ownT         = regexp.MustCompile(`\bT\s*[;=]|#\s*define\s+T\b`)
	// pointeeNames are the C++ types that fixtures.ParseDType does not know.
	pointeeNames = map[string]fixtures.DType{
		"__half2": fixtures.Float16, "half2": fixtures.Float16, "__nv_bfloat162": fixtures.BFloat16, "nv_bfloat162": fixtures.BFloat16,
	}
)

// declare gives the parameters their types. T stands for element.
func (k *Kernel) declare(params []cxx.Param, element fixtures.DType) {
	if len(params) != len(k.params) {
		return
	}
	for i, p := range params {
		k.params[i].declared = p
		name := strings.TrimSpace(qualifiers.ReplaceAllString(p.Type, ""))
		dtype, err := fixtures.ParseDType(name)
		if name == "T" {
			dtype = element
		} else if err != nil {
			dtype = pointeeNames[name]
		}
		switch own := &k.params[i]; {
		case strings.Count(p.Type, "*") == 1:
			own.pointee = dtype
		case own.IsArray && dtype != 0 && dtype.IsFloat() && int64(dtype.Size()) == own.Size:
			own.narrowFloat = dtype
		}
	}
}

// readSignature takes the names of the parameters from the source, and their types too if the symbol lacks them,
// as that of an extern "C" kernel does. Among overloads it cannot choose.
func (k *Kernel) readSignature(element fixtures.DType) {
	symbol, isMangled := cxx.Demangle(k.Entry.Name)
	name, _, _ := strings.Cut(cmp.Or(symbol.Name, k.Entry.Name), "<")
	var named []cxx.Kernel
	for _, text := range k.Sources {
		if strings.Contains(text, name[strings.LastIndex(name, ":")+1:]) {
			named = append(named, cxx.Kernels(cxx.WithoutComments(text), nil)...)
		}
	}
	named = slices.DeleteFunc(named, func(other cxx.Kernel) bool { return other.Name != name || len(other.Params) != len(k.params) })
	if len(named) != 1 {
		return
	}
	if !isMangled {
		k.declare(named[0].Params, element)
	}
	for i, p := range named[0].Params {
		k.params[i].declared.Name = p.Name
	}
}

// declaresT reports whether T may be the user's own, and not the alias of a dtype.
func declaresT(sources map[string]string, defines []string) bool {
	return slices.ContainsFunc(slices.AppendSeq(slices.Clone(defines), maps.Values(sources)), ownT.MatchString)
}

// argumentName is what findings call an argument: its name in the source, or else one such as arg2.
func (k *Kernel) argumentName(position int) string {
	return cmp.Or(k.params[position].declared.Name, fmt.Sprintf("arg%d", position+1))
}

// declaration is the parameter as the source writes it, or else what the PTX tells of it.
func (p parameter) declaration() string {
	return cmp.Or(strings.TrimSpace(p.declared.Type+" "+p.declared.Name), p.String())
}

// takesAddress reports whether a tensor can stand for the parameter. An unsigned 64-bit integer may hold an address.
func (p parameter) takesAddress() bool {
	isNumber := p.float() || !p.pointer && p.declared.IsInteger() && !unsignedWord.MatchString(p.declared.Type)
	return !p.IsArray && p.Size == pointerSize && !isNumber
}

// pointsToConst reports whether the kernel cannot write through the parameter.
func (p parameter) pointsToConst() bool { return constPointee.MatchString(p.declared.Type) }

// CheckTensor refuses a tensor for a parameter that is declared to point to another type.
func (k *Kernel) CheckTensor(position int, name string, dtype fixtures.DType) error {
	p := k.params[position]
	// Integers carry the bits of floats, bytes are packed into words, and words are passed as bytes.
	isReinterpreted := p.pointee != 0 && !p.pointee.IsFloat() && (dtype.IsFloat() || min(p.pointee.Size(), dtype.Size()) == 1)
	if p.pointee == 0 || p.pointee == dtype || isReinterpreted {
		return nil
	}
	return fmt.Errorf("%s is %v, but parameter %d of %s is %s, which takes %v", name, dtype, position+1, k.Name, p.declaration(), p.pointee)
}
