package race

import (
	"github.com/kspec-go/kspec/internal/emu/race/clock"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// byScope has a clock for each scope.
type byScope [scopes]*clock.Clock

func (c *byScope) join(other *byScope) {
	for scope := range c {
		c[scope] = c[scope].Join(other[scope])
	}
}

// Fence acquires what the lanes' relaxed reads have observed from threads within its scope,
// and lets their later strong writes release to those threads.
func (w *Warp) Fence(order Order, lanes uint32) {
	if w.block.detector.Off {
		return
	}
	common, now := w.commonKnowledge(), w.block.nextEpoch()
	for lane := range simd.EachLane(lanes) {
		own := w.lane(lane)
		if order.Acquire {
			for scope := range order.Scope + 1 {
				own.known = own.known.Join(own.observed[scope])
				own.observed[scope] = nil
			}
		}
		if order.Release {
			all := w.addKnowledge(common, lane, now)
			for scope := range order.Scope + 1 {
				own.fenced[scope] = all
			}
		}
	}
	if order.Release && order.Scope == DeviceScope {
		w.unfenced &^= lanes
	}
}

// Fenced is what a lane's earlier fences let a relaxed write release within a scope.
func (w *Warp) Fenced(lane int, scope Scope) *clock.Clock {
	if w.lanes == nil {
		return w.block.fenced[scope]
	}
	return w.block.fenced[scope].Join(w.lanes[lane].fenced[scope])
}

// flagKey is a place in a page, as the threads of one block, one cluster or the device see it.
type flagKey struct {
	at       int
	scope    Scope
	audience int64
}

func (b *Block) cluster() int64 { return (b.ordinal - 1) / b.detector.clusterSize }

func (b *Block) flagKey(at int, scope Scope) flagKey {
	return flagKey{at, scope, [...]int64{b.ordinal, b.cluster(), 0}[scope]}
}

// hasScope is false for that of a cluster of one block, which the block's scope stands for.
func (d *Detector) hasScope(scope Scope) bool { return scope != ClusterScope || d.clusterSize > 1 }

// Publish is the ordering that a strong or volatile write brings about.
func (w *Warp) Publish(shadow *Shadow, site *Site, span Span) {
	w.publishStaged(shadow, site, span)
	hasFenced := w.lanes != nil || w.block.fenced[BlockScope] != nil
	if !site.Release && !hasFenced && len(shadow.flags) == 0 {
		return
	}
	for i := range span.Lanes {
		w.publishLane(shadow, site, span.Lane+i, span.At+i*span.Size)
	}
}

func (w *Warp) publishLane(shadow *Shadow, site *Site, lane, at int) {
	var released *clock.Clock
	if site.Release {
		released = w.Release(1 << lane)
	}
	for scope := range site.Scope + 1 {
		if !w.block.detector.hasScope(scope) {
			continue
		}
		c, key := released, w.block.flagKey(at, scope)
		if c == nil {
			c = w.Fenced(lane, scope)
		}
		// An atomic passes on what was released before it; a store starts afresh.
		var passed *clock.Clock
		if site.Reads {
			passed = shadow.flags[key]
		}
		shadow.setFlag(key, passed.Join(c).After(passed))
	}
}

// Subscribe is the ordering that a strong read of one place brings about.
func (w *Warp) Subscribe(shadow *Shadow, site *Site, lanes uint32, at int) {
	if len(shadow.flags) == 0 {
		return
	}
	w.subscribeStaged(shadow, site, at)
	for scope := range site.Scope + 1 {
		w.Observe(lanes, shadow.flags[w.block.flagKey(at, scope)], Order{Scope: scope, Acquire: site.Acquire})
	}
}

// Observe takes in what a read has seen from threads within the order's scope:
// at once if the read acquires, and otherwise at the next fence of that scope or a wider one.
func (w *Warp) Observe(lanes uint32, released *clock.Clock, order Order) {
	if order.Acquire || released == nil {
		w.Acquire(lanes, released)
		return
	}
	for lane := range simd.EachLane(lanes) {
		observed := &w.lane(lane).observed[order.Scope]
		*observed = (*observed).Join(released)
	}
}
