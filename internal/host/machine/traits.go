package machine

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

// traits is what the instructions of a kernel, and of the functions that it might call, let it do.
type traits struct {
	// hasSystemScope lets it synchronise with the host, and awaitsGrid with the launch before it.
	hasSystemScope, awaitsGrid bool
	// early has the accesses that come before it waits for that launch.
	early map[accessSite]bool
}

func (mod *Module) traitsOf(entry *ptx.Function) traits {
	has := func(part string) bool {
		return slices.ContainsFunc(mod.source.Functions, func(f *ptx.Function) bool {
			return (f == entry || !f.IsEntry) &&
				slices.ContainsFunc(f.Body, func(in ptx.Instruction) bool { return strings.Contains(in.Mnemonic, part) })
		})
	}
	t, isKnown := mod.traits[entry]
	if !isKnown {
		t = traits{hasSystemScope: has(".sys"), awaitsGrid: has("griddepcontrol.wait")}
		if t.awaitsGrid {
			t.early = earlySites(mod.source, entry)
		}
		mod.traits[entry] = t
	}
	return t
}
