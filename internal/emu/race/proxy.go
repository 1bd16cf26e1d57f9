package race

import "github.com/kspec-go/kspec/internal/emu/race/clock"

// Bulk copies and wgmma reach memory by other paths, or proxies, than loads and stores do. To be ordered before one,
// an ordinary access must happen before a proxy fence that happens before it. So a fence saves a copy of its thread's
// clock inside that clock, and the copy travels with it.

// Proxy is what a proxy fence orders. It is the slot in which the fence saves its clock.
// The acquisition of a tensor map has the map's address for its slot.
type Proxy uint8

// The proxies.
const (
	SharedProxy Proxy = iota
	GlobalProxy
	// InitProxy is for the initialisation of mbarriers alone.
	InitProxy
	// MapProxy has the changes to tensor maps that were released.
	MapProxy
)

// FenceProxy is the effect of a proxy fence.
func (w *Warp) FenceProxy(proxy Proxy, lanes uint32) {
	w.Acquire(lanes, clock.Saving(uint64(proxy), w.Release(lanes)))
}

// AcquireMap lets later copies see the released changes to the tensor map at an address.
func (w *Warp) AcquireMap(address uint64, lanes uint32) {
	w.Acquire(lanes, clock.Saving(address, w.fencedBy(uint64(MapProxy), lanes)))
}

// IsFenced reports whether a fence lies between an access and what a lane does now.
func (w *Warp) IsFenced(access Stamp, proxy Proxy, lane int) bool {
	return w.block.detector.covers(w.fencedBy(uint64(proxy), 1<<lane), access)
}

// fencedBy returns what happened before the fences that any of the lanes follow.
func (w *Warp) fencedBy(slot uint64, lanes uint32) *clock.Clock {
	return w.block.known.Saved(slot).Join(w.known.Saved(slot)).Join(w.pooled(lanes).known.Saved(slot))
}
