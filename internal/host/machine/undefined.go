package machine

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/ptx"
)

// mostPadding is the most bytes that a struct of ordinary members leaves unused in one place.
const mostPadding = 7

// isFault tells a run of undefined bytes that must not reach the user from one that honest programs also copy.
func isFault(origin *memory.Origin, length int) bool {
	switch {
	case origin == nil:
		return false
	case origin.IsComputed:
		return true
	case origin.Cause == memory.Unwritten:
		return origin.Region.Space == ptx.Shared && length > mostPadding
	}
	return origin.Cause != memory.UnsetRegister
}

// observe says that bytes reach the user, and how, as in "is copied to the host".
// A value that was computed from undefined bytes is then a fault, and bytes that nothing wrote are worth a warning.
func (m *Machine) observe(a *Allocation, address uint64, size int64, how string) {
	var copied *memory.Undefined
	count, reported := 0, map[ptx.Position]bool{}
	a.region.EachUndefined(a.offsetOf(address), size, func(u memory.Undefined, length int) {
		switch {
		case isFault(u.Origin, length):
			if !reported[u.Origin.At] {
				m.reportUndefined(u, how, false)
			}
			reported[u.Origin.At] = true
		case u.Origin != nil && u.Origin.Cause == memory.UnsetRegister && length <= mostPadding:
			// That is the padding of a struct, which its author cannot set.
		default:
			if count += length; copied == nil {
				copied = &u
			}
		}
	})
	switch {
	case copied == nil || len(reported) > 0:
	case copied.Origin != nil:
		m.reportUndefined(*copied, how, true)
	default:
		m.Report(result.Finding{
			Kind: result.Uninitialised, Warning: true,
			Message: fmt.Sprintf("%s %s, but nothing wrote it", a.region.Describe(copied.Offset), how),
			Details: []string{fmt.Sprintf("that holds for %d of the %d bytes", count, size)},
		})
	}
}

func (m *Machine) reportUndefined(u memory.Undefined, how string, isWarning bool) {
	f := u.Origin.Finding(fmt.Sprintf("reaches %s, which %s%s", u.Region.Describe(u.Offset), how, m.site.phrase()))
	f.Warning = isWarning
	id := m.hostCase()
	if w, isKnown := u.Origin.Launch.(*work); isKnown {
		if w.hasRace && f.Kind == result.Uninitialised {
			return
		}
		if w.shape == "" {
			// It was no kernel, and has no threads.
			f.Message, f.Details = w.name+" "+f.Message, nil
		}
		id, f.Details = w.id, append(f.Details, w.describe())
	}
	m.record(id, f)
}

// handOver looks at what some work left in shared memory, which the host may now read or write unseen.
func (m *Machine) handOver(a *Allocation, u use) {
	if !a.Kind.isShared() {
		return
	}
	for _, access := range u.accesses {
		if offset := a.offsetOf(access.Address); access.Writes && a.region.HasUndefined(offset, access.Size) {
			m.observe(a, access.Address, access.Size, fmt.Sprintf("is left in %v when the host waits", a.Kind))
			a.region.Define(offset, access.Size)
		}
	}
}
