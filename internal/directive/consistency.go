package directive

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// finish fills in defaults, and checks what no one key can.
func (r *reader) finish(written []field) error {
	for _, tensor := range r.Op.Tensors() {
		isIt := func(a Arg) bool { return a.Kind == TensorArg && a.Name == tensor }
		if !r.Op.Operands[tensor].Hidden && !slices.ContainsFunc(append(Leaves(r.Args), r.Symbols...), isIt) {
			return fmt.Errorf("args: %s needs the tensor %s", r.Op.Name, tensor)
		}
	}
	for _, k := range r.Allow {
		if slices.Contains(r.Deny, k) {
			return fmt.Errorf("%s is both allowed and denied", k)
		}
	}
	if err := r.idleScalar(written); err != nil {
		return err
	}
	r.NoTF32 = r.Scalars["tf32"] == 0 && slices.ContainsFunc(written, func(f field) bool { return f.key == "tf32" })
	if err := r.defaultDTypes(); err != nil {
		return err
	}
	if err := r.claimAlignedMaps(); err != nil {
		return fmt.Errorf("where: %w", err)
	}
	cases := len(r.DTypes)
	for _, c := range r.Constants {
		if cases *= max(len(c.Values), 1); cases > maxCases {
			return fmt.Errorf("the dtypes and constants make more than %d cases", maxCases)
		}
	}
	return r.orderConstants()
}

// idleScalar refuses the factor of a tensor that the kernel does not take, unless the kernel is given the factor.
func (r *reader) idleScalar(written []field) error {
	for tensor, operand := range r.Op.Operands {
		factor := operand.ScaledBy
		isStated := r.Scalars[factor] != 0 && slices.ContainsFunc(written, func(f field) bool { return f.key == factor })
		isPassed := slices.ContainsFunc(Leaves(r.Args), func(a Arg) bool { return a.Name == factor || a.Name == tensor })
		if isStated && !isPassed {
			return fmt.Errorf("%s has no effect, since args has neither it nor %s; if the kernel adds to its output, name that %[2]s and write inplace=%[2]s", factor, tensor)
		}
	}
	return nil
}

func (r *reader) defaultDTypes() error {
	if r.DTypes == nil {
		r.DTypes = r.in.DTypes
	}
	if r.DTypes == nil {
		if IsCompiled(r.File) || !usesAlias(r.code, r.Kernel) {
			return errors.New("the key dtypes is missing, as in dtypes=float32; it is needed unless the kernel uses the element type T")
		}
		if r.DTypes = r.supported(fixtures.Floats); r.DTypes == nil {
			r.DTypes = r.Op.DTypes[:min(1, len(r.Op.DTypes))]
		}
	}
	if r.DTypes = distinct(r.supported(r.DTypes)); IsCompiled(r.File) && len(r.DTypes) > 1 {
		return errors.New("dtypes: PTX is compiled for one dtype, but several are given")
	}
	return nil
}

func (r *reader) supported(dtypes []fixtures.DType) (kept []fixtures.DType) {
	for _, dtype := range dtypes {
		if slices.Contains(r.Op.DTypes, dtype) {
			kept = append(kept, dtype)
		}
	}
	return kept
}

// orderConstants puts each constant after those that it uses.
func (r *reader) orderConstants() error {
	pending := r.Constants
	r.Constants = nil
	isPending := func(name string) bool {
		return slices.ContainsFunc(pending, func(c Constant) bool { return c.Name == name })
	}
	for len(pending) > 0 {
		ready := slices.IndexFunc(pending, func(c Constant) bool { return !slices.ContainsFunc(c.Expr.Names(), isPending) })
		if ready < 0 {
			return fmt.Errorf("%s: the constants are defined in a circle", pending[0].Name)
		}
		r.Constants = append(r.Constants, pending[ready])
		pending = slices.Delete(pending, ready, ready+1)
	}
	return nil
}
