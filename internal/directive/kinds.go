package directive

import (
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// Kinds lists the kinds of finding.
func Kinds() []result.Kind {
	return []result.Kind{
		result.Mismatch, result.UnwrittenOutput, result.InputModified, result.OutOfBounds, result.Misaligned, result.Race,
		result.WarpLockstep, result.Uninitialised, result.DivergentSync, result.Hang, result.BadLaunch, result.Assert, result.DeviceFault,
		result.IndexOverflow, result.ProxyFence, result.BadCall,
		result.SameValueRace, result.Nondeterministic, result.WeakTolerance, result.NaNInput, result.Unstable, result.Serialised,
	}
}

// ParseKind reads a kind of finding as allow and deny do.
func ParseKind(text string) (result.Kind, error) {
	return choose("finding kind", strings.Replace(strings.ToLower(text), "ized", "ised", 1), Kinds())
}
