package machine

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/ptx"
)

// traits is what the instructions of a kernel, and of the functions that it might call, let it do.
type traits struct {
	// hasSystemScope lets it synchronise with the host.
	hasSystemScope bool
	dependence     dependence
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
		t = traits{hasSystemScope: has(".sys")}
		if has("griddepcontrol") {
			t.dependence = dependenceOf(mod.source, entry)
		}
		mod.traits[entry] = t
	}
	return t
}
