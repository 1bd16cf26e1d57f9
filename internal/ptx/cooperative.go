package ptx

import "slices"

// SyncsGrid reports whether a kernel reads the address of the barrier that only a cooperative launch has.
func (f *Function) SyncsGrid() bool {
	return slices.ContainsFunc(f.Body, func(in Instruction) bool {
		return len(in.Operands) == 2 && in.Operands[1].Name == "%envreg1"
	})
}
