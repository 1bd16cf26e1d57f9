package emu

import (
	"bytes"
	"math/bits"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// mbarrierMark fills the bytes of an mbarrier, so that a write over them shows.
var mbarrierMark = []byte("mbarrier")

// mbarriers are those that a cluster has ever initialised, by their place in shared memory.
type mbarriers map[mbarrierPlace]*mbarrier

type mbarrierPlace struct {
	region *memory.Region
	offset int64
}

func (p mbarrierPlace) String() string { return "the mbarrier at " + p.region.Describe(p.offset) }

// perform serves together the lanes that have the same operands, as mostly all do.
func (m mbarriers) perform(w *warp, s *program.Step, lanes uint32) {
	w.undefined.checkAddress(s, s.Sources[0], lanes)
	w.undefined.checkCount(s.Sources[1], lanes)
	w.taints.define(s.Dests, lanes)
	if s.Access.Writes {
		m.change(w, s, lanes)
		return
	}
	for lanes != 0 {
		var at span
		w.memory.resolveLane(s, simd.FirstLane(lanes), &at)
		alike := lanes &^ w.registers.differing(s.Sources[0], at.lane) &^ w.registers.differing(s.Sources[1], at.lane)
		at.lanes = bits.TrailingZeros32(^(alike >> at.lane))
		if w.races.watches(at.region) {
			w.races.read(s.Access.Site, &at, s.Access.Size)
		}
		m.find(w, s, &at).test(w, s, at.mask())
		lanes &^= at.mask()
	}
}

func (m mbarriers) find(w *warp, s *program.Step, at *span) *mbarrier {
	place := mbarrierPlace{at.region, at.offset}
	bar := m[place]
	if bar == nil || bar.initialised == 0 {
		w.log.fatal(w.finding(result.Uninitialised, s, at.lane, "uses %v before it is initialised", place))
	}
	if !bytes.HasPrefix(at.page.Data[at.at:], mbarrierMark) {
		const overwritten = "uses %v, which has been overwritten since it was initialised at %v"
		w.log.fatal(w.finding(result.Uninitialised, s, at.lane, overwritten, place, w.attempt.detector.Site(bar.initialised).At))
	}
	return bar
}

func (m mbarriers) change(w *warp, s *program.Step, lanes uint32) {
	w.worker.version++
	var places [simd.Lanes]span
	for lane := range simd.EachLane(lanes) {
		at := &places[lane]
		w.memory.resolveLane(s, lane, at)
		if w.races.watches(at.region) {
			w.races.write(s.Access, at, nil)
		}
	}
	var released *clock.Clock
	if s.Order.Release {
		released = w.order.ReleaseQueue(s.Queue, lanes)
	}
	for lane := range simd.EachLane(lanes) {
		at, count := &places[lane], int64(w.registers.get(s.Sources[1], lane))
		switch s.Variant {
		case program.MbarrierInit:
			m.initialise(w, s, at, count)
		case program.MbarrierInvalidate:
			if bar := m[mbarrierPlace{at.region, at.offset}]; bar != nil {
				bar.initialised = 0
			}
		default:
			m.find(w, s, at).update(w, s, lane, count, released)
		}
	}
}

func (m mbarriers) initialise(w *warp, s *program.Step, at *span, count int64) {
	place := mbarrierPlace{at.region, at.offset}
	if m[place] == nil {
		m[place] = new(mbarrier)
	}
	*m[place] = mbarrier{
		mbarrierPlace: place, block: w.block.cluster.ownerOf(at.region),
		initialised: w.order.Stamp(s.Access.Site, at.lane), expected: count, pending: count,
	}
	at.page.Put(at.at, mbarrierMark)
}

// signalledBy returns the mbarrier of a bulk copy, whose initialisation must be ordered and fenced before the copy.
func (m mbarriers) signalledBy(c *bulkCopy, address uint64) *mbarrier {
	w, at := c.warp, span{lane: c.lane, lanes: 1}
	w.memory.resolve(c.step, c.Mbarrier, address, c.Mbarrier.Size, &at)
	if !w.races.watches(at.region) {
		return m.find(w, c.step, &at)
	}
	w.races.write(c.Mbarrier, &at, nil)
	bar := m.find(w, c.step, &at)
	// Triton holds that no fence is needed, and its users cannot add one.
	if bar.isFenced || w.program.IsTriton || !w.order.Follows(bar.initialised, c.lane) {
		return bar
	}
	bar.isFenced = true
	init := w.attempt.detector.Site(bar.initialised)
	key := pairKey(result.ProxyFence, true, c.step.At, init.At)
	isFenced := func(proxy race.Proxy) bool { return w.order.IsFenced(bar.initialised, proxy, c.lane) }
	if !isFenced(race.SharedProxy) && !isFenced(race.InitProxy) && w.log.isNew(key, 0) {
		const unfenced = "a bulk copy signals %v, which is initialised at %v, " +
			"with no fence.mbarrier_init or fence.proxy.async between"
		f := w.finding(result.ProxyFence, c.step, c.lane, unfenced, bar, init.At)
		f.Warning, f.Details = true, append(f.Details, w.attempt.describeAccess(bar.initialised))
		w.log.record(entry{key: key, finding: &f})
	}
	return bar
}
