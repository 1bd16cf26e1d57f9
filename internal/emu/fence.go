package emu

import (
	"github.com/kspec-go/kspec/internal/emu/clock"
	"github.com/kspec-go/kspec/internal/emu/program"
)

func (w *warp) fence(order program.Order, lanes uint32) {
	if !w.checked {
		return
	}
	common, now := w.commonKnowledge(), w.block.tick()
	for lane := range eachLane(lanes) {
		own := &w.laneOrders()[lane]
		if order.Acquire {
			own.known, own.glimpsed = own.known.Join(own.glimpsed), nil
		}
		if order.Release {
			all := w.addKnowledge(common, lane, now)
			for scope := range order.Scope + 1 {
				own.fenced[scope] = all
			}
		}
	}
	if order.Release && order.Scope == program.DeviceScope {
		w.unfenced &^= lanes
	}
}

// fencedAt is what a lane's earlier fences let a strong write make known within a scope.
func (w *warp) fencedAt(lane int, scope program.Scope) *clock.Clock {
	if w.lanes == nil {
		return w.block.fenced[scope]
	}
	return w.block.fenced[scope].Join(w.lanes[lane].fenced[scope])
}

// flagKey is a place in a page, as the threads of one block, one cluster or the device see it.
type flagKey struct {
	at       int
	scope    program.Scope
	audience int64
}

func (w *warp) flagKey(at int, scope program.Scope) flagKey {
	return flagKey{at, scope, [...]int64{w.block.ordinal, w.block.cluster.index, 0}[scope]}
}

// publish is the ordering that a strong or volatile write brings about.
func (w *warp) publish(a *program.Access, lane int, p *page, at int) {
	if !w.program.Releases {
		return
	}
	var released, wider *clock.Clock
	if a.Release {
		released = w.knowledge(1 << lane)
	}
	for narrower := range a.Scope + 1 {
		scope := a.Scope - narrower
		c, key := released, w.flagKey(at, scope)
		if c == nil {
			c = w.fencedAt(lane, scope)
		}
		if c == wider {
			c = nil
		} else {
			wider = c
		}
		// An atomic passes on what was released before it; a store starts afresh.
		if a.Reads {
			c = c.Join(p.flags[key])
		}
		if c == nil {
			delete(p.flags, key)
			continue
		}
		if p.flags == nil {
			p.flags = map[flagKey]*clock.Clock{}
		}
		p.flags[key] = c
	}
}

// subscribe is the ordering that a strong read brings about.
func (w *warp) subscribe(a *program.Access, lanes uint32, p *page, at int) {
	if len(p.flags) == 0 {
		return
	}
	var c *clock.Clock
	for scope := range program.Scopes {
		c = c.Join(p.flags[w.flagKey(at, scope)])
	}
	w.learn(lanes, c, a.Acquire)
}

// learn takes in what a read has seen: at once if it acquires, and otherwise at the next fence.
func (w *warp) learn(lanes uint32, c *clock.Clock, acquires bool) {
	if acquires {
		w.acquire(lanes, c)
		return
	}
	for lane := range eachLane(lanes) {
		own := &w.laneOrders()[lane]
		own.glimpsed = own.glimpsed.Join(c)
	}
}
