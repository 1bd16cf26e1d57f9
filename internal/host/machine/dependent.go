package machine

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

// accessSite is a line that accesses memory, and the kernel's line that led there if that is another.
type accessSite struct{ at, caller ptx.Position }

// earlySites finds where a kernel accesses memory on its way to the wait for the launch before it, and never after one.
// Code that has no wait ahead is left out: a warp there may follow another warp's wait through a barrier.
func earlySites(module *ptx.Module, entry *ptx.Function) map[accessSite]bool {
	calleeWaits := slices.ContainsFunc(module.Functions, func(f *ptx.Function) bool {
		return !f.IsEntry && slices.ContainsFunc(f.Body, awaitsGrid)
	})
	before, after := entry.Around(func(in ptx.Instruction) bool { return awaitsGrid(in) || calleeWaits && in.Opcode() == "call" })

	early := map[accessSite]bool{}
	for _, f := range module.Functions {
		for i := range f.Body {
			if in := &f.Body[i]; (f == entry || !f.IsEntry) && mayAccessGlobal(in) {
				file, line := module.Position(in)
				site := accessSite{at: ptx.Position{File: file, Line: line}}
				site.caller = in.Caller(site.at)
				soFar, isKnown := early[site]
				early[site] = (soFar || !isKnown) && f == entry && before[i] && !after[i]
			}
		}
	}
	return early
}

func awaitsGrid(in ptx.Instruction) bool { return in.Mnemonic == "griddepcontrol.wait" }

func mayAccessGlobal(in *ptx.Instruction) bool {
	return !strings.Contains(in.Mnemonic, ".param") &&
		slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool { return o.Kind == ptx.Address })
}

// unawaited is the part of a dependent launch's use that does not follow its wait.
func (u use) unawaited() use {
	u.accesses = slices.DeleteFunc(slices.Clone(u.accesses), func(a Access) bool { return a.followsWait })
	return u
}
