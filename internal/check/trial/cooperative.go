package trial

import (
	"slices"

	"github.com/kspec-go/kspec/internal/ptx"
)

// syncsGrid reports whether a kernel reads the address of the barrier that only a cooperative launch has.
func (k *Kernel) syncsGrid() bool {
	return slices.ContainsFunc(k.Entry.Body, func(in ptx.Instruction) bool {
		return len(in.Operands) == 2 && in.Operands[1].Name == "%envreg1"
	})
}
