package launch

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/compile/cxx"
	"github.com/kspec-go/kspec/internal/ptx"
)

// checkGlobals refuses a kernel that reads a variable which its host would have set. With the zeros that the variable
// holds here, a right kernel would fail. origins is nil for a kernel that came as PTX.
func (k *Kernel) checkGlobals(origins map[string]compile.Origin, given []string) error {
	for _, v := range k.Module.VariablesOf(k.Entry) {
		if slices.Contains(given, plainName(v)) {
			continue
		}
		origin, isKnown := origins[plainName(v)]
		// PTX leaves out an initialiser of zeros, so in source only the declaration tells.
		if !isKnown && v.Init == nil && (origins == nil || v.Space == ptx.Const) {
			origin = compile.Unset
		}
		if v.Space == ptx.Shared || origin == compile.Initialised || origin == compile.Unset && k.mayWrite(v) {
			continue
		}
		space := map[ptx.Space]string{ptx.Const: "__constant__", ptx.Global: "__device__"}[v.Space]
		return fmt.Errorf("the kernel reads the %s variable %s, which the host sets, and kspec runs no host code; "+
			"name it in the directive's key symbols, pass it as an argument, or give it an initialiser that the host leaves alone",
			space, cxx.Readable(v.Name))
	}
	return nil
}

// mayWrite reports whether the kernel or any device function writes to a variable, or hands its address on.
func (k *Kernel) mayWrite(v *ptx.Variable) bool {
	if v.Space == ptx.Const {
		return false
	}
	addresses := map[*ptx.Variable]bool{v: true}
	var isAddress func(ptx.Operand) bool
	isAddress = func(o ptx.Operand) bool { return addresses[o.Var] || slices.ContainsFunc(o.Elems, isAddress) }
	functions := slices.DeleteFunc(slices.Clone(k.Module.Functions), func(f *ptx.Function) bool { return f.IsEntry && f != k.Entry })
	for known := 0; known < len(addresses); {
		known = len(addresses)
		for _, f := range functions {
			for _, in := range f.Body {
				switch opcode := in.Opcode(); {
				case opcode == "ld" || opcode == "ldu" || opcode == "prefetch" || !slices.ContainsFunc(in.Operands, isAddress):
				case opcode == "atom" || in.Operands[0].Kind != ptx.Register:
					return true
				default:
					addresses[in.Operands[0].Var] = true
				}
			}
		}
	}
	return false
}
